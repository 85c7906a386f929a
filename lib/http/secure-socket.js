'use strict'
// The socket of a connection with TLS: a TLSSocket, whose facts come from the engine's handshake.

const { TLSSocket } = require('node:tls')
const { exportKeyingMaterial } = require('../core/tls/exporter')
const { tlsSession } = require('../core/tls/options')
const { nodeError } = require('./node-error')
const { Socket } = require('./socket')

class SecureSocket extends Socket {
  encrypted = true
  #session
  #exporter

  /** @param {import('./connection').HttpConnection} connection */
  constructor(connection) {
    super(connection)
    const session = /** @type {import('../../types/tls').TlsSession} */ (tlsSession(connection))
    this.#session = session
    this.#exporter = connection.fact('exporter')
    this.authorized = session.authorized
    this.authorizationError = session.authorizationError ?? null
    this.alpnProtocol = session.alpnProtocol ?? false
    this.servername = session.servername ?? false
  }

  getProtocol() {
    return this.#session.protocol
  }

  getCipher() {
    return this.#session.cipher
  }

  isSessionReused() {
    return this.#session.resumed
  }

  /**
   * @param {number} length
   * @param {string} label
   * @param {ArrayBufferView} [context]
   */
  exportKeyingMaterial(length, label, context) {
    /** @param {string} name @param {string} kind */
    const wrong = (name, kind) => nodeError('ERR_INVALID_ARG_TYPE', `The "${name}" argument must be ${kind}`, TypeError)
    if (typeof length !== 'number') throw wrong('length', 'of type number')
    if (length !== length >>> 0 || length === 0) {
      throw nodeError('ERR_OUT_OF_RANGE', 'The value of "length" must be a positive 32-bit integer', RangeError)
    }
    if (typeof label !== 'string') throw wrong('label', 'of type string')
    if (context !== undefined && !ArrayBuffer.isView(context))
      throw wrong('context', 'a Buffer, TypedArray, or DataView')
    if (this.#exporter === undefined)
      throw nodeError('ERR_TLS_INVALID_STATE', 'This connection exports no keying material')
    const material = exportKeyingMaterial(this.#exporter, length, label, context)
    if (material === null)
      throw nodeError('ERR_SSL_TLS_ILLEGAL_EXPORTER_LABEL', 'TLS does not allow this length, label or context')
    return material
  }

  getPeerX509Certificate() {
    return this.#session.certificate
  }

  getPeerCertificate() {
    return this.#session.certificate?.toLegacyObject() ?? {}
  }
}

// It is constructed as a Socket, since TLSSocket's constructor would start OpenSSL.
const inherited = Object.create(TLSSocket.prototype, Object.getOwnPropertyDescriptors(Socket.prototype))
Object.setPrototypeOf(SecureSocket.prototype, inherited)

module.exports = { SecureSocket }
