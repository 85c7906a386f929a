'use strict'
// The TypeScript declarations of the addon, from the type definitions that napi-derive writes as it expands.

const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { root, run } = require('../run')

/** @typedef {{ kind: string, name: string, def: string, js_doc: string }} Definition */

/** @returns {Definition[]} */
function readDefinitions() {
  // A folder with a new name makes cargo expand the macros again.
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'unode-types-'))
  process.once('exit', () => fs.rmSync(folder, { recursive: true }))
  const env = { ...process.env, NAPI_TYPE_DEF_TMP_FOLDER: folder }
  // The feature makes cargo build these two again, and optimising them would take most of the time.
  const quickly = ['napi-derive', 'napi-derive-backend'].map(
    (name) => `--config=profile.dev.package.${name}.opt-level=0`,
  )
  run('cargo', ['check', '--locked', '--features=type-defs', ...quickly], { env })
  const lines = fs.readFileSync(path.join(folder, 'unode-rs'), 'utf8').trim().split('\n')
  return lines.map((line) => JSON.parse(line))
}

/** What napi-derive cannot see, such as the functions that bypass it, stands in `d.ts:` comments. */
function readComments() {
  const folder = path.join(root, 'src/binding')
  const files = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.rs'))
  const text = files.sort().map((file) => fs.readFileSync(path.join(folder, file), 'utf8'))
  return [...text.join('').matchAll(/^\/\/ d\.ts: (.*)/gm)].map(([, declaration]) => declaration)
}

/**
 * @param {Definition} definition
 * @param {Definition[]} all
 */
function declare({ kind, name, def }, all) {
  if (kind === 'fn') return `export ${def.trim()}`
  if (kind === 'interface') return `export interface ${name} {\n${def}\n}`
  if (kind !== 'struct') throw new Error(`Cannot declare the ${kind} ${name}`)
  const members = all.filter((each) => each.name === name).map((each) => each.def)
  return `export class ${name} {\n${members.join('\n')}\n}`
}

function declareBinding() {
  const all = readDefinitions()
  const declarations = all.filter(({ kind }) => kind !== 'impl').map((each) => each.js_doc + declare(each, all))
  return `\n${[...readComments(), ...declarations].join('\n\n')}\n`
}

module.exports = { declareBinding }
