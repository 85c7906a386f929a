'use strict'
// The entry `unode-rs/fetch`. It replaces no global until `serve` is called.

require('../core/refuse-bundle')
const { conninfo, tlsinfo } = require('./context')
const { Server } = require('./server')
const { ServeStatic, serveStatic } = require('./static')

/** @param {ConstructorParameters<typeof Server>} args */
const serve = (...args) => new Server(...args)

// One assignment each, which is what lets `import { serve }` find them.
exports.serve = serve
exports.Server = Server
exports.serveStatic = serveStatic
exports.ServeStatic = ServeStatic
exports.conninfo = conninfo
exports.tlsinfo = tlsinfo
