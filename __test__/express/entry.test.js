'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const path = require('node:path')
const { describe, test } = require('node:test')
const { Server } = require('unode-rs/http')
const { accelerate } = require('../../lib/express/accelerate')
const { Installation } = require('../../lib/express/installation')
const { ask } = require('../support/client')
const { VERSIONS, serve, sideBySide } = require('../support/express')
const { temporaryFolder } = require('../support/folder')
const { runProgram } = require('../support/program')
const { root } = require('../support/project')

/** Runs a program in a folder that has the given packages linked in, and gives what it printed. */
async function outputOf(t, name, source, { links = { 'unode-rs': root }, env } = {}) {
  const folder = temporaryFolder(t, { [name]: source, 'node_modules/.keep': '' })
  for (const [link, target] of Object.entries(links)) {
    fs.symlinkSync(target, path.join(folder, 'node_modules', link), 'junction')
  }
  const program = runProgram(t, [path.join(folder, name)], { env: { NODE_PATH: '', ...env } })
  await program.ended()
  return program.output
}

/** Every property of Express's shared objects. */
function inventory(stock) {
  const { application, request, response, Router, Route } = stock
  const objects = [stock, application, request, response, Router, Router.prototype, Route.prototype]
  return objects.map((object) => [Object.getPrototypeOf(object), Object.getOwnPropertyDescriptors(object)])
}

test("the entry builds on the importer's Express", async (t) => {
  const links = { 'unode-rs': root, express: path.dirname(require.resolve('express5')) }
  const source = "console.log(Object.getPrototypeOf(require('unode-rs/express')) === require('express'))"
  assert.equal(await outputOf(t, 'main.js', source, { links }), 'true\n')
})

test('ES modules get a default and named imports', async (t) => {
  const source = `import express, { Router, static as serveStatic } from 'unode-rs/express'
    console.log(typeof express().listen, Router === express.Router, serveStatic === express.static)`
  assert.equal(await outputOf(t, 'main.mjs', source), 'function true true\n')
})

test('without Express, the error says what to install', async (t) => {
  const copy = temporaryFolder(t)
  for (const name of ['lib', 'package.json'])
    fs.cpSync(path.join(root, name), path.join(copy, name), { recursive: true })
  const output = await outputOf(t, 'main.js', "require('unode-rs/express')", { links: { 'unode-rs': copy } })
  assert.match(output, /npm install express[\s\S]*UNODE_EXPRESS_MISSING/)
})

test('`threads` only points to `engine.threads`, once', async (t) => {
  const source = `const express = require('unode-rs/express')
    express({ threads: 0 })
    const server = express({ threads: 4 }).listen(0, '127.0.0.1', () => server.close())
    console.log('ran')`
  const output = await outputOf(t, 'main.js', source)
  assert.equal(output.match(/engine: \{ threads \}/g).length, 1)
  assert.equal(output.match(/ran/g).length, 1)
})

test('`engine.threads` serves from several threads', async (t) => {
  const source = `const { threadId } = require('node:worker_threads')
    const app = require('unode-rs/express')({ engine: { threads: 2 } })
    const server = app.get('/', (req, res) => res.set('Connection', 'close').json(threadId)).listen(0, '127.0.0.1', async () => {
      if (threadId !== 0) return
      const seen = new Set()
      for (let count = 0; count < 500 && seen.size < 2; count++) {
        const url = 'http://127.0.0.1:' + server.address().port
        await Promise.all([1, 2, 3].map(async () => seen.add(await (await fetch(url)).json())))
      }
      console.log(seen.size)
      server.close()
    })`
  assert.equal(await outputOf(t, 'main.js', source), '2\n')
})

test('a wrapper that was put round Express before we loaded is still called', async (t) => {
  const source = `const { response } = require('express')
    const original = response.send
    response.send = function send(body) { return original.call(this, body + ' wrapped') }
    const server = require('unode-rs/express')().use((req, res) => res.send('sent')).listen(0, '127.0.0.1', async () => {
      console.log(await (await fetch('http://127.0.0.1:' + server.address().port)).text())
      server.close()
    })`
  const links = { 'unode-rs': root, express: path.dirname(require.resolve('express')) }
  assert.equal(await outputOf(t, 'main.js', source, { links }), 'sent wrapped\n')
})

test("DEBUG still prints the router's lines", async (t) => {
  const source = "require('unode-rs/express').Router().handle({ url: '/a', method: 'GET' }, {}, () => {})"
  assert.match(await outputOf(t, 'main.js', source, { env: { DEBUG: 'express:*' } }), /dispatching GET \/a/)
})

