'use strict'
// Two servers on one thread. A handler of one ends a reply of the other, just before the thread waits.

const { App } = require('unode-rs')
const { tell } = require('../../support/program')

const held = new Map()

function start(name, other) {
  // Any timer of the engine would wake the thread too. So there are no timeouts, `/soon` outlasts those
  // of idle connections, and `/release` never replies.
  const app = new App({ keepAliveTimeout: 0, headersTimeout: 0 })
    .get('/hold', (_req, res) => {
      held.set(name, res)
      tell('held')
    })
    .get('/soon', (_req, res) => void setTimeout(() => res.send('soon'), 1200))
    .get('/release', () => void held.get(other).send('released'))
    .get('/last', () => 'last')
  return app.listen({ port: 0, host: '127.0.0.1' })
}

Promise.all([start('a', 'b'), start('b', 'a')]).then((all) => tell('listening', { ports: all.map(({ port }) => port) }))
