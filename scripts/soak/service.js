'use strict'
// The server under the soak. Its parent asks it for figures, and has it overload itself and kill its workers.

const fs = require('node:fs')
const { setImmediate: nextTurn, setTimeout: sleep } = require('node:timers/promises')
const { parentPort } = require('node:worker_threads')
const { App, SHARED_COMPRESSOR } = require('unode-rs')

const logger = {
  /** @param {any} error */
  error: (error) => error?.code === 'UNODE_WORKER_DIED' || console.error(error),
}
const app = new App({ threads: Number(process.argv[2]), headersTimeout: 2000, stallTimeout: 2000, logger })

app.get('/say/:word', (req) => req.params.word)
app.get('/wait/:word', (req) => sleep(20, req.params.word))
app.post('/echo', (req) => req.bytes())
app.post('/pipe', (req) => req.stream())
app.get('/repeat/:word/:pieces', async (req, res) => {
  const { signal, params } = req
  const piece = params.word.repeat(1024)
  for (let count = 0; count < Number(params.pieces) && !signal.aborted; count++) {
    if (!res.write(piece)) await res.drained()
  }
  res.end()
})
app.get('/large/:word/:times', (req, res) => {
  const body = Buffer.from(req.params.word.repeat(Number(req.params.times)))
  res.send(body)
  body.fill(0)
})
app.get('/file', (_req, res) => res.sendFile(process.argv[3]))
app.websocket('/socket', {
  compression: SHARED_COMPRESSOR,
  message(ws, message) {
    const word = Buffer.from(message).toString()
    ws.subscribe(word)
    ws.send(message)
    ws.send(word)
    ws.sendFirstFragment(word, false, word.length % 2 === 0)
    app.publish(word, 'first')
    app.publish(word, 'second')
    ws.sendLastFragment(word)
    app.publish(word, 'third')
    app.publish(word, 'last')
  },
})
app.websocket('/room', {
  compression: SHARED_COMPRESSOR,
  open: (ws) => ws.subscribe('room'),
  message: (_ws, message) => app.publish('room', message),
})

/** @param {object} message */
const tell = (message) => process.send?.(message)

/**
 * Keeps the main thread busy for a second. Short slices fill it, and long ones block it.
 * @param {number} slice in milliseconds
 */
async function overload(slice) {
  for (const end = performance.now() + 1000; performance.now() < end; await nextTurn()) {
    for (const pause = performance.now() + slice; performance.now() < pause; );
  }
}

/** Each thread that can lead a loop opens one io_uring when it first needs it, so those do not count. */
function countDescriptors() {
  const names = fs.readdirSync('/dev/fd')
  const rings = names.filter((name) => {
    try {
      return fs.readlinkSync(`/dev/fd/${name}`).includes('io_uring')
    } catch {
      return false
    }
  })
  return names.length - Math.min(rings.length, 2 * Number(process.argv[2]))
}

if (app.isPrimary) {
  /** @type {import('node:worker_threads').Worker[]} */
  const workers = []
  process.on('worker', (worker) => workers.push(worker))
  process.on('disconnect', () => process.exit())
  process.on('message', (order) => {
    if (order === 'measure') {
      globalThis.gc?.()
      const stats = app.stats()
      return tell({
        ...stats,
        turns: stats.turns,
        rss: process.memoryUsage.rss(),
        descriptors: countDescriptors(),
      })
    }
    if (order === 'fill' || order === 'block') return overload(order === 'fill' ? 1 : 50).then(() => tell({}))
    if (order === 'close') return app.close().then(() => process.channel?.unref())
    const victim = workers.shift()
    // Answered once its successor listens.
    process.once('worker', (successor) => successor.once('message', () => tell({})))
    if (order === 'terminate') victim?.terminate()
    else victim?.postMessage(order)
  })
} else {
  parentPort?.on('message', (order) => {
    if (order === 'exit') process.exit(1)
    throw new Error('A stray error')
  })
  parentPort?.unref()
}

app.listen({ port: 0, host: '127.0.0.1' }, tell).then(() => parentPort?.postMessage('listening'))
