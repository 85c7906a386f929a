'use strict'

const fs = require('node:fs')
const path = require('node:path')
const { compareEach } = require('../harness/compare')
const { onBun, onNode, ours } = require('../harness/contenders')
const { inTemporaryFolder } = require('../harness/folder')
const { express } = require('../servers')

/** @param {number} lines */
const scriptOf = (lines) =>
  Array.from({ length: lines }, (_, at) => `export const f${at} = (n) => n * ${at}\n`).join('')

const CONTENTS = { 'small.js': scriptOf(48), 'bundle.js': scriptOf(3000), 'large.bin': 'x'.repeat(8 * 2 ** 20) }

/** @param {string} FILES has a folder named `static` */
function scenarios(FILES) {
  const app = ours('unode-rs', 'files.js', { FILES })
  const inExpress = { FILES: path.join(FILES, 'static'), SCENARIO: 'static' }
  const peers = [
    onBun('Bun', 'bun.js', { FILES }),
    onNode('uNode', 'files.js', { FILES, PEER: '@oki.gg/unode' }),
    express(inExpress),
  ]
  /** @param {keyof typeof CONTENTS} name */
  const file = (name) => ({ request: { path: `/static/${name}` }, answer: { body: CONTENTS[name] } })
  /** @param {keyof typeof CONTENTS} name */
  const sizeOf = (name) => `${(CONTENTS[name].length / 1000).toFixed(1)} kB`
  return [
    {
      title: `A file of ${sizeOf('small.js')}`,
      note: 'Every server has its default options. Bun answers with Bun.file().',
      servers: [app, ours('unode-rs behind middleware', 'files.js', { FILES, MIDDLEWARE: '1' }), ...peers],
      ...file('small.js'),
    },
    {
      title: 'A file of 8 MiB',
      note: 'Too large for the cache of unode-rs, over 16 connections.',
      servers: [app, ...peers],
      load: { connections: 16 },
      ...file('large.bin'),
    },
    {
      title: `A file of ${sizeOf('bundle.js')} in gzip`,
      note: 'unode-rs keeps the compressed form. Express compresses each reply with its compression middleware.',
      servers: [
        ours('unode-rs', 'files.js', { FILES, COMPRESSION: '1' }),
        express({ ...inExpress, SCENARIO: 'compressedStatic' }),
      ],
      request: { path: '/static/bundle.js', headers: { 'Accept-Encoding': 'gzip' } },
      answer: { body: CONTENTS['bundle.js'], headers: { 'content-encoding': 'gzip' } },
    },
  ]
}

async function run() {
  return inTemporaryFolder((folder) => {
    fs.mkdirSync(path.join(folder, 'static'))
    for (const [name, content] of Object.entries(CONTENTS)) fs.writeFileSync(path.join(folder, 'static', name), content)
    return compareEach({}, scenarios(folder))
  })
}

module.exports = { title: 'Static files', position: 8, run }
