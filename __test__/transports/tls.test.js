'use strict'

const assert = require('node:assert/strict')
const { createHash, createPrivateKey, randomBytes } = require('node:crypto')
const fs = require('node:fs')
const { test } = require('node:test')
const { pathToFileURL } = require('node:url')
const { App } = require('unode-rs')
const { serveApp } = require('../support/app')
const { authority, ca, identity, issue, localhost, pemFiles } = require('../support/certificates')
const { head, until } = require('../support/client')
const { seeded } = require('../support/random')
const { askSecurely, connectSecurely, nameShown } = require('../support/secure')

const describeRequest = (app) =>
  app.get('/', (req) => ({ secure: req.secure, protocol: req.protocol, tls: req.tls && { ...req.tls } }))
const serve = (t, tls, options) => serveApp(t, describeRequest, { tls, ...options })
const encrypted = (type) =>
  createPrivateKey(localhost.key).export({ type, format: 'pem', cipher: 'aes-256-cbc', passphrase: 'sesame' })
const named = (name, options) => identity(name, { names: ['127.0.0.1', name], ...options })

test('a request knows whether it came over TLS', async (t) => {
  const [secure, plain] = [await serve(t, localhost), await serve(t, undefined)]
  assert.equal(secure.url, `https://127.0.0.1:${secure.port}`)
  const answer = (await askSecurely(secure.port, 'GET /')).json()
  assert.deepEqual([answer.secure, answer.protocol, answer.tls.authorized], [true, 'https', false])
  const claim = { headers: { tls: '3 1301 0 h2 localhost', trust: 'OK', 'x-forwarded-proto': 'https' } }
  assert.deepEqual((await plain.ask('GET /', claim)).json(), { secure: false, protocol: 'http' })
})

