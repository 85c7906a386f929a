'use strict'
// Notes, kept in memory.

const { randomUUID } = require('node:crypto')
const { HttpError, Router } = require('unode-rs')
const { announce } = require('./events')

const MAX_NOTES = 1000
/** @type {Map<string, { id: string, title: string, done: boolean }>} */
const store = new Map()

/** @param {unknown} body */
function validate(body) {
  const { title, done = false } = Object(body)
  /** @type {Record<string, string>} */
  const problems = {}
  if (typeof title !== 'string' || !title.trim() || title.length > 200) problems.title = 'must be 1 to 200 characters'
  if (typeof done !== 'boolean') problems.done = 'must be true or false'
  if (Object.keys(problems).length > 0) throw new HttpError(422, 'The note is not valid', problems)
  return { title, done }
}

/** @param {string} id */
function find(id) {
  const note = store.get(id)
  if (!note) throw new HttpError(404, 'No such note')
  return note
}

const notes = new Router()
  .get('', () => [...store.values()])
  .post('', async (req, res) => {
    const note = { id: randomUUID(), ...validate(await req.body()) }
    if (store.size >= MAX_NOTES) throw new HttpError(507, 'There is no room for another note')
    store.set(note.id, note)
    announce(`${req.locals.user} added ${note.title}`)
    res.status(201).header('location', `/api/notes/${note.id}`)
    return note
  })
  .get('/:id', (req) => find(req.params.id))
  .put('/:id', async (req) => {
    const changes = validate(await req.body())
    const note = Object.assign(find(req.params.id), changes)
    announce(`${req.locals.user} changed ${note.title}`)
    return note
  })
  .delete('/:id', (req, res) => {
    const { id, title } = find(req.params.id)
    store.delete(id)
    announce(`${req.locals.user} removed ${title}`)
    res.status(204).end()
  })

module.exports = { notes }
