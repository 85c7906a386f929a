'use strict'
// One small site in each framework, written as its own manual would have it.
// `ticks` is an async iterable of words, `onGone` hears that a client left, and `files` is serveStatic's.

const { conninfo } = require('unode-rs/fetch')

function hono({ ticks, onGone, files }) {
  const { Hono } = require('hono')
  const { getCookie, setCookie } = require('hono/cookie')
  const { cors } = require('hono/cors')
  const { HTTPException } = require('hono/http-exception')
  const { streamSSE, streamText } = require('hono/streaming')
  const app = new Hono().use(cors())
  app.get('/users/:id', (c) => c.json({ id: c.req.param('id'), q: c.req.query('q') }))
  app.post('/json', async (c) => c.json(await c.req.json(), 201))
  app.post('/form', async (c) => {
    const { name, file } = await c.req.parseBody()
    return c.json({ name, file: await file?.text() })
  })
  app.get('/cookies', (c) => {
    setCookie(c, 'a', '1')
    setCookie(c, 'b', '2')
    return c.text(getCookie(c, 'sent'))
  })
  app.get('/stream', (c) =>
    streamText(c, async (stream) => {
      for await (const word of ticks) await stream.write(word)
    }),
  )
  app.get('/events', (c) =>
    streamSSE(c, async (stream) => {
      stream.onAbort(onGone)
      for await (const data of ticks) await stream.writeSSE({ data })
    }),
  )
  app.get('/peer', (c) => c.text(conninfo(c).address))
  app.get('/moved', (c) => c.redirect('/there'))
  app.get('/refused', () => Promise.reject(new HTTPException(403)))
  app.get('/broken', () => JSON.parse('{'))
  return app.use('/static/*', files)
}

function elysia({ ticks, onGone, files }) {
  const { Elysia, sse, status } = require('elysia')
  return new Elysia()
    .headers({ 'access-control-allow-origin': '*' })
    .get('/users/:id', ({ params, query }) => ({ id: params.id, q: query.q }))
    .post('/json', ({ body }) => status(201, body))
    .post('/form', async ({ body }) => ({ name: body.name, file: await body.file?.text() }))
    .get('/cookies', ({ cookie }) => {
      cookie.a.value = '1'
      cookie.b.value = '2'
      return cookie.sent.value
    })
    .get('/stream', async function* () {
      yield* ticks
    })
    .get('/events', async function* ({ request }) {
      request.signal.addEventListener('abort', onGone)
      for await (const word of ticks) yield sse(word)
    })
    .get('/peer', (context) => conninfo(context).address)
    .get('/moved', ({ redirect }) => redirect('http://a.test/there'))
    .get('/refused', () => status(403))
    .get('/broken', () => JSON.parse('{'))
    .get('/static/*', files)
}

async function h3({ ticks, onGone, files }) {
  const { H3, HTTPError, createEventStream, getCookie, getQuery, readBody, redirect, setCookie } = await import('h3')
  const app = new H3({ silent: true }).use((event) => void event.res.headers.set('access-control-allow-origin', '*'))
  app.get('/users/:id', (event) => ({ id: decodeURIComponent(event.context.params.id), q: getQuery(event).q }))
  app.post('/json', (event) => {
    event.res.status = 201
    return readBody(event)
  })
  app.post('/form', async (event) => {
    const form = await event.req.formData()
    return { name: form.get('name'), file: await form.get('file')?.text() }
  })
  app.get('/cookies', (event) => {
    setCookie(event, 'a', '1')
    setCookie(event, 'b', '2')
    return getCookie(event, 'sent')
  })
  app.get('/stream', () => ReadableStream.from(ticks).pipeThrough(new TextEncoderStream()))
  app.get('/events', (event) => {
    const events = createEventStream(event)
    events.onClosed(onGone)
    const push = async () => {
      for await (const word of ticks) await events.push(word)
    }
    push()
    return events.send()
  })
  app.get('/peer', (event) => conninfo(event).address)
  app.get('/moved', () => redirect('/there'))
  app.get('/refused', () => Promise.reject(new HTTPError({ status: 403 })))
  app.get('/broken', () => JSON.parse('{'))
  return app.use('/static/**', files)
}

module.exports = { hono, elysia, h3 }
