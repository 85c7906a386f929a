'use strict'
// The negotiated parameters of a TLS connection, read from the fields that the engine sends with it.

/** The suites that the engine offers, by number: the IANA name, and OpenSSL's where it differs. */
const CIPHERS = new Map([
  ['1301', ['TLS_AES_128_GCM_SHA256']],
  ['1302', ['TLS_AES_256_GCM_SHA384']],
  ['1303', ['TLS_CHACHA20_POLY1305_SHA256']],
  ['c02b', ['TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256', 'ECDHE-ECDSA-AES128-GCM-SHA256']],
  ['c02c', ['TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384', 'ECDHE-ECDSA-AES256-GCM-SHA384']],
  ['c02f', ['TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256', 'ECDHE-RSA-AES128-GCM-SHA256']],
  ['c030', ['TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384', 'ECDHE-RSA-AES256-GCM-SHA384']],
  ['cca8', ['TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256', 'ECDHE-RSA-CHACHA20-POLY1305']],
  ['cca9', ['TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256', 'ECDHE-ECDSA-CHACHA20-POLY1305']],
])

/**
 * `undefined` on a connection without TLS.
 * @param {{ fact(name: string): string | undefined }} source a request, or the facts of its connection
 * @returns {import('../../../types/tls').TlsSession | undefined}
 */
function tlsSession(source) {
  const summary = source.fact('tls')
  if (summary === undefined) return undefined
  const [minor, suite, resumed, alpnProtocol, servername] = summary.split(' ')
  const protocol = minor === '2' ? 'TLSv1.2' : 'TLSv1.3'
  const [standardName, name = standardName] = CIPHERS.get(suite) ?? []
  const [trust, der] = [source.fact('trust'), source.fact('cert')]
  /** @type {import('node:crypto').X509Certificate | undefined} */
  let certificate
  return {
    protocol,
    cipher: name === undefined ? undefined : { name, standardName, version: protocol },
    alpnProtocol: alpnProtocol || undefined,
    servername: servername || undefined,
    resumed: resumed === '1',
    authorized: trust === 'OK',
    authorizationError: trust === 'OK' ? undefined : trust,
    // Parsing one takes far longer than a request does.
    get certificate() {
      if (der !== undefined) certificate ??= new (require('node:crypto').X509Certificate)(Buffer.from(der, 'hex'))
      return certificate
    },
  }
}

module.exports = { tlsSession, CIPHERS }
