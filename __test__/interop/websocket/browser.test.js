'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { DEDICATED_COMPRESSOR, DEDICATED_DECOMPRESSOR, SHARED_COMPRESSOR } = require('unode-rs')
const { serveApp } = require('../../support/app')
const { openPage } = require('../../support/browser')
const { localhost } = require('../../support/certificates')

/** Runs in the page. */
function converse() {
  const ws = new WebSocket(location.href.replace(/^http/, 'ws'), ['chat', 'other'])
  ws.binaryType = 'arraybuffer'
  const [text, bytes] = ['é€😀'.repeat(50_000), Uint8Array.from({ length: 300_000 }, (_, index) => index % 251)]
  const heard = []
  ws.onopen = () => {
    for (const message of [text, bytes, '', 'bye']) ws.send(message)
  }
  ws.onmessage = ({ data }) => {
    if (typeof data === 'string') heard.push(data === text ? 'the text' : data)
    else heard.push(String(new Uint8Array(data)) === String(bytes) ? 'the bytes' : 'other bytes')
  }
  return new Promise((resolve) => {
    ws.onclose = ({ code, reason, wasClean }) =>
      resolve({ heard, code, reason, wasClean, protocol: ws.protocol, deflates: ws.extensions !== '' })
  })
}

for (const [name, compression, tls] of [
  ['plain', 0],
  ['with a shared compressor', SHARED_COMPRESSOR],
  ['with dedicated compression, from a page on HTTP/2', DEDICATED_COMPRESSOR | DEDICATED_DECOMPRESSOR, localhost],
]) {
  test(`Chromium holds a conversation: ${name}`, async (t) => {
    const behavior = {
      compression,
      maxPayloadLength: 1 << 20,
      maxBackpressure: 4 << 20,
      open: (ws) => ws.subscribe('room'),
      message: (ws, data, isBinary) =>
        data.byteLength === 3 ? ws.end(4000, 'so long') : app.publish('room', data, isBinary, true),
    }
    const { app, url } = await serveApp(t, (app) => app.get('/', () => 'page').websocket('/', behavior), { tls })
    const page = await openPage(t, { ignoreHTTPSErrors: true })
    await page.goto(url)
    const pageProtocol = await page.evaluate(() => performance.getEntriesByType('navigation')[0].nextHopProtocol)
    assert.equal(pageProtocol, tls ? 'h2' : 'http/1.1')
    assert.deepEqual(await page.evaluate(converse), {
      heard: ['the text', 'the bytes', ''],
      code: 4000,
      reason: 'so long',
      wasClean: true,
      protocol: 'chat',
      deflates: compression !== 0,
    })
  })
}
