'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const http2 = require('node:http2')
const https = require('node:https')
const { describe, test } = require('node:test')
const { ca, identity, localhost, pemFiles } = require('../support/certificates')
const { VERSIONS, serve } = require('../support/express')
const { askSecurely } = require('../support/secure')

const tellTransport = (req, res) => res.json([req.secure, req.protocol, req.httpVersion, req.hostname, req.body?.n])

function uwsOptions(t, files = localhost) {
  const { keyFile, certFile, caFile } = pemFiles(t, files)
  return { key_file_name: keyFile, cert_file_name: certFile, ca_file_name: caFile, ssl_prefer_low_memory_usage: true }
}

for (const { name, ours } of VERSIONS) {
  describe(`TLS on ${name}`, () => {
    test('`uwsOptions` and `engine.tls` each give an HTTPS server whose requests are secure', async (t) => {
      for (const options of [{ uwsOptions: uwsOptions(t) }, { engine: { tls: localhost } }]) {
        const { server, port } = await serve(t, ours(options).get('/', tellTransport))
        assert.ok(server instanceof https.Server)
        assert.deepEqual((await askSecurely(port, 'GET /')).json(), [true, 'https', '1.1', '127.0.0.1', null])
      }
    })

    test('the same app speaks HTTP/2, bodies and files included', async (t) => {
      const app = ours({ uwsOptions: uwsOptions(t) }).use(ours.json(), ours.static(__dirname), tellTransport)
      const session = http2.connect(`https://127.0.0.1:${(await serve(t, app)).port}`, { ca })
      t.after(() => session.destroy())
      const textOf = async (stream) => Buffer.concat(await stream.toArray()).toString()
      const posted = session.request({ ':method': 'POST', 'content-type': 'application/json' }).end('{"n":1}')
      assert.deepEqual(JSON.parse(await textOf(posted)), [true, 'https', '2.0', '127.0.0.1', 1])
      assert.match(await textOf(session.request({ ':path': '/secure.test.js' })), /^'use strict'/)
      session.close()
    })

    test('`ca_file_name` has clients asked for a certificate', async (t) => {
      const app = ours({ uwsOptions: uwsOptions(t, { ...localhost, ca }) })
      const { port } = await serve(
        t,
        app.use((req, res) => res.json(req.socket.authorized)),
      )
      assert.equal((await askSecurely(port, 'GET /', identity('ada'))).json(), true)
      assert.equal((await askSecurely(port, 'GET /')).json(), false)
    })

    test('`http3` is announced, and needs a certificate', async (t) => {
      const { port } = await serve(t, ours({ http3: true, uwsOptions: uwsOptions(t) }).use(tellTransport))
      assert.match((await askSecurely(port, 'GET /')).headers['alt-svc'], new RegExp(`^h3=":${port}"`))
      assert.throws(() => ours({ http3: true }), { code: 'UNODE_INVALID_OPTION' })
    })

    test('a missing key file fails at `listen`, by name', async (t) => {
      const app = ours({ uwsOptions: { ...uwsOptions(t), key_file_name: 'no-such-key.pem' } })
      const [error] = await once(app.listen(0, '127.0.0.1'), 'error')
      assert.match(error.message, /no-such-key\.pem/)
    })

    test('`uwsOptions` without a certificate stays plain', async (t) => {
      const { ask } = await serve(t, ours({ uwsOptions: {} }).use(tellTransport))
      assert.deepEqual((await ask('GET /')).json().slice(0, 2), [false, 'http'])
    })
  })
}
