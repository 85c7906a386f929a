'use strict'
// The engine's numbers, also for the front ends, which do not import from lib/native.

module.exports = require('../../native/protocol')
