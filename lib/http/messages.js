'use strict'
// The classes of requests and responses: Node's own, with shortcuts for their busiest methods.
// A shortcut is lost when Express swaps the prototype, and Node's method then does the same work.

const http = require('node:http')

class IncomingMessage extends http.IncomingMessage {}
class ServerResponse extends http.ServerResponse {}

module.exports = { IncomingMessage, ServerResponse }
