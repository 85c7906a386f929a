'use strict'
// Describes the servers that a suite can start.

const fs = require('node:fs')
const path = require('node:path')
const { settings } = require('./settings')

const SERVERS = path.join(__dirname, '../servers')

/**
 * @typedef {object} Contender
 * @property {string} name
 * @property {() => string[] | Promise<string[]>} command may compile the server first
 * @property {NodeJS.ProcessEnv} [env]
 * @property {boolean} [ours] its failure fails the suite, where a peer's is only reported
 * @property {number} [warmUps] how many it needs to reach its full speed, if more than one
 */

/**
 * A script of bench/servers, run by Node.
 * @param {string} name
 * @param {string} script
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {Contender}
 */
const onNode = (name, script, env) => ({ name, env, command: () => [settings.node, path.resolve(SERVERS, script)] })

/** @type {typeof onNode} */
const ours = (name, script, env) => ({ ...onNode(name, script, env), ours: true })

/**
 * A Node server, unchanged, under `unode-rs/register`.
 * @param {Contender} server
 * @returns {Contender}
 */
const preloaded = (server) => ({
  ...server,
  name: `unode-rs under ${server.name}`,
  env: { ...server.env, NODE_OPTIONS: `--require ${JSON.stringify(require.resolve('unode-rs/register'))}` },
  ours: true,
})

/** Bun's program lies in a package of its own for each platform. */
function bunProgram() {
  const scope = path.join(__dirname, '../peers/node_modules/@oven')
  const folders = fs.existsSync(scope) ? fs.readdirSync(scope).sort() : []
  if (folders.length === 0) throw new Error('not installed')
  return path.join(scope, folders[0], 'bin/bun')
}

/** @type {typeof onNode} */
const onBun = (name, script, env) => ({
  name,
  env: { DO_NOT_TRACK: '1', ...env },
  command: () => [bunProgram(), '--no-install', path.resolve(SERVERS, script)],
})

module.exports = { SERVERS, onNode, ours, preloaded, onBun }
