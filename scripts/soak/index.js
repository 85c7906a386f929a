'use strict'
// `npm run soak [-- --seconds N --threads N]`: ordinary load, clients that misbehave, changes of leader
// and workers that die, all at once and on loopback. It fails on a crash, a wrong answer, growing memory, or anything left open.

const { fork } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { setTimeout: sleep } = require('node:timers/promises')
const { parseArgs } = require('node:util')
const { CLIENTS, FILE_TEXT, Unserved, agent } = require('./clients')

const DEATHS = ['terminate', 'exit', 'throw']
const SECONDS_BETWEEN_DEATHS = 4
const MEBIBYTE = 2 ** 20
/** Heaps grow and shrink with the collector and with each new worker, so flat means within this. */
const ALLOWED_GROWTH = 0.1

const { values } = parseArgs({
  options: { seconds: { type: 'string', default: '300' }, threads: { type: 'string', default: '3' } },
})
const [seconds, threads] = [Number(values.seconds), Number(values.threads)]
if (!(seconds >= 20 && seconds <= 86_400)) throw new Error('--seconds must be from 20 to 86400')

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'unode-soak-'))
const file = path.join(folder, 'large.txt')
fs.writeFileSync(file, FILE_TEXT)
process.on('exit', () => fs.rmSync(folder, { recursive: true }))

const service = fork(require.resolve('./service'), [values.threads, file], {
  execArgv: ['--expose-gc'],
  stdio: ['ignore', 1, 'pipe', 'ipc'],
})
/** @type {Set<string>} */
const faults = new Set()
const served = Object.fromEntries(Object.keys(CLIENTS).map((kind) => [kind, 0]))
const takeovers = { fill: 0, block: 0 }
let unserved = 0
/** Counts the beginnings and the ends of deaths, so it is odd during one. */
let era = 0
let isRunning = true

/** @param {string} fault */
const note = (fault) => faults.size < 20 && faults.add(fault)

/** @param {string} [order] */
async function command(order) {
  if (order) service.send(order)
  return (await once(service, 'message', { signal: AbortSignal.timeout(60_000) }))[0]
}

/**
 * @param {number} port
 * @param {string} kind
 * @param {number} number
 */
async function keepAsking(port, kind, number) {
  for (let turn = number; isRunning; turn++) {
    const began = era
    try {
      await CLIENTS[kind][1](port, `${kind.length}.${number}.${turn}-`, turn)
      served[kind]++
    } catch (error) {
      if (error instanceof Unserved && (began % 2 === 1 || era !== began)) unserved++
      else note(`${kind}: ${error}`)
    }
  }
}

/**
 * The I/O thread must take the lead from a thread that is blocked, or full beside a spare core.
 * @param {'fill' | 'block'} order
 */
async function overload(order) {
  const before = (await command('measure')).turns
  await command(order)
  if ((await command('measure')).turns.io > before.io) takeovers[order]++
}

/** Overloads the server and kills a worker now and then, and gives the resident size of each second. */
async function watch() {
  const sizes = []
  for (const end = Date.now() + seconds * 1000; Date.now() < end && faults.size === 0; await sleep(1000)) {
    const { rss, connections, turns } = await command('measure')
    sizes.push(rss / MEBIBYTE)
    if (sizes.length % 10 === 0) {
      const total = Object.values(served).reduce((sum, count) => sum + count)
      console.log(
        `${total} requests, ${era / 2} deaths, ${connections} connections, ${Math.round(rss / MEBIBYTE)} MiB, turns:`,
        turns,
      )
    }
    if (sizes.length % 3 === 0) await overload(sizes.length % 2 ? 'fill' : 'block')
    if (threads === 1 || sizes.length % SECONDS_BETWEEN_DEATHS !== 0) continue
    const death = DEATHS[(era++ / 2) % DEATHS.length]
    await command(death)
    era++
  }
  return sizes
}

/** @param {number[]} sizes the first third is warm-up */
function checkMemory(sizes) {
  const third = Math.floor(sizes.length / 3)
  const [early, late] = [sizes.slice(third, 2 * third), sizes.slice(-third)].map((part) =>
    Math.round(part.toSorted((a, b) => a - b)[part.length >> 1]),
  )
  console.log(`Median memory: ${early} MiB in the second third, ${late} MiB in the last`)
  if (late > early * (1 + ALLOWED_GROWTH)) note(`memory grew from ${early} to ${late} MiB`)
}

/** @param {Record<string, number>} before */
async function checkAtRest(before) {
  const names = ['descriptors', 'connections', 'handles', 'inFlight', 'pending']
  let after = await command('measure')
  for (let tries = 0; tries < 100 && names.some((name) => after[name] !== before[name]); tries++) {
    after = await sleep(100).then(() => command('measure'))
  }
  for (const name of names) {
    console.log(`${name}: ${before[name]} before, ${after[name]} after`)
    if (after[name] !== before[name]) note(`${name} did not return to ${before[name]}`)
  }
}

async function main() {
  let isClosing = false
  service.stderr?.on('data', (text) => note(`the server logged: ${text}`))
  service.on('close', (code, signal) => {
    if (!isClosing || code !== 0) note(`the server ended with ${signal ?? code}`)
    console.log(faults.size === 0 ? 'The soak passed' : `The soak failed:\n${[...faults].join('\n')}`)
    process.exit(faults.size === 0 ? 0 : 1)
  })
  const { port } = await command()
  const before = await command('measure')
  const clients = Object.entries(CLIENTS).flatMap(([kind, [count]]) =>
    Array.from({ length: count }, (_, number) => keepAsking(port, kind, number)),
  )
  const sizes = await watch()
  isRunning = false
  await Promise.all(clients)
  agent.destroy()

  console.log('Requests:', served, `and ${unserved} that ${era / 2} deaths refused or broke off`)
  for (const [kind, count] of Object.entries(served)) if (count === 0) note(`${kind}: none was served`)
  console.log('Overloads in which an I/O thread led:', takeovers)
  if (takeovers.block === 0) note('no I/O thread took the lead from a blocked thread')
  checkMemory(sizes)
  await checkAtRest(before)
  isClosing = true
  service.send('close')
  await sleep(30_000)
  note('the server did not end after close()')
  service.kill('SIGKILL')
}

main()
