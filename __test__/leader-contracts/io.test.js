'use strict'

require('../support/leader').contractUnder('io', ['io'])
