'use strict'
// The constructors of requests and responses: Node's own, run on objects with a prototype of our choice.

const http = require('node:http')
const { unknownNode } = require('../core/node-internals')
const { QUICK_HEADERS, deferRawHeaders } = require('./request-headers')

/** @type {{ IncomingMessage: Function, ServerResponse: Function }} */
const node = http

/**
 * A class for the `IncomingMessage` or `ServerResponse` option, whose objects are born with
 * `prototype`, so that Express has nothing to swap.
 * @param {typeof http.IncomingMessage | typeof http.ServerResponse} Base
 * @param {object} prototype it inherits from that of `Base`
 * @returns {any}
 */
function classWithPrototype(Base, prototype) {
  /**
   * @this {any}
   * @param {unknown} socket
   */
  function IncomingMessage(socket) {
    if (unknownNode === null) deferRawHeaders(this)
    node.IncomingMessage.call(this, socket)
  }

  /**
   * @this {any}
   * @param {unknown} req
   * @param {unknown} options
   */
  function ServerResponse(req, options) {
    node.ServerResponse.call(this, req, options)
  }

  const Message = Base === http.IncomingMessage ? IncomingMessage : ServerResponse
  // V8 sizes objects by the constructors above this one, too.
  Object.setPrototypeOf(Message, Base)
  Message.prototype = prototype
  return Message
}

const requestPrototype = Object.create(http.IncomingMessage.prototype, { headers: QUICK_HEADERS })

module.exports = {
  classWithPrototype,
  IncomingMessage: classWithPrototype(http.IncomingMessage, requestPrototype),
  ServerResponse: http.ServerResponse,
}