test('UWS_HTTP_MAX_HEADERS_SIZE sets the largest head, unless `engine` does', async (t) => {
  const express = require('unode-rs/express')
  const statusOf = async (options) => {
    const served = await serve(
      t,
      express(options).use((_req, res) => res.end()),
    )
    return (await served.ask('GET /', { headers: { 'X-Long': 'x'.repeat(30_000) } })).status
  }
  assert.equal(await statusOf(), 431)
  t.after(() => delete process.env.UWS_HTTP_MAX_HEADERS_SIZE)
  process.env.UWS_HTTP_MAX_HEADERS_SIZE = '40000'
  assert.equal(await statusOf(), 200)
  assert.equal(await statusOf({ engine: { maxHeaderSize: 20_000 } }), 431)
  process.env.UWS_HTTP_MAX_HEADERS_SIZE = 'plenty'
  assert.throws(() => express(), { code: 'UNODE_INVALID_OPTION', message: /UWS_HTTP_MAX_HEADERS_SIZE/ })
})

test('a wrong engine option throws at once, and other names are ignored', () => {
  const express = require('unode-rs/express')
  assert.throws(() => express({ engine: { thread: 2 } }), { code: 'UNODE_INVALID_OPTION', message: /"thread"/ })
  assert.throws(() => express({ uwsApp: {} }), { code: 'UNODE_INVALID_OPTION', message: /uwsApp/ })
  assert.equal(typeof express({ other: true }), 'function')
})

for (const version of VERSIONS) {
  const { stock, ours, major } = version
  const entry = require.resolve(major === 4 ? 'express' : 'express5')

  describe(`the entry on ${version.name}`, () => {
    test('Express itself is left as it was, whatever is done to ours', async (t) => {
      const before = inventory(stock)
      const express = accelerate(new Installation(entry))
      express.request.who = () => 'me'
      express.response.greet = function () {
        this.send(`hello ${this.req.who()}`)
      }
      express.application.greeting = function (path) {
        return this.use(express.Router().get(path, (_req, res) => res.greet()))
      }
      const served = await serve(t, express().set('catch async errors', true).greeting('/'))
      assert.equal((await served.ask('GET /')).text, 'hello me')
      assert.deepEqual(inventory(stock), before)
    })

    test("the default settings are Express's", () => {
      const plain = (app) => Object.entries(app.settings).map(([name, value]) => [name, value?.name ?? value])
      assert.deepEqual(plain(ours()), plain(stock()))
    })

    test('`listen` gives a real server on the engine, whose objects need no new prototype', async (t) => {
      const { app, server, ask } = await serve(
        t,
        ours().get('/', (_req, res) => res.end()),
      )
      let prototypes
      server.prependListener('request', (req, res) => {
        prototypes = [req, res].map(Object.getPrototypeOf)
      })
      await ask('GET /')
      assert.ok(server instanceof Server && server instanceof http.Server)
      assert.ok(prototypes[0] === app.request && prototypes[1] === app.response)
    })

    test('`listen` takes a Unix socket', { skip: process.platform === 'win32' }, async (t) => {
      const socketPath = path.join(temporaryFolder(t), 'app.sock')
      const server = ours()
        .get('/', (_req, res) => res.send('local'))
        .listen(socketPath)
      t.after(() => server.close())
      assert.equal((await ask(0, 'GET /', { socketPath })).text, 'local')
    })

    test('a port that is taken is reported as this Express reports it', async (t) => {
      const { port } = await serve(t, ours())
      const callback = t.mock.fn()
      const [error] = await once(ours().listen(port, '127.0.0.1', callback), 'error')
      assert.equal(error.code, 'EADDRINUSE')
      assert.deepEqual(
        callback.mock.calls.map((call) => call.arguments),
        major === 4 ? [] : [[error]],
      )
    })

    test("apps of ours and of Express's mount in each other", async (t) => {
      const ask = await sideBySide(t, version, (app, express) => {
        const where = (req, res) => res.json([req.baseUrl, req.app.path(), req.get('X-A'), req.body])
        const inner = express().post('/c', express.json(), where)
        app.use('/a', stock().use('/b', inner).use(where))
      })
      const options = { headers: { 'X-A': 'a', 'Content-Type': 'application/json' }, body: '[1]' }
      assert.deepEqual((await ask('POST /a/b/c', options)).json(), ['/a/b', '/a/b', 'a', [1]])
      assert.deepEqual((await ask('POST /a/b/d', options)).json().slice(0, 2), ['/a', '/a'])
    })

    test('a release that we do not know runs its own code, on the engine', async (t) => {
      class Future extends Installation {
        versionOf = () => `${major}.99.0`
      }
      const express = accelerate(new Future(entry))
      assert.deepEqual(
        [express.json, express.static, express.response.send],
        [stock.json, stock.static, stock.response.send],
      )
      const router = express.Router().get('/', (_req, res) => res.send(new Error().stack))
      const { server, ask } = await serve(t, express().use(router))
      assert.ok(server instanceof Server)
      assert.doesNotMatch((await ask('GET /')).text, /Walk/)
    })
  })
}