test('req.tls agrees with the client about the handshake', async (t) => {
  const { port } = await serve(t, localhost)
  for (const offer of [
    { maxVersion: 'TLSv1.3' },
    { maxVersion: 'TLSv1.2' },
    { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-ECDSA-CHACHA20-POLY1305' },
  ]) {
    const wire = await connectSecurely(t, port, { servername: 'localhost', ALPNProtocols: ['http/1.1'], ...offer })
    const { name, standardName } = wire.socket.getCipher()
    const text = await wire.send(head('GET /', { Connection: 'close' })).ended()
    assert.deepEqual(JSON.parse(text.split('\r\n\r\n')[1]).tls, {
      protocol: offer.maxVersion,
      cipher: { name, standardName, version: offer.maxVersion },
      alpnProtocol: 'http/1.1',
      servername: 'localhost',
      resumed: false,
      authorized: false,
    })
  }
})

test('keys and certificates are taken in every form', async (t) => {
  const { key, cert } = localhost
  const files = pemFiles(t, { ...localhost })
  const forms = {
    bytes: { key: Buffer.from(key), cert: new Uint8Array(Buffer.from(cert)) },
    files,
    'file URLs': { keyFile: pathToFileURL(files.keyFile), certFile: pathToFileURL(files.certFile) },
    'one text for both': { key: cert + key, cert: key + cert },
    'Windows line ends': { key: key.replaceAll('\n', '\r\n'), cert: cert.replaceAll('\n', '\r\n') },
    'encrypted PKCS #8': { key: encrypted('pkcs8'), cert, passphrase: 'sesame' },
    'encrypted in the old way': { key: encrypted('sec1'), cert, passphrase: 'sesame' },
    'a list with its own passphrase': { key: [{ pem: encrypted('pkcs8'), passphrase: 'sesame' }], cert: [cert] },
    'a key object': { key: createPrivateKey(key), cert },
    'P-384': named('localhost', { keyKind: ['ec', { namedCurve: 'P-384' }] }),
    Ed25519: named('localhost', { keyKind: ['ed25519'] }),
  }
  for (const [form, tls] of Object.entries(forms)) {
    assert.equal((await askSecurely((await serve(t, tls)).port, 'GET /')).status, 200, form)
  }
})

test('a client is sent the intermediates, from cert or from ca', async (t) => {
  const intermediate = issue('Intermediate', { issuer: authority, isAuthority: true })
  const { key, cert } = named('localhost', { issuer: intermediate })
  const statusWith = async (tls) => (await askSecurely((await serve(t, { key, ...tls })).port, 'GET /')).status
  assert.equal(await statusWith({ cert: cert + intermediate.cert }), 200)
  assert.equal(await statusWith({ cert, ca: [ca, intermediate.cert] }), 200)
  await assert.rejects(statusWith({ cert }), { code: 'UNABLE_TO_VERIFY_LEAF_SIGNATURE' })
})

test('with two keys, a client gets the first that it can use', async (t) => {
  const [curve, rsa] = [named('curve'), named('rsa', { keyKind: ['rsa', { modulusLength: 2048 }] })]
  const { port } = await serve(t, { key: [curve.key, rsa.key], cert: [rsa.cert, curve.cert] })
  assert.equal(await nameShown(t, port), 'curve')
  assert.equal(await nameShown(t, port, { sigalgs: 'rsa_pss_rsae_sha256' }), 'rsa')
  assert.equal(await nameShown(t, port, { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-RSA-AES128-GCM-SHA256' }), 'rsa')
})

test('a certificate is chosen by the exact name, then a wildcard of one label, then the default', async (t) => {
  const sni = { 'API.shop.test': named('exact'), '*.shop.test': pemFiles(t, named('wildcard')) }
  const { port } = await serve(t, { ...named('default'), sni })
  const shown = { 'api.Shop.test': 'exact', 'www.shop.test': 'wildcard', 'shop.test': 'default', '': 'default' }
  for (const [servername, name] of Object.entries({ ...shown, 'a.b.shop.test': 'default' })) {
    assert.equal(await nameShown(t, port, { servername }), name, servername)
  }
  const withoutDefault = await serve(t, { sni })
  assert.equal(await nameShown(t, withoutDefault.port, { servername: 'www.shop.test' }), 'wildcard')
  await assert.rejects(nameShown(t, withoutDefault.port, { servername: 'other.test' }), /alert/)
})

test('minVersion and maxVersion are kept to', async (t) => {
  const modern = await serve(t, { ...localhost, minVersion: 'TLSv1.3' })
  await assert.rejects(connectSecurely(t, modern.port, { maxVersion: 'TLSv1.2' }), /alert/)
  const old = await serve(t, { ...localhost, maxVersion: 'TLSv1.2' })
  assert.equal((await askSecurely(old.port, 'GET /')).json().tls.protocol, 'TLSv1.2')
})

for (const maxVersion of ['TLSv1.3', 'TLSv1.2']) {
  test(`a ${maxVersion} session is resumed on any I/O thread, but not after a renewal`, async (t) => {
    const { app, port } = await serve(t, localhost, { ioThreads: 2 })
    const first = await connectSecurely(t, port, { maxVersion })
    await first.send(head('GET /')).received('"resumed":false')
    const session = first.socket.getSession()
    const isResumed = async () => (await askSecurely(port, 'GET /', { maxVersion, session })).json().tls.resumed
    assert.deepEqual([await isResumed(), await isResumed()], [true, true])
    app.setSecureContext()
    assert.equal(await isResumed(), false)
  })
}

test('a renewal serves new connections and drops no old one', async (t) => {
  const files = pemFiles(t, named('first'))
  const { app, port } = await serve(t, { ...files, sni: { 'shop.test': named('shop') } })
  const old = await connectSecurely(t, port)
  const second = named('second')
  fs.writeFileSync(files.keyFile, second.key)
  assert.throws(() => app.setSecureContext(), { code: 'UNODE_INVALID_TLS', message: /does not match/ })
  assert.equal(await nameShown(t, port), 'first')
  fs.writeFileSync(files.certFile, second.cert)
  app.setSecureContext()
  assert.equal(await nameShown(t, port), 'second')
  app.setSecureContext(named('third'))
  assert.deepEqual([await nameShown(t, port), await nameShown(t, port, { servername: 'shop.test' })], ['third', 'shop'])
  await old.send(head('GET /')).received('200 OK')

  await app.close({ timeout: 0 })
  assert.equal(await nameShown(t, (await app.listen({ port: 0, host: '127.0.0.1' })).port), 'third')
})

test('a handshake that does not finish is cut off, and plain text is turned away', async (t) => {
  const hasty = await serve(t, { ...localhost, handshakeTimeout: 50 })
  await (await hasty.connect()).ended()
  await (await hasty.connect()).send('\x16\x03\x01\x02\x00\x01').ended()
  const { port, connect } = await serve(t, localhost)
  assert.doesNotMatch(await (await connect()).send(head('GET /')).ended(), /HTTP/)
  assert.equal((await askSecurely(port, 'GET /')).status, 200)
})

test('a closing server does not wait for ever for a handshake', async (t) => {
  const { app, connect } = await serve(t, { ...localhost, handshakeTimeout: 0 })
  const silent = await connect()
  await app.close({ timeout: Infinity })
  await until(() => silent.closed)
})

test('listen fails for bad material, and names the cause without showing a key', async (t) => {
  const { key, cert } = localhost
  const faults = [
    [{ key, certFile: '/no/such/cert.pem' }, /tls\.certFile cannot be read: ENOENT.*\/no\/such\/cert\.pem/],
    [{ keyFile: key, cert }, /tls\.keyFile holds PEM text/],
    [{ key: './key.pem', cert }, /tls\.key holds no PRIVATE KEY/],
    [{ key: key.replace(/\n.{20}/, '\n'), cert }, /tls\.key holds a damaged key/],
    [{ key, cert: key }, /tls\.cert holds no CERTIFICATE/],
    [{ key, cert: cert.replace(/\n.{20}/, '\n') }, /tls\.cert holds a damaged certificate/],
    [{ key }, /tls\.cert or tls\.certFile is missing/],
    [{}, /tls\.key or tls\.keyFile is missing/],
    [{ key: encrypted('pkcs8'), cert }, /no passphrase is given/],
    [{ key: encrypted('sec1'), cert, passphrase: 'barley' }, /the passphrase is wrong/],
    [pemFiles(t, { key: authority.key, cert }), /tls\.keyFile \(.*key\.pem\) does not match .*cert\.pem/],
    [{ key, cert, sni: { 'a.test': { key: authority.key, cert } } }, /tls\.sni\['a\.test'\]\.key does not match/],
    [named('weak', { keyKind: ['rsa', { modulusLength: 1024 }] }), /RSA of 2048 to 4096 bits/],
    [{ key, cert, requestCert: true }, /needs tls\.ca/],
    [{ key, cert, ca, requestCert: true, sni: { a: { key, cert, ca: issue('other').cert } } }, /is not in tls\.ca/],
    [{ key, cert, minVersion: 'TLSv1.3', maxVersion: 'TLSv1.2' }, /minVersion and maxVersion/],
  ]
  for (const [tls, message] of faults) {
    const error = await serve(t, tls).then(() => assert.fail(`${message} was accepted`), Object)
    assert.equal(error.code, 'UNODE_INVALID_TLS', error.message)
    assert.match(error.message, message)
    assert.ok(!error.stack.includes(key.split('\n')[2]))
  }
})

test('a wrong option throws at once', () => {
  for (const [options, message] of [
    [{ tls: true }, /"tls" must be an object/],
    [{ tls: { keyfile: 'a' } }, /Unknown option "tls\.keyfile"/],
    [{ tls: { key: 'a', keyFile: 'b' } }, /not both/],
    [{ tls: { sni: { 'a.*.test': localhost } } }, /must be a host name/],
    [{ tls: { sni: { a: { requestCert: true } } } }, /Unknown option "tls\.sni\['a'\]\.requestCert"/],
    [{ http2: 'yes' }, /"http2" must be/],
    [{ http3: true }, /"http3" needs "tls"/],
  ]) {
    assert.throws(() => new App(options), { code: 'UNODE_INVALID_OPTION', message })
  }
  assert.throws(() => new App().setSecureContext(localhost), { code: 'UNODE_INVALID_OPTION' })
})

test('a body arrives whole, whatever the sizes of its records', async (t) => {
  const digest = (bytes) => createHash('sha1').update(bytes).digest('hex')
  const { port } = await serveApp(t, (app) => app.post('/', (req) => req.bytes().then(digest)), { tls: localhost })
  const [random, body] = [seeded(5), randomBytes(600_000)]
  const wire = await connectSecurely(t, port)
  wire.send(head('POST /', { 'Content-Length': body.length }))
  for (let sent = 0; sent < body.length; ) {
    const piece = body.subarray(sent, sent + random.pick([1, 100, 4096, 16_384, 16_385, 70_000]))
    await new Promise((resolve) => wire.socket.write(piece, resolve))
    sent += piece.length
  }
  await wire.received(digest(body))
})

test('a client that ends its side after a request still gets the reply', async (t) => {
  const { port } = await serve(t, localhost)
  const wire = await connectSecurely(t, port, { allowHalfOpen: true })
  wire.socket.end(head('GET /'))
  assert.match(await wire.ended(), /200 OK[\s\S]*"secure":true/)
  assert.equal(wire.error, null)
})
