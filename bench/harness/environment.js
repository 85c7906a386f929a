'use strict'
// The machine and the versions that a run's figures belong to.

const { spawnSync } = require('node:child_process')
const os = require('node:os')
const { COMPILER_ENV } = require('./compiled')
const { versionOf } = require('./peer')
const { settings } = require('./settings')

const SUPPLIED = ['uWebSockets.js', '@oki.gg/unode', 'hyper-express', 'ultimate-express', 'uws-server']

/**
 * @param {string} program
 * @param {string} flag
 */
function programVersion(program, flag) {
  const { stdout, stderr } = spawnSync(program, [flag], { encoding: 'utf8', env: { ...process.env, ...COMPILER_ENV } })
  return /\d+(\.\d+)+/.exec(`${stdout}${stderr}`)?.[0]
}

function environment() {
  const packages = [...SUPPLIED, ...Object.keys(require('../peers/package.json').dependencies)]
  const versions = {
    'unode-rs': require('../../package.json').version,
    Node: programVersion(settings.node, '--version'),
    ...Object.fromEntries(packages.map((name) => [name, versionOf(name)])),
    Go: programVersion('go', 'version'),
    '.NET SDK': programVersion('dotnet', '--version'),
    nginx: programVersion('nginx', '-v') ?? programVersion('/usr/sbin/nginx', '-v'),
    wrk: programVersion('wrk', '--version'),
    ApacheBench: programVersion('ab', '-V'),
    h2load: programVersion('h2load', '--version'),
  }
  const memory = Math.round(os.totalmem() / 2 ** 30)
  const kernel = /^[\d.]+/.exec(os.release())?.[0]
  return {
    machine: `${os.cpus()[0].model}, ${os.availableParallelism()} cores, ${memory} GiB, Linux ${kernel} ${os.arch()}`,
    versions: Object.entries(versions).flatMap(([name, version]) => (version ? `${name} ${version}` : [])),
  }
}

module.exports = { environment }
