'use strict'
// Notes, kept in memory.

const { randomUUID } = require('node:crypto')
const { HttpError, Router } = require('unode-rs')
const { z } = require('zod')
const { announce } = require('./events')

const MAX_NOTES = 1000

const Draft = z
  .object({ title: z.string().trim().min(1).max(200), done: z.boolean().default(false) })
  .meta({ id: 'Draft' })
const Note = Draft.extend({ id: z.uuid() }).meta({ id: 'Note' })
const Filter = z.object({ done: z.stringbool().optional().describe('Only the notes that are done, or are not') })
const tags = ['notes']

/** @type {Map<string, z.output<typeof Note>>} */
const store = new Map()

/** @param {string} id */
function find(id) {
  const note = store.get(id)
  if (!note) throw new HttpError(404, 'No such note')
  return note
}

/** Mounting it where nobody is signed in is a compile error. @type {Router<import('./auth').SignedIn>} */
const notes = new Router()

notes
  .get('', { summary: 'List notes', tags, query: Filter, responses: { 200: z.array(Note) } }, (req) => {
    const { done } = req.valid.query
    return [...store.values()].filter((note) => done === undefined || note.done === done)
  })
  .post('', { summary: 'Add a note', tags, body: Draft, responses: { 201: Note } }, (req, res) => {
    if (store.size >= MAX_NOTES) throw new HttpError(507, 'There is no room for another note')
    const note = { id: randomUUID(), ...req.valid.body }
    store.set(note.id, note)
    announce(`${req.locals.user.name} added ${note.title}`)
    res.status(201).header('location', `/api/notes/${note.id}`)
    return note
  })
  .get('/:id', { summary: 'Read a note', tags, responses: { 200: Note } }, (req) => find(req.params.id))
  .put('/:id', { summary: 'Change a note', tags, body: Draft, responses: { 200: Note } }, (req) => {
    const note = Object.assign(find(req.params.id), req.valid.body)
    announce(`${req.locals.user.name} changed ${note.title}`)
    return note
  })
  .delete('/:id', { summary: 'Remove a note', tags, responses: { 204: null } }, (req, res) => {
    const { id, title } = find(req.params.id)
    store.delete(id)
    announce(`${req.locals.user.name} removed ${title}`)
    res.status(204).end()
  })

module.exports = { notes }
