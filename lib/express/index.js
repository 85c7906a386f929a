'use strict'
// The entry `unode-rs/express`.

require('../core/refuse-bundle')
const { accelerate } = require('./accelerate')
const { findExpress } = require('./installation')

const importer = require.cache[__filename]?.parent?.filename
const express = accelerate(findExpress(importer))

module.exports = express
// Spelled out, so that Node finds the names for `import`.
module.exports.application = express.application
module.exports.request = express.request
module.exports.response = express.response
module.exports.Route = express.Route
module.exports.Router = express.Router
module.exports.json = express.json
module.exports.query = express.query
module.exports.raw = express.raw
module.exports.static = express.static
module.exports.text = express.text
module.exports.urlencoded = express.urlencoded
