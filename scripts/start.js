'use strict'
// Installs, builds, and serves the example.

const { build } = require('./build')
const { install } = require('./run')

install()
build()
require('../examples/service')
