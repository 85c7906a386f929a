'use strict'

require('../support/leader').contractUnder('javascript', ['javascript'])
