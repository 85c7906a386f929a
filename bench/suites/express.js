'use strict'

const fs = require('node:fs')
const path = require('node:path')
const { compareEach } = require('../harness/compare')
const { onNode } = require('../harness/contenders')
const { inTemporaryFolder } = require('../harness/folder')
const { express, hello, ourExpress } = require('../servers')
const { invoice } = require('../servers/work')

const script = Array.from({ length: 48 }, (_, index) => `export const step${index} = (n) => n + ${index}\n`).join('')
const listing = JSON.stringify(Array.from({ length: 32 }, (_, index) => invoice(`c-${index}`)))

const form = { method: 'POST', headers: { 'Content-Type': 'application/x-www-form-urlencoded' } }

/** @type {(Partial<import('../harness/compare').Plan> & { name: string })[]} */
const SCENARIOS = [
  { name: 'plain', title: 'One route', request: { path: '/' } },
  { name: 'routes', title: 'The last of 1,000 routes', request: { path: '/999' } },
  { name: 'middleware', title: '100 mounted middlewares', request: { path: '/90' } },
  { name: 'nested', title: 'Nested routers', request: { path: '/abccc/nested/ddd' } },
  {
    name: 'static',
    title: `express.static, ${(script.length / 1000).toFixed(1)} kB`,
    request: { path: '/static/index.js' },
    answer: { body: script },
  },
  { name: 'ejs', title: 'An EJS view', request: { path: '/test' }, answer: { body: /<h1>Hello.*<li>&lt;3<\/li>/s } },
  {
    name: 'urlencoded',
    title: 'A URL-encoded body',
    request: { path: '/abc', ...form, body: 'name=Corner+Shop&town=Leeds' },
    answer: { body: 'Corner Shop of Leeds' },
  },
  {
    name: 'compression',
    title: `A file of ${Math.round(listing.length / 1000)} kB through the compression middleware`,
    request: { path: '/small-file', headers: { 'Accept-Encoding': 'gzip' } },
    answer: { body: listing, headers: { 'content-encoding': 'gzip' } },
  },
]

async function run() {
  return inTemporaryFolder((FILES) => {
    fs.writeFileSync(path.join(FILES, 'index.js'), script)
    fs.writeFileSync(path.join(FILES, 'small-file.json'), listing)
    const scenarios = SCENARIOS.map(({ name, ...plan }) => {
      const env = { SCENARIO: name, FILES }
      const ultimate = onNode('ultimate-express', 'express.js', { PEER: 'ultimate-express', ...env })
      return { ...plan, servers: [ourExpress(env), ultimate, express(env)] }
    })
    return compareEach({ baseline: 'Express', answer: hello.answer, load: { connections: 200 } }, scenarios)
  })
}

module.exports = {
  title: 'Express applications',
  about:
    "ultimate-express's eight scenarios, rebuilt from their names, over 200 connections. All three run the same application.",
  position: 6,
  run,
}
