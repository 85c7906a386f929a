'use strict'

const assert = require('node:assert/strict')
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { PLATFORMS, currentPlatform } = require('../../lib/native/platform')
const { version } = require('../../package.json')
const { temporaryFolder } = require('../support/folder')

require('../../lib/native')
const addon = fs.readFileSync(Object.keys(require.cache).find((file) => /unode-rs[^/\\]*\.node$/.test(file)))
const platform = currentPlatform()
const HOME = 'node_modules/unode-rs'

const localBuild = (bytes = addon) => ({ [`${HOME}/lib/native/unode-rs.node`]: bytes })
const otherRelease = { [`${HOME}/package.json`]: '{ "version": "999.0.0" }' }

function platformPackage(name = platform, bytes = addon) {
  const manifest = require(`../../npm/${name}/package.json`)
  const folder = `node_modules/${manifest.name}`
  return { [`${folder}/package.json`]: JSON.stringify(manifest), [`${folder}/${manifest.main}`]: bytes }
}

/** Runs the loader in a project that holds `files`, and gives the addon that it chose or its error. */
function load(t, files, { flags = [], prelude = '' } = {}) {
  const own = ['package.json', 'lib/native/index.js', 'lib/native/platform.js'].map((file) => [
    `${HOME}/${file}`,
    fs.readFileSync(path.join(__dirname, '../..', file)),
  ])
  const cwd = temporaryFolder(t, { ...Object.fromEntries(own), ...files })
  const program = `${prelude}
    try {
      require('./${HOME}/lib/native')
      console.log(JSON.stringify({ chosen: path.basename(Object.keys(require.cache).pop()) }))
    } catch ({ code, message, cause }) {
      console.log(JSON.stringify({ code, message, cause: cause?.code }))
    }`
  return JSON.parse(spawnSync(process.execPath, [...flags, '-e', program], { cwd }).stdout)
}

test('a local build comes before the platform package', (t) => {
  assert.deepEqual(load(t, { ...localBuild(), ...platformPackage() }), { chosen: 'unode-rs.node' })
})

test('of several platform packages, the one for this machine is taken', (t) => {
  const others = Object.assign({}, ...PLATFORMS.map((name) => platformPackage(name, 'foreign')))
  assert.deepEqual(load(t, { ...others, ...platformPackage() }), { chosen: `unode-rs.${platform}.node` })
})

test('the platform is still known where /proc cannot be read', (t) => {
  const prelude = `const read = fs.readFileSync
    fs.readFileSync = (file, ...rest) => read(String(file).replace('/proc', '/absent'), ...rest)`
  assert.deepEqual(load(t, platformPackage(), { prelude }), { chosen: `unode-rs.${platform}.node` })
})

test('a local build that does not load gives way to the platform package', (t) => {
  assert.deepEqual(load(t, { ...localBuild('damaged'), ...platformPackage() }), { chosen: `unode-rs.${platform}.node` })
})

test('a platform package of another version is refused, with the command that mends it', (t) => {
  const { code, message } = load(t, { ...platformPackage(), ...otherRelease })
  assert.equal(code, 'UNODE_ADDON_VERSION')
  assert.ok(message.includes(`is ${version}.`) && message.includes(`npm install unode-rs-${platform}@999.0.0`), message)
})

test('a stale local build is refused', (t) => {
  const { code, message } = load(t, { ...localBuild(), ...otherRelease })
  assert.equal(code, 'UNODE_ADDON_VERSION')
  assert.match(message, /npm run build/)
})

test("a damaged binary is reported with the system's own error", (t) => {
  const { code, cause } = load(t, platformPackage(platform, 'damaged'))
  assert.deepEqual({ code, cause }, { code: 'UNODE_ADDON_UNLOADABLE', cause: 'ERR_DLOPEN_FAILED' })
})

test('where addons are forbidden, the flag is blamed and not the installation', (t) => {
  const { code, message } = load(t, platformPackage(), { flags: ['--no-addons'] })
  assert.equal(code, 'UNODE_ADDON_UNLOADABLE')
  assert.match(message, /without --no-addons/)
  assert.doesNotMatch(message, /npm install/)
})

test('a missing platform package is named', (t) => {
  const { code, message } = load(t, {})
  assert.equal(code, 'UNODE_ADDON_MISSING')
  assert.ok(message.includes(`npm install unode-rs-${platform}@${version}`), message)
})

test('node_modules from another platform is recognised', (t) => {
  const others = PLATFORMS.filter((name) => name !== platform)
  for (const other of others) {
    assert.ok(load(t, platformPackage(other, 'foreign')).message.includes(`installed for ${other},`), other)
  }
})

test('a checkout that was never built says so', (t) => {
  assert.match(load(t, { [`${HOME}/Cargo.toml`]: '' }).message, /npm run build/)
})

test('a platform without a binary is told to build from source', (t) => {
  const { code, message } = load(t, {}, { prelude: "Object.defineProperty(process, 'arch', { value: 's390x' })" })
  assert.equal(code, 'UNODE_UNSUPPORTED_PLATFORM')
  assert.match(message, /s390x.*git repository/s)
})
