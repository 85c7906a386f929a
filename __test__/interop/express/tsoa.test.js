'use strict'

const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { generateRoutes } = require('tsoa')
const ts = require('typescript')
const { sideBySide } = require('../../support/express')
const { temporaryFolder } = require('../../support/folder')
const { VERSIONS } = require('./versions')

const CONTROLLER = `
import { Body, Controller, Get, Path, Post, Query, Route } from 'tsoa'

export interface Note { text: string }

@Route('notes')
export class NotesController extends Controller {
  @Get('{id}')
  async read(@Path() id: number, @Query() prefix: string): Promise<Note> {
    return { text: prefix + (id + 1) }
  }

  @Post()
  async create(@Body() note: Note): Promise<Note> {
    this.setStatus(201)
    return note
  }
}`

/** Has tsoa generate the routes of the controller, and loads them. */
async function generate(t) {
  const folder = temporaryFolder(t, { 'controller.ts': CONTROLLER })
  fs.symlinkSync(path.join(__dirname, 'node_modules'), path.join(folder, 'node_modules'), 'junction')
  const compilerOptions = {
    experimentalDecorators: true,
    module: ts.ModuleKind.CommonJS,
    target: ts.ScriptTarget.ES2022,
  }
  const entryFile = path.join(folder, 'controller.ts')
  await generateRoutes(
    { entryFile, routesDir: folder, noImplicitAdditionalProperties: 'throw-on-extras', bodyCoercion: true },
    { ...compilerOptions, moduleResolution: ts.ModuleResolutionKind.Node10, types: [] },
  )
  for (const name of ['controller', 'routes']) {
    const source = fs.readFileSync(path.join(folder, `${name}.ts`), 'utf8')
    fs.writeFileSync(path.join(folder, `${name}.js`), ts.transpileModule(source, { compilerOptions }).outputText)
  }
  return require(path.join(folder, 'routes.js'))
}

test('tsoa', async (t) => {
  const { RegisterRoutes } = await generate(t)
  const asJson = (body) => ({ headers: { 'Content-Type': 'application/json' }, body })
  for (const version of VERSIONS) {
    const ask = await sideBySide(t, version, (app, express) => {
      RegisterRoutes(app.use(express.json()))
      app.use((error, _req, res, _next) => res.status(error.status).json(error.fields))
    })
    assert.deepEqual((await ask('GET /notes/41?prefix=n')).json(), { text: 'n42' })
    assert.equal((await ask('POST /notes', asJson('{"text":"new"}'))).status, 201)
    assert.equal((await ask('POST /notes', asJson('{"text":1,"extra":2}'))).status, 400)
  }
})
