'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const path = require('node:path')
const { Readable } = require('node:stream')
const { text } = require('node:stream/consumers')
const { setTimeout: sleep } = require('node:timers/promises')
const { checkAnswer } = require('../harness/answer')
const { lossesOn } = require('../harness/compare')
const { ours } = require('../harness/contenders')
const { inTemporaryFolder } = require('../harness/folder')
const { inTurns, progress } = require('../harness/turns')
const { usageOf } = require('../harness/usage')
const { app, express, nodeHttp, upload } = require('../servers')

const [MEBIBYTE, GIBIBYTE] = [2 ** 20, 2 ** 30]
const [CLIENTS, READS, PAUSE] = [100, 30, 100]

/**
 * Takes what has arrived, ten times a second, and then leaves.
 * @param {string} url
 */
async function downloadSlowly(url) {
  const [response] = await once(http.get(url, { agent: false }), 'response')
  assert.equal(response.headers['content-length'], String(GIBIBYTE))
  let reads = 0
  for await (const _piece of response) {
    if (++reads === READS) return
    await sleep(PAUSE)
  }
  throw new Error('a download ended early')
}

/** @param {string} origin */
async function uploadGibibyte(origin) {
  const request = http.request(`${origin}/upload`, {
    method: 'POST',
    agent: false,
    headers: { 'Content-Length': GIBIBYTE },
  })
  Readable.from(new Array(GIBIBYTE / MEBIBYTE).fill(Buffer.alloc(MEBIBYTE))).pipe(request)
  const [response] = await once(request, 'response')
  assert.equal(await text(response), String(GIBIBYTE))
}

/**
 * How far a load lifts each server's peak memory above what it was after one small request.
 * @param {{ title: string, note: string }} heading
 * @param {import('../harness/contenders').Contender[]} servers
 * @param {Pick<import('../harness/compare').Plan, 'request' | 'answer'>} small
 * @param {(origin: string) => Promise<unknown>} load
 */
async function addedMemory(heading, servers, { request, answer }, load) {
  progress(heading.title)
  const atRest = new Map()
  const { measured, absent } = await inTurns(servers, {
    async check({ origin, pid }) {
      await checkAnswer(origin, request, answer)
      atRest.set(pid, usageOf(pid).peakMb)
    },
    async sample({ origin, pid }) {
      await load(origin)
      return { added: usageOf(pid).peakMb - atRest.get(pid) }
    },
  })
  return {
    ...heading,
    columns: ['Server', 'Added MiB, at the peak'],
    rows: measured.map(({ name, samples }) => [name, Math.max(...samples.added)]),
    losses: lossesOn(measured, 'added', { label: 'added memory' }),
    absent,
  }
}

async function run() {
  return inTemporaryFolder(async (FILES) => {
    const folder = path.join(FILES, 'static')
    fs.mkdirSync(folder)
    for (const name of ['small.txt', 'huge.bin']) fs.writeFileSync(path.join(folder, name), 'start')
    fs.truncateSync(path.join(folder, 'huge.bin'), GIBIBYTE)
    const downloads = await addedMemory(
      {
        title: `${CLIENTS} slow downloads of a 1 GiB file`,
        note: `The file is sparse. Each client reads ten times a second, and leaves after ${(READS * PAUSE) / 1000} s.`,
      },
      [ours('unode-rs', 'files.js', { FILES }), express({ FILES: folder, SCENARIO: 'static' })],
      { request: { path: '/static/small.txt' }, answer: { body: 'start' } },
      (origin) => Promise.all(Array.from({ length: CLIENTS }, () => downloadSlowly(`${origin}/static/huge.bin`))),
    )
    const heading = { title: 'A 1 GiB upload', note: 'Read as a stream and counted.' }
    return [downloads, await addedMemory(heading, [app, nodeHttp], upload(16), uploadGibibyte)]
  })
}

module.exports = { title: 'Memory in large transfers', position: 8, run }
