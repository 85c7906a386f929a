'use strict'
// An App as a program, with routes that misbehave on demand. `given()` holds its options and its port.

const { setTimeout: sleep } = require('node:timers/promises')
const { threadId } = require('node:worker_threads')
const { App } = require('unode-rs')
const { given, tell } = require('./program')

const { port = 0, hooks, ...options } = given()

const HOOKS = {
  slow: () => sleep(50).then(() => tell('hook', { name: 'slow' })),
  quick: () => tell('hook', { name: 'quick' }),
  fails: () => Promise.reject(new Error('the hook failed')),
  failsInWorker: () => app.isPrimary || HOOKS.fails(),
  hangs: () => new Promise(() => tell('hook', { name: 'hangs' })),
}
if (hooks) options.shutdown = { ...options.shutdown, hooks: hooks.map((name) => HOOKS[name]) }

const logger = { error: ({ code, message, cause }) => tell('logged', { code, message, cause: cause?.message }) }
const app = new App({ logger, ...options })
const self = () => ({ thread: threadId, pid: process.pid, isPrimary: app.isPrimary })

const DEATHS = {
  exit: () => process.exit(3),
  throw: () =>
    setImmediate(() => {
      throw new Error('a stray error')
    }),
  reject: () => void Promise.reject(new Error('a stray rejection')),
}

app.get('/', self)
app.get('/say/:word', (req) => req.params.word)
app.all('/echo', (req) => req.bytes())
app.get('/stats', () => app.stats())
app.get('/wait/:ms', (req) => {
  tell('waiting')
  return sleep(Number(req.params.ms)).then(self)
})
app.get('/block/:ms', (req) => {
  tell('blocking')
  const began = Date.now()
  while (Date.now() - began < Number(req.params.ms));
  return { began, ended: Date.now() }
})
app.get('/stream', (_req, res) => void res.write('begun'))
app.get('/events', (_req, res) => void res.sse().send('hello'))
app.get('/die/:how', (req) => (app.isPrimary ? 'spared' : void DEATHS[req.params.how]()))
app.get('/close', () => {
  app.close().then(() => tell('closed'))
  return 'closing'
})

app
  .listen({ port, host: '127.0.0.1' }, (address) => tell('listening', address))
  .then((address) => tell('joined', address))
