'use strict'
// A connection's way out of the engine's HTTP, to which it never returns.
//
// It leaves after an upgrade, or for Node's own parser: when the engine does not take a head, when a
// pipelined request cannot wait, or when the application reads the socket. Its bytes then pass through
// the engine as a tunnel, or the socket becomes a real one.

const { closeSync } = require('node:fs')
const { debuglog } = require('node:util')
const { kHttpMessage } = require('../core/node-internals')
const { PASSES_DESCRIPTORS } = require('../core/runtime')
const { parseByNode } = require('./node-parser')
const { makeReal } = require('./real-socket')

const debug = debuglog('unode')

/** @typedef {import('../core/exchange/exchange').Exchange} Exchange */

class Handover {
  /** Node's own parser reads the connection. */
  isOnNode = false
  /** The descriptor is on its way, and nothing may be written until it has come. */
  isDetaching = false
  #wantsDescriptor = false
  /** @type {((head: Buffer) => void) | null} */
  #onOpen = null
  #connection

  /** @param {import('./connection').HttpConnection} connection */
  constructor(connection) {
    this.#connection = connection
  }

  /**
   * Ends HTTP on the connection.
   * @param {Exchange} exchange the request that asked for it
   * @param {(head: Buffer) => void} onOpen gets the bytes that came behind the request
   */
  upgrade(exchange, onOpen) {
    this.#wantsDescriptor = true
    this.#connection.leaveEngine()
    this.#onOpen = (head) => exchange.runInAsyncScope(onOpen, null, head)
    this.#connection.takeOver(exchange)
  }

  /**
   * For a handler that is already writing to the socket, which therefore stays a tunnel.
   * @param {Exchange} exchange
   */
  upgradeByHand(exchange) {
    this.upgrade(exchange, (head) => this.#connection.onData(head))
    this.#wantsDescriptor = false
  }

  /** For an application that reads the socket itself, as it can beside Node's parser. */
  leaveToNode() {
    const connection = this.#connection
    if (!connection.isOnEngine || this.#wantsDescriptor || connection.state.socketRoutes !== null) return
    this.#wantsDescriptor = true
    connection.claim(true)
  }

  /**
   * For a connection that the engine has not read.
   * @param {() => void} announce
   */
  bypassEngine(announce) {
    this.#onOpen = (head) => {
      this.#connection.onData(head)
      announce()
    }
    this.leaveToNode()
  }

  #parseByNode() {
    if (this.isOnNode) return
    this.isOnNode = true
    debug("a connection from %s goes on with Node's parser", this.#connection.socket.remoteAddress)
    parseByNode(this.#connection)
  }

  /**
   * Node's parser knows nothing of a reply that the engine began, and would take the connection for idle.
   * This shows it that reply, if there is one, until the function that it gives is called.
   */
  showReply() {
    const { socket, replies } = this.#connection
    const [reply] = replies
    if (!reply || !this.isOnNode) return null
    const current = socket[kHttpMessage]
    socket[kHttpMessage] = reply.res
    return () => {
      socket[kHttpMessage] = current
    }
  }

  onPipelineBlocked() {
    const connection = this.#connection
    const { socket, replies, state } = connection
    const [reply] = replies
    if (!reply || reply.ended || !reply.res.shouldKeepAlive || !connection.isOnEngine || !connection.isWritable) return
    // Node has neither.
    if (state.socketRoutes !== null || state.engine.settings.handlerTimeout > 0 || !socket.readable) return
    connection.leaveEngine()
    // Node's replies take the socket at once, and the connection's `write` holds them back.
    socket[kHttpMessage] = null
    this.#parseByNode()
    connection.readPipelined()
  }

  /**
   * @param {Buffer} head
   * @param {boolean} isHttp
   */
  onOpen(head, isHttp) {
    const connection = this.#connection
    const { socket, state } = connection
    if (socket.destroyed) return
    if (isHttp) connection.timeouts.beginIdleWait()
    connection.leaveEngine()
    if (isHttp) {
      this.#onOpen ??= (bytes) => {
        this.#parseByNode()
        connection.onData(bytes)
      }
    }
    const isQuiet = socket.writable && socket.readable && socket.writableLength === 0 && !this.isOnNode
    // A real socket would name the balancer as its peer.
    const mayPass = PASSES_DESCRIPTORS && !('encrypted' in socket) && !state.engine.settings.proxyProtocol
    if (!this.#wantsDescriptor || !isQuiet || !mayPass) {
      return this.onDetached(null, head)
    }
    const onOpen = this.#onOpen
    this.#onOpen = (rest) => onOpen?.(Buffer.concat([head, rest]))
    this.isDetaching = true
    connection.detach()
  }

  /**
   * @param {number | null} descriptor
   * @param {Buffer} head
   */
  onDetached(descriptor, head) {
    const connection = this.#connection
    const onOpen = this.#onOpen
    this.#onOpen = null
    this.isDetaching = false
    if (descriptor === null) connection.startReading()
    else if (connection.socket.destroyed) return closeSync(descriptor)
    else {
      connection.isDetached = true
      connection.state.forget(connection)
      makeReal(connection, descriptor)
    }
    if (connection.replies.length === 0) connection.proceed()
    onOpen?.(head)
  }

  /** The socket is destroyed, so nobody waits for it any more. */
  cancel() {
    this.#onOpen = null
  }
}

module.exports = { Handover }
