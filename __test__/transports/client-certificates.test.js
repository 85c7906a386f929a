'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { serveApp } = require('../support/app')
const { authority, ca, identity, issue, localhost, revoke } = require('../support/certificates')
const { head } = require('../support/client')
const { askSecurely, connectSecurely } = require('../support/secure')

const otherAuthority = issue('Other Authority', { isAuthority: true })
const member = identity('member')
const revoked = identity('revoked')
const UNTRUSTED = {
  UNABLE_TO_GET_ISSUER_CERT: {},
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: identity('stranger', { issuer: otherAuthority }),
  CERT_HAS_EXPIRED: identity('expired', { expires: Date.now() - 60_000 }),
  CERT_REVOKED: revoked,
}

async function serve(t, options) {
  const seen = []
  const tls = { ...localhost, ca, requestCert: true, crl: revoke(revoked, authority), ...options }
  const note = ({ tls: { authorized, authorizationError, certificate } }) => {
    seen.push(certificate?.subject)
    return [authorized, authorizationError ?? certificate.subject]
  }
  return { seen, ...(await serveApp(t, (app) => app.get('/', note), { tls })) }
}

for (const maxVersion of ['TLSv1.3', 'TLSv1.2']) {
  test(`over ${maxVersion}, only a trusted client reaches a handler`, async (t) => {
    const { port, seen } = await serve(t, { maxVersion })
    for (const client of Object.values(UNTRUSTED)) await assert.rejects(askSecurely(port, 'GET /', client))
    assert.deepEqual((await askSecurely(port, 'GET /', member)).json(), [true, 'CN=member'])
    assert.deepEqual(seen, ['CN=member'])
  })

  test(`over ${maxVersion}, rejectUnauthorized: false tells the handler what is wrong`, async (t) => {
    const { port, seen } = await serve(t, { maxVersion, rejectUnauthorized: false })
    for (const [reason, client] of Object.entries(UNTRUSTED)) {
      assert.deepEqual((await askSecurely(port, 'GET /', client)).json(), [false, reason])
    }
    assert.deepEqual((await askSecurely(port, 'GET /', member)).json(), [true, 'CN=member'])
    assert.deepEqual(seen, [undefined, 'CN=stranger', 'CN=expired', 'CN=revoked', 'CN=member'])
  })

  test(`over ${maxVersion}, a resumed session keeps its certificate and its verdict`, async (t) => {
    const { port } = await serve(t, { maxVersion, rejectUnauthorized: false })
    for (const [client, verdict] of [
      [member, '[true,"CN=member"]'],
      [revoked, '[false,"CERT_REVOKED"]'],
    ]) {
      const first = await connectSecurely(t, port, client)
      await first.send(head('GET /')).received(verdict)
      const second = await connectSecurely(t, port, { session: first.socket.getSession() })
      assert.ok(second.socket.isSessionReused())
      await second.send(head('GET /')).received(verdict)
    }
  })
}

test('a client may be vouched for through an intermediate', async (t) => {
  const intermediate = issue('Intermediate', { issuer: authority, isAuthority: true })
  const { key, cert } = identity('distant', { issuer: intermediate })
  const { port } = await serve(t, { crl: undefined })
  const answer = await askSecurely(port, 'GET /', { key, cert: cert + intermediate.cert })
  assert.deepEqual(answer.json(), [true, 'CN=distant'])
})

test('renewing the certificate keeps clients checked, and a new ca takes effect', async (t) => {
  const { app, port } = await serve(t, { crl: undefined })
  app.setSecureContext(identity('renewed', { names: ['127.0.0.1'] }))
  await assert.rejects(askSecurely(port, 'GET /'))
  assert.equal((await askSecurely(port, 'GET /', member)).status, 200)
  app.setSecureContext({ ca: otherAuthority.cert })
  await assert.rejects(askSecurely(port, 'GET /', member))
  assert.equal((await askSecurely(port, 'GET /', UNTRUSTED.UNABLE_TO_VERIFY_LEAF_SIGNATURE)).status, 200)
})
