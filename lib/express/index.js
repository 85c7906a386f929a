'use strict'
// The entry `unode-rs/express`.

const { accelerate } = require('./accelerate')
const { findExpress } = require('./installation')

// The importer comes first: where this package is linked or hoisted, its own neighbour may be another Express.
const importer = require.cache[__filename]?.parent?.filename
const express = accelerate(findExpress([importer, __filename, process.argv[1]]))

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
