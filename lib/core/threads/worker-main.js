'use strict'
// Where a worker thread starts: it makes itself look like the main thread, and runs the entry file.

const Module = require('node:module')
const path = require('node:path')
const { fileURLToPath, pathToFileURL } = require('node:url')
const { workerSetup } = require('./identity')

const { argv, entry } = /** @type {import('./identity').WorkerSetup} */ (workerSetup)
const flags = [...process.execArgv, ...(process.env.NODE_OPTIONS?.split(' ') ?? [])]

/**
 * Before Node 22, and in its own older versions, tsx hooks only the main thread.
 * @param {string} flag names tsx, or a file of it
 */
async function ensureTsx(flag) {
  // Only tsx's resolver finds a module without its extension.
  const probe = './identity'
  if (await import(probe).then(Boolean, () => false)) return
  const named = flag.replace(/^--[\w-]+=/, '')
  const file = named.startsWith('file:') ? fileURLToPath(named) : named
  const load = Module.createRequire(path.isAbsolute(file) ? file : path.resolve('package.json'))
  // Resolved apart, or a tracer would copy tsx into every deployment.
  if (!('.tsx' in require.extensions)) load(load.resolve('tsx/cjs/api')).register()
  // The CommonJS build of this module cannot find its own hooks, and `import()` would resolve from here.
  const manifest = load.resolve('tsx/package.json')
  const api = path.join(manifest, '..', load(manifest).exports['./esm/api'].import.default)
  const { register } = await import(pathToFileURL(api).href)
  register()
}

function runEntry() {
  // With this flag, which a worker inherits, Node refuses a file as the main module.
  if (flags.some((flag) => flag.startsWith('--input-type'))) import(pathToFileURL(entry).href)
  else Module.runMain(entry)
}

process.argv = argv
const tsx = flags.find((flag) => /(^|=)tsx(\/esm)?$|[\\/]tsx[\\/]dist[\\/]/.test(flag))
if (tsx) ensureTsx(tsx).then(runEntry)
else runEntry()
