'use strict'

require('./cases')(it)
