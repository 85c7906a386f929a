'use strict'

require('../support/contract').contract('fetch')
