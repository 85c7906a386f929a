import { App, HttpError, type RouteHandler, Router, type Valid, middleware } from 'unode-rs'
import { z } from 'zod'
import { exactly } from './exactly.cjs'

const app = new App({ handlerTimeout: 5000 })
const Note = z.object({ title: z.string(), done: z.boolean().default(false) })
type Note = z.output<typeof Note>
const note: Note = { title: 'Milk', done: false }

// `req.valid` has what the schemas give, and nothing else.
app.put(
  '/:id',
  { params: z.object({ id: z.coerce.number() }), body: Note, bodyLimit: 8e6, handlerTimeout: 30_000 },
  (req) => {
    exactly<{ id: number }>()(req.valid.params)
    exactly<Note>()(req.valid.body)
    exactly<{ id: string }>()(req.params)
    // @ts-expect-error the route has no schema for it
    req.valid.query
  },
)
app.get('/', { query: z.object({ tag: z.array(z.string()) }), tags: ['notes'] }, (req) => {
  exactly<string[]>()(req.valid.query.tag)
})
// @ts-expect-error the route has no schemas
app.get('/', (req) => req.valid.body)

app.websocket(
  '/',
  { query: z.object({ room: z.string() }) },
  { upgrade: (_res, req) => exactly<string>()(req.valid.query.room) },
)

// The schemas run after the middleware.
const auth = middleware(() => ({ user: 'ada' }))
new Router().post(
  '/',
  { body: Note },
  auth,
  (req, _res, next) => {
    exactly<unknown>()(req.valid)
    exactly<string>()(req.locals.user)
    next()
  },
  (req) => [exactly<string>()(req.locals.user), exactly<Note>()(req.valid.body)],
)
app.post('/', { body: Note }, ...[auth, auth].slice(), (req) => exactly<Note>()(req.valid.body))

// `responses` types the return value.
const responses = { 200: Note, 204: null, 404: z.object({ error: z.string() }) }
app.get('/', { responses }, () => note)
app.get('/', { responses }, async (_req, res) => (note.done ? note : res.status(204).end()))
app.get('/', { responses }, () => (note.done ? new HttpError(404) : new Response()))
app.get('/', { responses }, (_req, res) => void res.json(note))
app.get('/', { responses: { 200: z.object({ state: z.enum(['up', 'down']) }) } }, async () => ({ state: 'up' }))
app.get('/', { responses: { 200: z.array(z.object({ ok: z.literal(true) })) } }, () => [{ ok: true }])
// @ts-expect-error a field is missing
app.get('/', { responses }, () => ({ title: 'Milk' }))
// @ts-expect-error a field has the wrong type
app.get('/', { responses }, async () => ({ ...note, title: 7 }))
// @ts-expect-error a list is no note
app.get('/', { responses }, auth, () => [note])

// A handler may be written apart from its route.
const options = { body: Note, responses }
const save: RouteHandler<object, object, typeof options> = (req) => req.valid.body
app.post('/', options, save)
exactly<Note>()(({} as Valid<typeof options>).body)

// @ts-expect-error misspelt
app.post('/', { bdy: Note }, () => {})
// @ts-expect-error misspelt beside a known name
app.post('/', { body: Note, bodylimit: 1 }, () => {})
// @ts-expect-error no schema
app.post('/', { body: { title: z.string() } }, () => {})
// @ts-expect-error a route needs a handler
app.post('/', { body: Note })
