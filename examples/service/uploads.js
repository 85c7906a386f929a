'use strict'
// Files, streamed to disk under names of our own.

const { randomUUID } = require('node:crypto')
const fs = require('node:fs/promises')
const path = require('node:path')
const { HttpError, Router } = require('unode-rs')
const { z } = require('zod')
const { announce } = require('./events')

const LIMITS = { maxParts: 10, maxPartSize: 100 * 1024 * 1024 }
const MAX_FILES = 100

const Files = z.array(z.object({ id: z.uuid(), name: z.string() }).meta({ id: 'StoredFile' }))
const tags = ['files']
/** For the API page. A `body` schema would hold the files in memory. */
const UPLOAD_FORM = {
  content: {
    'multipart/form-data': { schema: { type: 'object', properties: { file: { type: 'string', format: 'binary' } } } },
  },
}

/** @param {string} folder */
function uploads(folder) {
  /** The client's name for each file, by id. @type {Map<string, string>} */
  const names = new Map()

  /**
   * @param {string} name
   * @param {import('node:stream').Readable} stream
   */
  async function save(name, stream) {
    if (names.size >= MAX_FILES) throw new HttpError(507, 'There is no room for another file')
    const id = randomUUID()
    await fs.writeFile(path.join(folder, id), stream).catch(async (error) => {
      await fs.rm(path.join(folder, id), { force: true })
      throw error
    })
    names.set(id, name)
    return { id, name }
  }

  /** @type {Router<import('./auth').SignedIn>} */
  const files = new Router()
  return files
    .get('', { summary: 'List files', tags, responses: { 200: Files } }, () =>
      [...names].map(([id, name]) => ({ id, name })),
    )
    .post('', { summary: 'Upload files', tags, responses: { 201: Files } }, async (req, res) => {
      const saved = []
      for await (const { filename, stream } of req.parts(LIMITS)) {
        if (!filename) continue
        saved.push(await save(filename, stream))
        announce(`${req.locals.user.name} uploaded ${filename}`)
      }
      if (saved.length === 0) throw new HttpError(422, 'The form holds no file')
      res.status(201)
      return saved
    })
    .get('/:id', { summary: 'Download a file', tags }, (req, res) => {
      const name = names.get(req.params.id)
      if (name === undefined) throw new HttpError(404, 'No such file')
      res.sendFile(req.params.id, { root: folder, download: name })
    })
}

module.exports = { UPLOAD_FORM, uploads }
