'use strict'
// The peers that must be compiled. Each takes part if its compiler is on the PATH.

const fs = require('node:fs')
const path = require('node:path')
const { SERVERS } = require('./contenders')
const { outputOf } = require('./programs')

const OUTPUT = path.join(__dirname, '../../target/bench')

/** Keeps the compilers off the network. Go reads its telemetry setting from the configuration folder. */
const COMPILER_ENV = {
  GOTOOLCHAIN: 'local',
  XDG_CONFIG_HOME: path.join(OUTPUT, 'config'),
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
  DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: '1',
  DOTNET_GENERATE_ASPNET_CERTIFICATE: 'false',
  DOTNET_NOLOGO: '1',
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
}

/**
 * Runs `commands`, unless `product` is newer than `source`.
 * @param {string} source
 * @param {string} product
 * @param {string[][]} commands
 */
async function compile(source, product, commands) {
  const built = fs.statSync(product, { throwIfNoEntry: false })?.mtimeMs ?? 0
  if (built > fs.statSync(source).mtimeMs) return
  fs.mkdirSync(OUTPUT, { recursive: true })
  for (const command of commands) await outputOf(command, { env: COMPILER_ENV, timeout: 900_000 })
}

/** @type {import('./contenders').Contender} */
const go = {
  name: 'Go net/http',
  async command() {
    const [source, product] = [path.join(SERVERS, 'hello.go'), path.join(OUTPUT, 'hello-go')]
    await compile(source, product, [
      ['go', 'telemetry', 'off'],
      ['go', 'build', '-o', product, source],
    ])
    return [product]
  },
}

/** @type {import('./contenders').Contender} */
const aspNet = {
  name: 'ASP.NET Core',
  warmUps: 5,
  env: COMPILER_ENV,
  async command() {
    const [project, folder] = [path.join(SERVERS, 'aspnet'), path.join(OUTPUT, 'aspnet')]
    const product = path.join(folder, 'bin/Hello/release/Hello.dll')
    // The project uses no packages, so a local folder stands in for NuGet.
    const offline = ['--source', project, '--disable-build-servers']
    await compile(path.join(project, 'Program.cs'), product, [
      ['dotnet', 'build', project, '-c', 'Release', '--artifacts-path', folder, ...offline],
    ])
    return ['dotnet', product]
  },
}

module.exports = { COMPILER_ENV, go, aspNet }
