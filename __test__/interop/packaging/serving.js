'use strict'
// Serves a request from every entry of the unode-rs that a project has installed.

const assert = require('node:assert/strict')
const fs = require('node:fs')
const https = require('node:https')
const path = require('node:path')
const { ca, localhost } = require('../../support/certificates')
const { entries } = require('../../support/entries')
const { serveProgram } = require('../../support/program')

const listening = "listen(0, '127.0.0.1', function () { ready(this.address()) })"

/** For each entry: what a program takes from which module, and what it does then. */
const PROGRAMS = {
  'unode-rs': {
    takes: { 'unode-rs': '{ App }' },
    does: "new App({ threads: 2 }).get('/:word', (req) => '/' + req.params.word).listen({ port: 0, host: '127.0.0.1' }, ready)",
  },
  'unode-rs/fetch': {
    takes: { 'unode-rs/fetch': '{ serve }' },
    does: "serve({ fetch: ({ url }) => new Response(new URL(url).pathname), bind: '127.0.0.1' }, ready)",
  },
  'unode-rs/http': {
    takes: { 'unode-rs/http': '{ createServer }' },
    does: `createServer((req, res) => res.end(req.url)).${listening}`,
  },
  'unode-rs/https': {
    takes: { 'unode-rs/https': '{ createServer }' },
    does: `createServer(${JSON.stringify(localhost)}, (req, res) => res.end(req.url)).${listening}`,
    client: { protocol: 'https:', agent: new https.Agent({ ca }) },
  },
  'unode-rs/express': {
    takes: { 'unode-rs/express': 'express' },
    does: `express().get('/:word', (req, res) => res.send(req.path)).${listening}`,
  },
  // It has no server of its own, so it is only loaded beside one.
  'unode-rs/redis': {
    takes: { 'unode-rs/redis': '{ redisBroker }', 'unode-rs/http': '{ createServer }' },
    does: `createServer((req, res) => res.end(typeof redisBroker === 'function' ? req.url : '')).${listening}`,
  },
  'unode-rs/register': {
    takes: { 'unode-rs/register': '{}', 'node:http': 'http', 'unode-rs/http': '{ Server }' },
    does: `const server = http.createServer((req, res) => res.end(server instanceof Server ? req.url : "Node's own"))
      server.${listening}`,
  },
}

const FORMATS = {
  require: { ending: 'cjs', take: ([module, names]) => `const ${names} = require('${module}')` },
  import: { ending: 'mjs', take: ([module, names]) => `import ${names} from '${module}'` },
}

const READY = "const ready = ({ port }) => console.log(JSON.stringify({ event: 'listening', port }))"

/** Writes the program for an entry into a project, and gives its path. */
function writeProgram(cwd, entry, format) {
  const { takes, does } = PROGRAMS[entry]
  const file = path.join(cwd, `server.${FORMATS[format].ending}`)
  fs.writeFileSync(file, [...Object.entries(takes).map(FORMATS[format].take), READY, does].join('\n'))
  return file
}

/** `launcher` stands in for Node. `deploy` is given the test and the program's path, and gives the path to run. */
async function servesFromEveryEntry(t, cwd, { formats = Object.keys(FORMATS), launcher, env, deploy } = {}) {
  assert.deepEqual(Object.keys(PROGRAMS).sort(), entries.toSorted())
  for (const [entry, { client }] of Object.entries(PROGRAMS)) {
    for (const format of formats) {
      await t.test(`${entry} serves through ${format}`, async (t) => {
        const written = writeProgram(cwd, entry, format)
        const file = deploy ? await deploy(t, written) : written
        const program = await serveProgram(t, file, { cwd: path.dirname(file), launcher, env })
        const { status, text } = await program.ask('GET /installed', client)
        assert.deepEqual({ status, text }, { status: 200, text: '/installed' })
      })
    }
  }
}

module.exports = { servesFromEveryEntry, writeProgram }
