'use strict'
// The monitor of a program whose threads start, stick and drain.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { ask, connect, head, until } = require('../support/client')
const { temporaryFolder } = require('../support/folder')
const { scrape, scrapeUntil } = require('../support/monitor')
const { noSignals, runProgram } = require('../support/program')
const { lineToWorker, tally } = require('../support/threads')

async function start(t, { stallTimeout, ...given }) {
  const file = path.join(temporaryFolder(t), 'release')
  const options = { given: { ...given, release: file, monitor: { port: 0, stallTimeout } } }
  const program = runProgram(t, path.join(__dirname, 'programs/watched.js'), options)
  const { port: monitorPort } = await program.told('monitoring')
  const probe = async (name) => (await ask(monitorPort, `GET /${name}`)).status
  const listening = async () => (await program.told('listening')).port
  return { program, monitorPort, probe, listening, release: () => fs.writeFileSync(file, '') }
}

test('/ready waits for every thread', async (t) => {
  const { program, probe, listening, release } = await start(t, { threads: 2, holdsWorkers: true })
  await program.told('holding')
  assert.deepEqual([await probe('ready'), await probe('live')], [503, 200])
  release()
  await listening()
  assert.equal(await probe('ready'), 200)
})

test('/ready fails from the start of a drain', { skip: noSignals }, async (t) => {
  const { program, probe, listening, release } = await start(t, { threads: 2 })
  const held = (await lineToWorker(t, await listening())).ask('GET /hold')
  await program.told('holding')
  program.child.kill('SIGTERM')
  await until(async () => (await probe('ready')) === 503)
  assert.equal(await probe('live'), 200)
  release()
  assert.equal((await held).text, 'released')
  assert.equal((await program.ended()).code, 0)
})

test('a stuck main thread fails /live, while /metrics shows its queue and its last own metrics', async (t) => {
  const { program, monitorPort, probe, listening, release } = await start(t, {
    stallTimeout: 300,
    maxPendingRequests: 2,
  })
  const port = await listening()
  await scrapeUntil(monitorPort, ({ all }) => all('own').length === 1)
  for (const line of ['GET /hold', 'GET /', 'GET /', 'GET /']) {
    const wire = await connect(t, port)
    wire.send(head(line))
    await program.told('holding')
  }
  await until(async () => (await probe('live')) === 503)
  const refused = ({ sum }) => sum('unode_refusals_total', { cause: 'max_pending_requests' }) === 1
  const { sum, all } = await scrapeUntil(monitorPort, refused)
  assert.deepEqual([sum('unode_queued_requests'), all('own').length], [2, 1])
  assert.ok(sum('unode_thread_unresponsive_seconds', { thread: '0' }) >= 0.3)
  release()
  await until(async () => (await probe('live')) === 200)
  await scrapeUntil(monitorPort, ({ sum }) => sum('unode_queue_duration_seconds_count') === 3)
})

test('a stuck worker is logged and replaced, under the same label', async (t) => {
  const { program, monitorPort, listening } = await start(t, { stallTimeout: 2000, threads: 2 })
  const port = await listening()
  const own = ({ all }) =>
    all('own')
      .map(({ labels, value }) => `${labels.thread}=${value}`)
      .join()
  await scrapeUntil(monitorPort, (metrics) => own(metrics) === '0=0,1=1')
  assert.equal((await (await lineToWorker(t, port)).ask('GET /hold')).status, 503)
  const { code, cause } = await program.told('logged')
  assert.deepEqual([code, cause], ['UNODE_WORKER_DIED', 'UNODE_WORKER_STUCK'])
  await scrapeUntil(monitorPort, (metrics) => own(metrics) === '0=0,1=2')
  assert.deepEqual(Object.keys(await tally(port, 4)), ['0', '2'])
  const { sum, text } = await scrape(monitorPort)
  assert.deepEqual([sum('unode_worker_restarts_total'), sum('unode_refusals_total', { cause: 'thread_gone' })], [1, 1])
  assert.equal(text.match(/# TYPE own/g).length, 1)
})
