'use strict'

require('../support/contract').contract('http')
