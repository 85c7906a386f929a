'use strict'
// Express 4 and 5, each as it is and as we accelerate it, and ways to compare the two.

const assert = require('node:assert/strict')
const http = require('node:http')
const { accelerate } = require('../../lib/express/accelerate')
const { Installation } = require('../../lib/express/installation')
const { exchangeOf } = require('../../lib/http/internal')
const client = require('./client')
const { portOf } = require('./node-http')

/** @param entry the main file of some Express */
function pairFor(entry) {
  const installation = new Installation(entry)
  const { express: stock, major } = installation
  return { name: `Express ${installation.versionOf('express')}`, major, stock, ours: accelerate(installation) }
}

const VERSIONS = ['express', 'express5'].map((name) => pairFor(require.resolve(name)))

/** Serves an app by its own `listen`, or on Node's server, until the test ends. */
async function serve(t, app, { onNode = false } = {}) {
  const server = (onNode ? http.createServer(app) : app).listen(0, '127.0.0.1')
  const port = await portOf(t, server)
  return { app, server, port, ask: (...args) => client.ask(port, ...args), connect: () => client.connect(t, port) }
}

/** An app that prints no errors. */
function build(express, setUp) {
  const app = express().set('env', 'test')
  setUp(app, express)
  return app
}

/** A reply without what belongs to the moment, the connection or the call stack. */
function comparable({ status, reason, headers, bytes }) {
  const { date, connection, 'keep-alive': _, ...rest } = headers
  const [body] = bytes.toString('latin1').split('<br> &nbsp; &nbsp;at ')
  const isErrorPage = status >= 400 && rest['content-security-policy'] === "default-src 'none'"
  if (isErrorPage) delete rest['content-length']
  return { status, reason, headers: rest, body }
}

/**
 * Sets the same app up on Express and on ours, with ours on the engine and on Node's server. The
 * function that it gives asks all three, asserts that they agree, and gives the engine's reply.
 * `scrub` takes out of a comparable reply what must differ, such as a random id.
 */
async function sideBySide(t, { stock, ours }, setUp, { scrub = (reply) => reply } = {}) {
  const reference = await serve(t, build(stock, setUp))
  const onEngine = await serve(t, build(ours, setUp))
  const onNode = await serve(t, build(ours, setUp), { onNode: true })
  let servedByEngine = 0
  onEngine.server.prependListener('request', (req) => exchangeOf(req) && servedByEngine++)
  return async (line, options) => {
    // `options` may depend on which of the three is asked, as a session's cookie does.
    const askOne = (served, index) => served.ask(line, typeof options === 'function' ? options(index) : options)
    const before = servedByEngine
    const replies = await Promise.all([reference, onEngine, onNode].map(askOne))
    const [expected, ...others] = replies.map((reply) => ({ line, ...scrub(comparable(reply)) }))
    assert.deepEqual({ onEngine: others[0], onNode: others[1] }, { onEngine: expected, onNode: expected })
    assert.ok(servedByEngine > before, `the engine did not serve ${line}`)
    return { ...replies[1], replies }
  }
}

module.exports = { VERSIONS, pairFor, serve, build, comparable, sideBySide }
