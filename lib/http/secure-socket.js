'use strict'
// The socket of a connection with TLS: a TLSSocket, whose facts come from the engine's handshake.

const { TLSSocket } = require('node:tls')
const { tlsSession } = require('../core/tls/options')
const { Socket } = require('./socket')

class SecureSocket extends Socket {
  encrypted = true
  #session

  /** @param {import('./connection').HttpConnection} connection */
  constructor(connection) {
    super(connection)
    const session = /** @type {import('../../types/tls').TlsSession} */ (tlsSession(connection))
    this.#session = session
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
