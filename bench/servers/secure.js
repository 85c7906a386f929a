'use strict'
// Hello world over TLS, on the server that SERVER names, with an ECDSA certificate on P-256.

const { localhost, pemFiles } = require('../../__test__/support/certificates')
const { peer } = require('../harness/peer')
const { port, host, greeting } = require('./work')

const TEXT = 'text/plain; charset=utf-8'

function answer(_req, res) {
  res.setHeader('Content-Type', TEXT)
  res.end(greeting())
}

const servers = {
  'unode-rs': () => new (require('unode-rs').App)({ tls: localhost }).get('/', () => greeting()).listen({ port, host }),
  'unode-rs/https': () => require('unode-rs/https').createServer(localhost, answer).listen(port, host),
  'node:https': () => require('node:https').createServer(localhost, answer).listen(port, host),
  'node:http2': () => require('node:http2').createSecureServer(localhost, answer).listen(port, host),
  'uWebSockets.js': () => {
    const { SSLApp } = peer('uWebSockets.js')
    // It reads the files as it is made.
    const { keyFile, certFile } = pemFiles({ after: setImmediate })
    SSLApp({ key_file_name: keyFile, cert_file_name: certFile })
      .get('/', (res) => res.writeHeader('Content-Type', TEXT).end(greeting()))
      .listen(host, port, () => {})
  },
}

servers[process.env.SERVER]()
