'use strict'
// Loads the addon: a local build, or else this platform's package. A failure names its cause and its remedy.

const fs = require('node:fs')
const path = require('node:path')
const { PLATFORMS, currentPlatform } = require('./platform')

function manifest() {
  try {
    // First, because a bundler carries this along.
    return require('../../package.json')
  } catch {
    // Node 20 cannot require JSON from CommonJS that a loader has supplied, as tsx does for a .cts program.
    return JSON.parse(fs.readFileSync(path.join(__dirname, '../../package.json'), 'utf8'))
  }
}

const { version } = manifest()
const LOCAL_BUILD = path.join(__dirname, 'unode-rs.node')
const FROM_SOURCE = 'Install unode-rs from its git repository, which builds it with Rust.'

/**
 * @param {string} code
 * @param {string} message
 * @param {ErrorOptions} [options]
 */
const failure = (code, message, options) => Object.assign(new Error(message, options), { code })

/**
 * @param {string} file
 * @param {string} remedy
 * @returns {typeof import('./binding')}
 */
function open(file, remedy) {
  let addon
  try {
    addon = require(file)
  } catch (cause) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause)
    const forbidden = code === 'ERR_DLOPEN_DISABLED'
    const advice = forbidden ? 'Run Node without --no-addons, and with --allow-addons if it has --permission.' : remedy
    throw failure('UNODE_ADDON_UNLOADABLE', `unode-rs cannot load ${file}: ${message}\n${advice}`, { cause })
  }
  const found = addon.version?.()
  if (found === version) return addon
  throw failure('UNODE_ADDON_VERSION', `unode-rs is version ${version}, but ${file} is ${found}.\n${remedy}`)
}

/**
 * The names are literals, because tracers such as `@vercel/nft` follow no others.
 * @param {string} platform
 */
function packagedAddon(platform) {
  try {
    if (platform === 'linux-x64-gnu') return require.resolve('unode-rs-linux-x64-gnu')
    if (platform === 'linux-x64-musl') return require.resolve('unode-rs-linux-x64-musl')
    if (platform === 'linux-arm64-gnu') return require.resolve('unode-rs-linux-arm64-gnu')
    if (platform === 'linux-arm64-musl') return require.resolve('unode-rs-linux-arm64-musl')
    if (platform === 'darwin-x64') return require.resolve('unode-rs-darwin-x64')
    if (platform === 'darwin-arm64') return require.resolve('unode-rs-darwin-arm64')
    if (platform === 'win32-x64-msvc') return require.resolve('unode-rs-win32-x64-msvc')
    return require.resolve(`unode-rs-${platform}`)
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'MODULE_NOT_FOUND') throw error
  }
}

/** @param {string} platform */
function whyMissing(platform) {
  if (fs.existsSync(path.join(__dirname, '../../Cargo.toml'))) {
    return failure('UNODE_ADDON_MISSING', 'This checkout of unode-rs is not built yet.\nRun `npm run build` in it.')
  }
  if (!PLATFORMS.includes(platform)) {
    const message = `unode-rs has no binary for ${platform}, only for ${PLATFORMS.join(', ')}.\n${FROM_SOURCE}`
    return failure('UNODE_UNSUPPORTED_PLATFORM', message)
  }
  const foreign = PLATFORMS.filter(packagedAddon)
  const cause = foreign.length
    ? `node_modules was installed for ${foreign.join(' and ')}, and copied here.`
    : 'Either optional dependencies were omitted, the lock file lacks it, or a bundler has moved unode-rs.'
  const remedy = `Run \`npm install unode-rs-${platform}@${version}\` here, and keep unode-rs out of bundles.`
  return failure('UNODE_ADDON_MISSING', `The package unode-rs-${platform} is not installed. ${cause}\n${remedy}`)
}

function load() {
  let localFailure
  try {
    if (fs.existsSync(LOCAL_BUILD))
      return open(
        LOCAL_BUILD,
        'Build it again on this machine: `npm run build` in a checkout, or else reinstall unode-rs.',
      )
  } catch (error) {
    localFailure = error
  }
  const platform = currentPlatform()
  const file = packagedAddon(platform)
  if (!file) throw localFailure ?? whyMissing(platform)
  return open(file, `Run \`npm install unode-rs-${platform}@${version}\`. If that does not help: ${FROM_SOURCE}`)
}

module.exports = load()
