'use strict'
// A head that is arriving in pieces. The engine judges it only when it is whole, and Node at its first
// wrong byte, so a parser of Node's reads along.

const http = require('node:http')
const { performance } = require('node:perf_hooks')
const { Duplex } = require('node:stream')
const { connectionListener } = require('../core/node-internals')
const { setImmediate } = require('../core/timers')
const { nodeClassOf } = require('./server')

const ignore = () => {}

/** It never listens, and never sees a whole request. @type {http.Server & { maxHeaderSize?: number } | undefined} */
let judge

class PartialHead {
  began = performance.now()
  /** @type {Buffer[]} */
  #unread = []
  /** @type {Duplex | null} */
  #stream = null
  #maxSize
  #onMalformed

  /**
   * @param {number} maxSize
   * @param {() => void} onMalformed
   */
  constructor(maxSize, onMalformed) {
    this.#maxSize = maxSize
    this.#onMalformed = onMalformed
  }

  /**
   * The rest of most heads is close behind, and then no parser is needed.
   * @param {Buffer} piece
   */
  add(piece) {
    if (this.#unread.push(piece) === 1) setImmediate(() => this.#read())
  }

  #read() {
    if (this.#unread.length === 0) return
    this.#stream ??= this.#open()
    this.#stream.emit('data', Buffer.concat(this.#unread.splice(0)))
  }

  #open() {
    judge ??= /** @type {http.Server} */ (new (nodeClassOf(http.Server))()).on('clientError', (_, stream) => {
      stream.emit('malformed')
    })
    judge.maxHeaderSize = this.#maxSize
    const stream = new Duplex({ read: ignore, write: ignore }).once('malformed', this.#onMalformed)
    connectionListener.call(judge, stream)
    return stream
  }

  close() {
    this.#unread = []
    this.#stream?.destroy()
  }
}

module.exports = { PartialHead }
