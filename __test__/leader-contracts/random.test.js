'use strict'

require('../support/leader').contractUnder('random', ['javascript', 'io'])
