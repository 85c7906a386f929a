'use strict'
// The same server on node:http and on the engine, for tests that compare the two.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const nodeHttp = require('node:http')
const engineHttp = require('unode-rs/http')
const { ask, connect, until } = require('./client')

/** Waits for a server that was told to listen, and closes it when the test ends. */
async function portOf(t, server) {
  t.after(() => server.close().closeAllConnections())
  await once(server, 'listening')
  return server.address().port
}

/**
 * Serves on loopback until the test ends. `setUp(server, log)` adds the listeners, and
 * `logged(entry)` waits for an entry in the log.
 */
async function serveHttp(t, setUp, { options = {}, http = engineHttp } = {}) {
  const log = []
  const server = http.createServer(options)
  setUp(server, (...entry) => void log.push(entry.length === 1 ? entry[0] : entry))
  const port = await portOf(t, server.listen(0, '127.0.0.1'))
  const logged = (entry) => until(() => log.includes(entry), `${entry} in the log`)
  return { server, port, log, logged, ask: (...args) => ask(port, ...args), connect: () => connect(t, port) }
}

/** Asserts that `exercise(served)` has the same outcome and leaves the same log on both, and gives those. */
async function likeNode(t, setUp, exercise, options, modules = [nodeHttp, engineHttp]) {
  const run = async (http) => {
    const served = await serveHttp(t, setUp, { options, http })
    const outcome = await exercise(served)
    return { outcome, log: [...served.log] }
  }
  const [theirs, ours] = await Promise.all(modules.map(run))
  assert.deepEqual(ours, theirs)
  return ours
}

/** A set-up for one request listener, which gets `log` third. */
const handling = (handler) => (server, log) => server.on('request', (req, res) => handler(req, res, log))

/** Raw replies without their dates, and with the header lines of each head in one order. */
const normalized = (text) =>
  text
    .replace(/^Date: .*\r\n/gm, 'Date: *\r\n')
    .replace(/(HTTP\/1\.\d \d{3}.*\r\n)((?:.+\r\n)*)/g, (_, first, lines) => {
      const nameOf = (line) => line.slice(0, line.indexOf(':')).toLowerCase()
      const sorted = lines.split(/(?<=\r\n)/).sort((a, b) => nameOf(a).localeCompare(nameOf(b)))
      return first + sorted.join('')
    })

/** An exercise that sends `text` and gives all that comes back until the server closes. */
const sending = (text) => async (served) => normalized(await (await served.connect()).send(text).ended())

/** The code of what `action` throws. */
function codeOf(action) {
  try {
    action()
    return 'no error'
  } catch (error) {
    return error.code
  }
}

module.exports = { portOf, serveHttp, likeNode, handling, normalized, sending, codeOf }
