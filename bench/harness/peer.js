'use strict'
// Finds a peer's package: among those pinned in bench/peers, or else in the folder that --peers names.

const fs = require('node:fs')
const { createRequire } = require('node:module')
const path = require('node:path')

const PINNED = path.join(__dirname, '../peers')

/** @param {string} specifier a package, or a path inside one */
function homeOf(specifier) {
  const name = specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/')
  const homes = [PINNED, process.env.BENCH_PEERS || PINNED]
  return homes.find((home) => fs.existsSync(path.join(home, 'node_modules', name)))
}

/**
 * `require` for a peer.
 * @param {string} specifier
 */
function peer(specifier) {
  const home = homeOf(specifier)
  if (!home) throw new Error(`${specifier} is not installed`)
  return createRequire(path.join(home, 'package.json'))(specifier)
}

/**
 * The version of a peer, and its real name if it was installed under another.
 * @param {string} name
 */
function versionOf(name) {
  const home = homeOf(name)
  if (!home) return undefined
  const manifest = JSON.parse(fs.readFileSync(path.join(home, 'node_modules', name, 'package.json'), 'utf8'))
  return manifest.name === name ? manifest.version : `${manifest.version} (the copy published as \`${manifest.name}\`)`
}

module.exports = { peer, versionOf }
