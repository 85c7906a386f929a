'use strict'
// The notices of everything that is linked into one platform's addon.

const fs = require('node:fs')
const path = require('node:path')
const { outputOf } = require('../run')

/** @typedef {{ name: string, version: string, license?: string, authors: string[], manifest_path: string }} Crate */

const NOTICE = /^(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.(rs|html|py|sh)$)/i
const RULE = `\n\n${'-'.repeat(80)}\n`

const PREFACE = `This binary contains the software below, under the licences that follow.
The source of each crate is at https://crates.io/crates/NAME/VERSION.

It also contains parts of Rust's standard library: copyright The Rust Project
Contributors, MIT OR Apache-2.0, with its source at https://github.com/rust-lang/rust.`

/**
 * Macros and build scripts leave none of their own code in the binary.
 * @param {string} triple
 * @returns {Crate[]}
 */
function linkedCrates(triple) {
  const edges = ['--edges', 'normal,no-proc-macro', '--prefix', 'none']
  const tree = outputOf('cargo', ['tree', '--locked', '--target', triple, ...edges])
  const linked = new Set(
    tree
      .split('\n')
      .slice(1)
      .map((line) => line.split(' ', 2).join(' ')),
  )
  const metadata = outputOf('cargo', ['metadata', '--locked', '--format-version', '1', '--filter-platform', triple])
  return JSON.parse(metadata).packages.filter((/** @type {Crate} */ { name, version }) =>
    linked.has(`${name} v${version}`),
  )
}

/**
 * At any depth, since a crate that bundles a C library keeps that library's licence beside it.
 * @param {Crate} crate
 */
function noticesOf(crate) {
  const folder = path.dirname(crate.manifest_path)
  return fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((file) => path.join(folder, file))
    .filter((file) => NOTICE.test(path.basename(file)) && fs.statSync(file).isFile())
    .sort()
    .map((file) => fs.readFileSync(file, 'utf8').replaceAll('\r\n', '\n').trim())
}

/** @param {string} triple */
function thirdPartyLicences(triple) {
  /** @type {Map<string, Set<string>>} each text once, with the crates that carry it */
  const carriers = new Map()
  const index = linkedCrates(triple).map((crate) => {
    const title = `${crate.name} ${crate.version}`
    const notices = noticesOf(crate)
    if (!crate.license && notices.length === 0) throw new Error(`${title} states no licence`)
    for (const notice of notices) carriers.set(notice, (carriers.get(notice) ?? new Set()).add(title))
    const holders = crate.authors.join(', ') || `the authors of ${crate.name}`
    const bare = notices.length ? '' : `, in its standard text; copyright ${holders}`
    return `${title}: ${crate.license ?? 'see its text'}${bare}`
  })
  const texts = [...carriers].map(([notice, titles]) => `${[...titles].join(', ')}\n\n${notice}`)
  return `${[`${PREFACE}\n\n${index.join('\n')}`, ...texts].join(RULE)}\n`
}

module.exports = { thirdPartyLicences }
