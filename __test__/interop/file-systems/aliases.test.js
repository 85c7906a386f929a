'use strict'
// Guards on real file systems that find a file under many names.

const assert = require('node:assert/strict')
const { execFileSync } = require('node:child_process')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { test } = require('node:test')
const { Hono } = require('hono')
const { serveStatic } = require('unode-rs')
const { serveStatic: serveStaticForFetch } = require('unode-rs/fetch')
const { serveApp } = require('../../support/app')
const { VERSIONS, sideBySide } = require('../../support/express')
const { serveFetch } = require('../../support/fetch')

const canMount = process.getuid?.() === 0 && fs.existsSync('/dev/fuse') && fs.existsSync('/dev/loop-control')
const skip = !canMount && 'mounting needs root, FUSE and loop devices'
const run = (command, ...args) => execFileSync(command, args, { stdio: 'pipe' })

const GUARDED = ['private/a.txt', 'été/a.txt', 'я/a.txt', 'open/secret.txt']
const FILE_SYSTEMS = {
  exFAT: {
    mount(image, folder) {
      run('mkfs.exfat', image)
      run('mount', '-t', 'exfat-fuse', '-o', 'loop', image, folder)
    },
    aliases: ['PRIVATE/a.txt', 'pRivate/a.txt', 'Été/a.txt', 'Я/a.txt', 'open/SECRET.txt', 'OPEN/secret.txt'],
  },
  'NTFS with short names and streams': {
    mount(image, folder) {
      run('mkntfs', '--force', '--fast', image)
      run('ntfs-3g', '-o', 'streams_interface=windows', image, folder)
    },
    prepare(folder) {
      run('setfattr', '-n', 'system.ntfs_dos_name', '-v', 'PRIVAT~1', path.join(folder, 'private'))
      fs.writeFileSync(path.join(folder, 'open/secret.txt:copy'), 'secret')
    },
    aliases: ['PRIVAT~1/a.txt', 'open/secret.txt:copy'],
  },
}

function mounted(t, { mount, prepare, aliases }) {
  const parent = fs.mkdtempSync(path.join(os.tmpdir(), 'unode-'))
  const [image, folder] = [path.join(parent, 'image'), path.join(parent, 'mounted')]
  fs.writeFileSync(image, '')
  fs.truncateSync(image, 16 << 20)
  fs.mkdirSync(folder)
  mount(image, folder)
  t.after(() => {
    run('umount', '--lazy', folder)
    fs.rmSync(parent, { recursive: true })
  })
  for (const name of [...GUARDED, 'open/é 1.txt']) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true })
    fs.writeFileSync(path.join(folder, name), GUARDED.includes(name) ? 'secret' : 'open')
  }
  prepare?.(folder)
  for (const alias of aliases) assert.equal(fs.readFileSync(path.join(folder, alias), 'utf8'), 'secret', alias)
  return folder
}

const refuse = (_req, res) => res.status(401).end()
const PREFIXES = ['/private', '/été', '/я', '/open/secret.txt']
const patternOf = (prefix) => (prefix.endsWith('.txt') ? prefix : `${prefix}/*`)

const SERVERS = {
  'middleware and a static route': (t, folder) =>
    serveApp(t, (app) => PREFIXES.reduce((all, prefix) => all.use(prefix, refuse), app).get('/*', serveStatic(folder))),
  'middleware and static middleware': (t, folder) =>
    serveApp(t, (app) => PREFIXES.reduce((all, prefix) => all.use(prefix, refuse), app).use(serveStatic(folder))),
  'routes and a static route': (t, folder) =>
    serveApp(t, (app) => {
      for (const prefix of PREFIXES) app.get(patternOf(prefix), refuse)
      app.get('/*', serveStatic(folder))
    }),
  'middleware and sendFile': (t, folder) =>
    serveApp(t, (app) => {
      for (const prefix of PREFIXES) app.use(prefix, refuse)
      app.get('/*', (req, res) => res.sendFile(req.params['*'], { root: folder }))
    }),
  Hono(t, folder) {
    const app = new Hono()
    for (const prefix of PREFIXES) app.use(patternOf(prefix), async (c) => c.text('', 401))
    return serveFetch(t, app.use(serveStaticForFetch(folder)))
  },
}

for (const [name, fileSystem] of Object.entries(FILE_SYSTEMS)) {
  test(name, { skip }, async (t) => {
    const folder = mounted(t, fileSystem)
    for (const [guards, serve] of Object.entries(SERVERS)) {
      await t.test(`${guards}: no alias gets round a guard`, async (t) => {
        const { ask } = await serve(t, folder)
        const statusOf = async (file) => (await ask(`GET /${encodeURI(file)}`)).status
        assert.equal(await statusOf('open/é 1.txt'), 200)
        for (const file of GUARDED) assert.equal(await statusOf(file), 401, file)
        for (const alias of fileSystem.aliases) assert.ok([401, 404].includes(await statusOf(alias)), alias)
      })
    }
    for (const version of VERSIONS) {
      await t.test(`${version.name} answers as it does on Node, and a folder behind a guard is safe`, async (t) => {
        const ask = await sideBySide(t, version, (app, express) => {
          app.use('/behind', refuse, express.static(path.join(folder, 'private')))
          app.use('/beside/private', refuse).use('/beside', express.static(folder))
        })
        for (const alias of fileSystem.aliases) await ask(`GET /beside/${encodeURI(alias)}`)
        assert.equal((await ask('GET /beside/PRIVATE/a.txt')).status, 401)
        // The manual warns of this.
        assert.equal((await ask('GET /beside/%70rivate/a.txt')).status, 200)
        for (const start of ['/BEHIND', '/%62ehind', '//behind', '/./behind']) {
          assert.ok([401, 404].includes((await ask(`GET ${start}/a.txt`)).status), start)
        }
      })
    }
  })
}
