'use strict'

require('../support/contract').contract('app')
