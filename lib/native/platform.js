'use strict'
// Names this machine as the platform packages do.

const fs = require('node:fs')

/** Each has a package, `unode-rs-NAME`, whose manifest is in npm/NAME. */
const PLATFORMS = [
  'linux-x64-gnu',
  'linux-x64-musl',
  'linux-arm64-gnu',
  'linux-arm64-musl',
  'darwin-x64',
  'darwin-arm64',
  'win32-x64-msvc',
]

/** Asks which C library this process has loaded, since a machine can have both. */
function usesMusl() {
  try {
    return /\/ld-musl-|-linux-musl\/libc\.so/.test(fs.readFileSync('/proc/self/maps', 'latin1'))
  } catch {
    // No /proc, or no permission to read it. The report is slower, and so comes second.
    const { header } = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (process.report.getReport())
    return !header.glibcVersionRuntime
  }
}

function currentPlatform() {
  const { platform, arch } = process
  if (platform === 'linux') return `linux-${arch}-${usesMusl() ? 'musl' : 'gnu'}`
  return platform === 'win32' ? `win32-${arch}-msvc` : `${platform}-${arch}`
}

module.exports = { PLATFORMS, currentPlatform }
