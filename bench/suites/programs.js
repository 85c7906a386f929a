'use strict'

const fs = require('node:fs')
const path = require('node:path')
const { install } = require('../../scripts/run')
const { compareEach } = require('../harness/compare')
const { SERVERS, preloaded } = require('../harness/contenders')
const { inTemporaryFolder } = require('../harness/folder')
const { settings } = require('../harness/settings')
const { invoice } = require('../servers/work')

const HOME = path.join(SERVERS, 'programs')
const versions = require(path.join(HOME, 'package.json')).dependencies

/**
 * A program on Node alone, under the preload, and with its own Express accelerated too.
 * @param {string} name of its command
 * @param {string} args for a shell, which fills in the port
 * @param {string} FOLDER
 */
function threeWays(name, args, FOLDER) {
  const program = [settings.node, path.join(HOME, 'node_modules/.bin', name)]
  const plain = {
    name: 'Node',
    env: { FOLDER },
    warmUps: 3,
    command: () => ['sh', '-c', `exec "$@" ${args}`, 'sh', ...program],
  }
  const accelerated = preloaded({ ...plain, env: { FOLDER, UNODE_OPTIONS: '--express' } })
  return [{ ...preloaded(plain), name: 'unode-rs' }, { ...accelerated, name: 'unode-rs with --express' }, plain]
}

/**
 * A registry that has one package, and no other registry behind it.
 * @param {string} folder
 */
function writeRegistry(folder) {
  const version = { name: 'left', version: '1.0.0', dist: { tarball: 'http://localhost/left/-/left-1.0.0.tgz' } }
  const internals = { _uplinks: {}, _distfiles: {}, _attachments: {}, _rev: '1-0' }
  const manifest = {
    name: 'left',
    versions: { '1.0.0': version },
    'dist-tags': { latest: '1.0.0' },
    time: {},
    ...internals,
  }
  fs.mkdirSync(path.join(folder, 'storage/left'), { recursive: true })
  fs.writeFileSync(path.join(folder, 'storage/left/package.json'), JSON.stringify(manifest))
  const config = [
    'storage: ./storage',
    "packages: { '**': { access: $all } }",
    'web: { enable: false }',
    'log: { level: error }',
  ]
  fs.writeFileSync(path.join(folder, 'registry.yaml'), config.join('\n'))
}

async function run() {
  install(HOME)
  return inTemporaryFolder((folder) => {
    writeRegistry(folder)
    const orders = invoice('c-1042').lines.map((line, id) => ({ id, ...line }))
    fs.writeFileSync(path.join(folder, 'orders.json'), JSON.stringify({ orders }))
    return compareEach({ load: { connections: 32 } }, [
      {
        title: `Verdaccio ${versions.verdaccio}, a package's manifest`,
        servers: threeWays('verdaccio', '--config "$FOLDER/registry.yaml" --listen "127.0.0.1:$PORT"', folder),
        request: { path: '/left' },
        answer: { body: /"latest": ?"1\.0\.0"/ },
      },
      {
        title: `json-server ${versions['json-server']}, one record`,
        servers: threeWays('json-server', '--quiet --host 127.0.0.1 --port "$PORT" "$FOLDER/orders.json"', folder),
        request: { path: '/orders/7' },
        answer: { body: orders[7] },
      },
    ])
  })
}

module.exports = {
  title: 'Other programs',
  about: 'Each runs unchanged, from its own command, over 32 connections.',
  position: 8.3,
  run,
}
