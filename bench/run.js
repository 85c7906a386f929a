'use strict'
// The benchmark's command line. README.md describes it.

const fs = require('node:fs')
const path = require('node:path')
const { parseArgs } = require('node:util')
const { install } = require('../scripts/run')
const { settings } = require('./harness/settings')
const { keep, publish } = require('./report/results')
const { tableText } = require('./report/table')

/**
 * @typedef {object} Suite
 * @property {string} title
 * @property {string} [about]
 * @property {number} [position] its place on the page; 100 by default
 * @property {() => Promise<import('./report/table').Table[]>} run
 */

function readCommandLine() {
  const [text, flag] = /** @type {const} */ ([{ type: 'string' }, { type: 'boolean' }])
  const options = { rounds: text, seconds: text, node: text, peers: text, check: flag, page: flag }
  const { values, positionals } = parseArgs({ options, allowPositionals: true })
  for (const name of /** @type {const} */ (['rounds', 'seconds'])) {
    settings[name] = Number(values[name] ?? settings[name])
    if (!Number.isInteger(settings[name]) || settings[name] < 1)
      throw new Error(`--${name} takes a whole number from 1`)
  }
  settings.check = values.check ?? false
  if (values.node) settings.node = path.resolve(values.node)
  if (!fs.existsSync(settings.node)) throw new Error(`--node: there is no ${settings.node}`)
  if (values.peers) {
    process.env.BENCH_PEERS = path.resolve(values.peers)
    if (!fs.existsSync(path.join(values.peers, 'node_modules'))) throw new Error('--peers: no node_modules is there')
  }
  return { wanted: positionals, page: values.page }
}

/** @returns {(Suite & { name: string })[]} */
const loadSuites = () =>
  fs
    .readdirSync(path.join(__dirname, 'suites'))
    .filter((file) => file.endsWith('.js'))
    .map((file) => ({ position: 100, ...require(`./suites/${file}`), name: path.basename(file, '.js') }))
    .sort((a, b) => a.position - b.position)

/** @param {ReturnType<typeof loadSuites>} suites */
async function runSuites(suites) {
  const setup = require('./harness/environment').environment()
  const { rounds, seconds } = settings
  const flags = [
    `--rounds ${rounds} --seconds ${seconds}`,
    process.env.BENCH_PEERS ? ' --peers FOLDER' : '',
    settings.node === process.execPath ? '' : ' --node FILE',
  ].join('')
  for (const [index, { name, title, about, run }] of suites.entries()) {
    console.error(`Suite ${index + 1} of ${suites.length}: ${name}`)
    const began = Date.now()
    try {
      const tables = await run()
      if (settings.check) continue
      keep({ name, title, about, date: new Date().toISOString().slice(0, 10), rounds, flags, ...setup, tables })
      console.log(`\n${tables.map(tableText).join('\n\n')}\n`)
      console.error(`${name} took ${Math.round((Date.now() - began) / 1000)} s`)
    } catch (error) {
      console.error(`The suite ${name} failed:`, error)
      process.exitCode = 1
    }
  }
}

async function main() {
  if (process.platform !== 'linux') throw new Error('The benchmark runs on Linux only: it reads /proc and pins cores.')
  const { wanted, page } = readCommandLine()
  install()
  install(path.join(__dirname, 'peers'))
  const suites = loadSuites()
  const names = suites.map(({ name }) => name)
  const unknown = wanted.find((name) => !names.includes(name))
  if (unknown) throw new Error(`There is no suite ${unknown}. There are: ${names.join(', ')}`)

  const whole = wanted.length === 0 && !page
  if (whole || wanted.length > 0) await runSuites(suites.filter(({ name }) => whole || wanted.includes(name)))
  if ((whole || page) && !settings.check && !process.exitCode) publish(names)
}

main().catch((error) => {
  console.error(error.message)
  process.exitCode = 1
})
