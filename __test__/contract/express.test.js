'use strict'

require('../support/contract').contract('express')
