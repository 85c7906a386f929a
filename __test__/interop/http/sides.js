'use strict'
// One scenario on Node's server, on unode-rs/http and on unode-rs/express.

const assert = require('node:assert/strict')
const { once } = require('node:events')
const nodeHttp = require('node:http')
const engineHttp = require('../../../lib/http')
const client = require('../../support/client')
const { pairFor } = require('../../support/express')

const { stock, ours } = pairFor(require.resolve('express'))
const NODE = { name: 'node:http', http: nodeHttp, express: stock }
const ENGINE = { name: 'unode-rs/http', http: engineHttp, express: stock }
const EXPRESS = { name: 'unode-rs/express', http: engineHttp, express: ours }

/** Gives a scenario `{ http, express, watch, serve }`, and checks afterwards whose server had the connections. */
async function runOn(t, side, scenario) {
  const onEngine = []
  const watch = (server) => {
    t.after(() => server.close())
    return server.prependListener('connection', (socket) => {
      onEngine.push(server.stats !== undefined)
      // `closeAllConnections` spares an upgraded socket, which would turn a failure into a hang.
      t.after(() => socket.destroy())
    })
  }
  const serve = async (handler) => {
    const listener = side === EXPRESS && handler.listen ? handler : side.http.createServer(handler)
    const server = watch(listener.listen(0, '127.0.0.1'))
    await once(server, 'listening')
    const { port } = server.address()
    return { server, port, url: `http://127.0.0.1:${port}`, ask: (...args) => client.ask(port, ...args) }
  }
  const outcome = await scenario({ ...side, watch, serve })
  assert.deepEqual([...new Set(onEngine)], [side !== NODE], `the connections of ${side.name}`)
  return outcome
}

/** Asserts that the scenario has the outcome on ours that it has on Node, and gives it. */
async function likeNode(t, scenario, { withExpress = true } = {}) {
  const expected = await runOn(t, NODE, scenario)
  for (const side of withExpress ? [ENGINE, EXPRESS] : [ENGINE]) {
    assert.deepEqual({ [side.name]: await runOn(t, side, scenario) }, { [side.name]: expected })
  }
  return expected
}

/** A reply without its date. */
const comparable = ({ status, headers: { date, ...headers }, text }) => ({ status, headers, text })

module.exports = { likeNode, comparable }
