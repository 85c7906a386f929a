'use strict'
// Runs the Autobahn WebSocket cases against an echo server on loopback, and prints the score.
// Arguments choose cases, as in `9.*`. The suite needs Python 2.7:
//
//   micromamba create -y -p ./target/python2 -c conda-forge python=2.7 pip
//   ./target/python2/bin/pip install autobahntestsuite==25.10.1
//   WSTEST=./target/python2/bin/wstest node scripts/autobahn.js
//
// 6.4.1 to 6.4.4 are non-strict. 7.1.6, 7.13.1 and 7.13.2, which the RFC leaves open, are informational.

const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { App, DEDICATED_COMPRESSOR, DEDICATED_DECOMPRESSOR } = require('../index')
const { root } = require('./run')

const AGENT = 'unode-rs'
const PASSING = ['OK', 'NON-STRICT', 'INFORMATIONAL']
const folder = path.join(root, 'target/autobahn')

/** @param {string[]} cases */
async function runCases(cases) {
  const app = new App().websocket('/', {
    maxPayloadLength: 16 * 1024 * 1024,
    maxBackpressure: 0,
    compression: DEDICATED_COMPRESSOR | DEDICATED_DECOMPRESSOR,
    message: (ws, message, isBinary) => ws.send(message, isBinary, true),
  })
  const { port } = await app.listen({ port: 0, host: '127.0.0.1' })
  try {
    const spec = path.join(folder, 'spec.json')
    const servers = [{ agent: AGENT, url: `ws://127.0.0.1:${port}` }]
    fs.rmSync(folder, { recursive: true, force: true })
    fs.mkdirSync(folder, { recursive: true })
    fs.writeFileSync(spec, JSON.stringify({ outdir: folder, servers, cases }))
    const wstest = spawn(process.env.WSTEST ?? 'wstest', ['--mode', 'fuzzingclient', '--spec', spec], {
      stdio: 'inherit',
    })
    const [status] = await once(wstest, 'close')
    if (status !== 0) throw new Error(`wstest ended with ${status}`)
  } finally {
    await app.close()
  }
}

/** True if there were cases, and none failed. */
function printScore() {
  /** @type {Record<string, { behavior: string, behaviorClose: string }>} */
  const results = JSON.parse(fs.readFileSync(path.join(folder, 'index.json'), 'utf8'))[AGENT] ?? {}
  /** @type {Map<string, string[]>} */
  const byVerdict = new Map()
  for (const [id, { behavior, behaviorClose }] of Object.entries(results)) {
    const verdict = PASSING.includes(behaviorClose) ? behavior : `${behavior}, closing ${behaviorClose}`
    byVerdict.set(verdict, [...(byVerdict.get(verdict) ?? []), id])
  }
  for (const [verdict, ids] of byVerdict)
    console.log(`${verdict}: ${ids.length}`, verdict === 'OK' ? '' : ids.join(' '))
  console.log(`${Object.keys(results).length} cases. The report is ${path.join(folder, 'index.html')}`)
  return byVerdict.size > 0 && [...byVerdict.keys()].every((verdict) => PASSING.includes(verdict))
}

runCases(process.argv.length > 2 ? process.argv.slice(2) : ['*']).then(
  () => {
    process.exitCode = printScore() ? 0 : 1
  },
  (error) => {
    console.error(error.code === 'ENOENT' ? 'wstest is not on the PATH: install it, or name it in WSTEST' : error)
    process.exitCode = 1
  },
)
