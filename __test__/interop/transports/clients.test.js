'use strict'
// curl, h2load and Chromium against one server.

const assert = require('node:assert/strict')
const { execFile } = require('node:child_process')
const { X509Certificate, createHash, randomBytes } = require('node:crypto')
const { test } = require('node:test')
const { promisify } = require('node:util')
const { serveApp } = require('../../support/app')
const { openPage } = require('../../support/browser')
const { ca, identity, localhost, pemFiles } = require('../../support/certificates')
const { until } = require('../../support/client')

const run = promisify(execFile)
const PAGE = `<title>Page</title>${Array.from({ length: 150 }, (_, n) => `<img src="/image/${n}">`).join('')}`
const IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>'

async function serve(t, options) {
  const streams = []
  const setUp = (app) => {
    app.get('/', (_req, res) =>
      res.setCookie('a', '1').setCookie('b', '2').header('Content-Type', 'text/html').send(PAGE),
    )
    app.get('/image/:number', (_req, res) => res.header('Content-Type', 'image/svg+xml').send(IMAGE))
    app.get('/about', (req) => [
      req.httpVersion,
      req.protocol,
      req.tls?.certificate?.subject ?? req.getHeader('cookie'),
    ])
    app.post('/echo', (req, res) => res.stream(req.stream()))
    app.get('/events', (_req, res) => {
      streams.push(res.sse())
      streams.at(-1).send('news')
    })
  }
  return { streams, ...(await serveApp(t, setUp, { tls: localhost, ...options })) }
}

function curl(t, args, input) {
  const trust = ['--cacert', pemFiles(t, { ca }).caFile, '--noproxy', '*', '--max-time', '60']
  const running = run('curl', ['--silent', '--show-error', ...trust, ...args], {
    encoding: 'buffer',
    maxBuffer: 2 ** 26,
  })
  running.child.stdin.end(input)
  return running.then(({ stdout }) => stdout)
}

test('curl speaks each version', async (t) => {
  const [secure, plain] = [await serve(t), await serve(t, { tls: undefined, http2: 'cleartext' })]
  for (const [{ url }, flags, version] of [
    [secure, ['--http1.0'], '1.0'],
    [secure, ['--http1.1', '--tls-max', '1.2'], '1.1'],
    [secure, ['--http2'], '2.0'],
    [plain, ['--http2-prior-knowledge'], '2.0'],
    [plain, ['--http2'], '1.1'],
  ]) {
    assert.deepEqual(
      JSON.parse(await curl(t, [...flags, `${url}/about`])),
      [version, url.split(':')[0], ''],
      `${flags}`,
    )
  }
})

test('curl streams a body there and back', async (t) => {
  const [{ url }, body] = [await serve(t), randomBytes(5_000_000)]
  for (const version of ['--http1.1', '--http2']) {
    assert.ok((await curl(t, [version, '-X', 'POST', '-T', '-', `${url}/echo`], body)).equals(body), version)
  }
})

test('curl shows a client certificate', async (t) => {
  const { url } = await serve(t, { tls: { ...localhost, ca, requestCert: true } })
  const { keyFile, certFile } = pemFiles(t, identity('member'))
  const answer = await curl(t, ['--key', keyFile, '--cert', certFile, `${url}/about`])
  assert.deepEqual(JSON.parse(answer), ['2.0', 'https', 'CN=member'])
  await assert.rejects(curl(t, [`${url}/about`]))
})

test('h2load gets every reply, with ordinary and with tiny windows', async (t) => {
  const { url } = await serve(t, { ioThreads: 2 })
  const { bodyFile } = pemFiles(t, { body: 'x'.repeat(40_000) })
  for (const [count, bytes, ...args] of [
    [5000, IMAGE.length, '-c10', '-m100', `${url}/image/1`],
    [200, 40_000, '-c2', '-m20', '-w10', '-W12', '-d', bodyFile, `${url}/echo`],
  ]) {
    const { stdout } = await run('h2load', [`-n${count}`, ...args], { timeout: 120_000 })
    assert.match(stdout, new RegExp(`protocol: h2[^]*status codes: ${count} 2xx[^]*\\(${count * bytes}\\) data`))
  }
})

for (const [version, http3] of [
  ['2.0', false],
  ['3.0', true],
]) {
  test(`Chromium loads a page, posts and streams over HTTP/${version[0]}`, async (t) => {
    const { url, port, streams } = await serve(t, { http3 })
    const publicKey = new X509Certificate(localhost.cert).publicKey.export({ type: 'spki', format: 'der' })
    const trust = `--ignore-certificate-errors-spki-list=${createHash('sha256').update(publicKey).digest('base64')}`
    // Chromium follows Alt-Svc only for certificates from public authorities.
    const page = await openPage(t, { args: [trust, ...(http3 ? [`--origin-to-force-quic-on=127.0.0.1:${port}`] : [])] })
    await page.goto(url)
    const seen = await page.evaluate(async () => {
      const events = new EventSource('/events')
      const { data } = await new Promise((resolve) => events.addEventListener('message', resolve))
      events.close()
      const echo = await fetch('/echo', { method: 'POST', body: 'x'.repeat(100_000) })
      const images = [...document.images].filter((image) => image.naturalWidth === 7).length
      return [images, data, (await echo.text()).length, await (await fetch('/about')).json()]
    })
    assert.deepEqual(seen, [150, 'news', 100_000, [version, 'https', 'a=1; b=2']])
    await until(() => streams[0].closed)
  })
}
