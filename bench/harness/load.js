'use strict'
// Loads a server as hard as it will go, with wrk or ApacheBench. Any failed request fails the run.

const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { inTemporaryFolder } = require('./folder')
const { outputOf } = require('./programs')

/**
 * @typedef {{ path: string, method?: string, headers?: Record<string, string>, body?: string }} Request
 * @typedef {{ seconds: number, connections?: number, pinned?: boolean }} Load
 */

/**
 * @param {string} origin
 * @param {Request} request
 */
function wireFormat(origin, { path: target, method = 'GET', headers, body }) {
  const length = body === undefined ? {} : { 'Content-Length': Buffer.byteLength(body) }
  const fields = Object.entries({ Host: new URL(origin).host, ...headers, ...length })
  const lines = [`${method} ${target} HTTP/1.1`, ...fields.map(([name, value]) => `${name}: ${value}`)]
  return `${lines.join('\r\n')}\r\n\r\n${body ?? ''}`
}

/**
 * Over connections that are kept alive. `seconds` is a whole number.
 * @param {string} origin
 * @param {Request} request
 * @param {Load & { pipeline?: number }} load
 */
async function wrk(origin, request, { seconds, connections = 100, pipeline = 1, pinned = true }) {
  return inTemporaryFolder(async (folder) => {
    const file = path.join(folder, 'request')
    fs.writeFileSync(file, wireFormat(origin, request))
    const threads = pinned ? 1 : Math.min(connections, Math.ceil(os.availableParallelism() / 2))
    const flags = [`-t${threads}`, `-c${connections}`, `-d${seconds}s`, '-s', path.join(__dirname, 'wrk.lua')]
    const output = await outputOf(['wrk', ...flags, origin, '--', file, String(pipeline)], {
      core: pinned ? 'load' : undefined,
      timeout: (seconds + 30) * 1000,
    })
    const [requests, microseconds, failed] = (/RESULT (.*)/.exec(output)?.[1] ?? '').split(' ').map(Number)
    if (failed !== 0) throw new Error(`${failed} requests failed`)
    return { requests, seconds: microseconds / 1e6 }
  })
}

/**
 * GET over a new connection for each request.
 * @param {string} origin
 * @param {Request} request
 * @param {Load} load
 */
async function apacheBench(origin, request, { seconds, connections = 100, pinned = true }) {
  // Without -n, -t stops at 50,000 requests.
  const flags = ['-q', `-c${connections}`, `-t${seconds}`, `-n${seconds * 200_000}`]
  const output = await outputOf(['ab', ...flags, origin + request.path], {
    core: pinned ? 'load' : undefined,
    timeout: (seconds + 30) * 1000,
  })
  /** @param {string} label */
  const figure = (label) => Number(new RegExp(`${label}:\\s+([\\d.]+)`).exec(output)?.[1] ?? 0)
  const failed = figure('Failed requests') + figure('Non-2xx responses')
  if (failed) throw new Error(`${failed} requests failed`)
  return { requests: figure('Complete requests'), seconds: figure('Time taken for tests') }
}

module.exports = { wireFormat, wrk, apacheBench }
