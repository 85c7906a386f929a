'use strict'
// A NestJS application, with its decorators applied by hand. It closes on a request to /close.

require('reflect-metadata')
const { Body, Controller, Get, Module, NotFoundException, Param, Post, Sse } = require('@nestjs/common')
const { NestFactory } = require('@nestjs/core')
const { ExpressAdapter } = require('@nestjs/platform-express')
const { from, map } = require('rxjs')
const { given, tell } = require('../../../support/program')

const { adapter, httpsOptions } = given()
let app

class Notes {
  find(id) {
    if (id === '0') throw new NotFoundException('no such note')
    return { id }
  }

  add(note) {
    return { added: note }
  }

  events() {
    return from([1, 2]).pipe(map((count) => ({ data: { count } })))
  }

  close() {
    tell('served', { replies: app.getHttpServer().stats?.().responses['2xx'] })
    app.close().then(() => tell('closed'))
    return new Promise(() => {})
  }
}

function route(name, method, parameter) {
  parameter?.(Notes.prototype, name, 0)
  method(Notes.prototype, name, Object.getOwnPropertyDescriptor(Notes.prototype, name))
}
route('find', Get('notes/:id'), Param('id'))
route('add', Post('notes'), Body())
route('events', Sse('events'))
route('close', Get('close'))
Controller()(Notes)

class Root {}
Module({ controllers: [Notes] })(Root)

/** As in docs/http.md. */
class EngineAdapter extends ExpressAdapter {
  initHttpServer(options) {
    const [http, https] = [require('../../../../lib/http'), require('../../../../lib/https')]
    const handler = this.getInstance()
    this.httpServer = options?.httpsOptions
      ? https.createServer(options.httpsOptions, handler)
      : http.createServer(handler)
    if (options?.forceCloseConnections) this.trackOpenConnections()
  }
}

const ADAPTERS = {
  stock: () => new ExpressAdapter(),
  engine: () => new EngineAdapter(),
  express: () => new EngineAdapter(require('../../../../lib/express')()),
}

async function main() {
  app = await NestFactory.create(Root, ADAPTERS[adapter](), {
    logger: false,
    forceCloseConnections: true,
    httpsOptions,
  })
  await app.listen(0, '127.0.0.1')
  tell('listening', { port: app.getHttpServer().address().port })
}

main()
