'use strict'
// Random route tables and requests, for comparing our dispatch with Express's.

const assert = require('node:assert/strict')
const http = require('node:http')
const { build, comparable, serve } = require('./express')
const { seeded } = require('./random')

const WORDS = ['a', 'b', 'ab', 'A', 'c.d', 'e-f', '1']
const ODD_SEGMENTS = ['', 'zz', 'B', '%61', '%E0%A4%A', '%20', 'a.json', 'cxd', 'a-b']
const METHODS = ['GET', 'GET', 'GET', 'GET', 'POST', 'HEAD', 'OPTIONS', 'PUT']
const QUERIES = ['', '', '', '?', '?x=1', '?x=1&x=2&y[z]=3', '?to=/a/b', '?q=a+b%20c&r=%zz']
const REGEXPS = [/^\/a/, /^\/a\/(\d+)$/, /\/b$/, /^\/a\/b|^\/b/, /^\/A\/?b/i, /^\/a\/(b)?/, /^\/([ab])\/?(?=\/|$)/]
const PATTERNS = {
  4: ['/:x?', '/*', '/a*', '/ab?', '/a+', '/:x(\\d+)', '/:x-:y', '/:x.:y', '/a(b|c)', '/a/?b', '*', '/a|/b'],
  5: ['{/:x}', '/*rest', '/a{b}', '/{a}', '/:x-:y', '/:x.:y', '/a{/b}', '/{*rest}', '/a:x'],
}
const ACTS = ['reply', 'reply', 'next', 'next', 'next', 'later', 'route', 'router', 'fail', 'throw', 'rewrite', 'edit']

function randomPath(random, major) {
  const kind = random.below(16)
  if (kind === 0) return random.pick(REGEXPS)
  if (kind === 1) return [`/${random.pick(WORDS)}`, `/${random.pick(WORDS)}/:y`]
  const names = ['x', 'y', 'z']
  const segment = () => (random.below(4) === 0 ? `/:${names.shift()}` : `/${random.pick(WORDS)}`)
  const start = Array.from({ length: random.pick([0, 1, 1, 1, 2, 2, 3]) }, segment).join('')
  return start + (kind < 5 ? random.pick(PATTERNS[major]) : random.pick(['', '', '', '/'])) || '/'
}

function randomUrl(random) {
  const segment = () => `/${random.pick(random.below(5) === 0 ? ODD_SEGMENTS : WORDS)}`
  return (Array.from({ length: random.pick([0, 1, 1, 2, 2, 3, 4]) }, segment).join('') || '/') + random.pick(QUERIES)
}

/** Every handler notes what it saw, and the reply carries the notes. */
function note(req, res, id, extra) {
  const { url, baseUrl, originalUrl, params, query } = req
  res.locals.trail ??= []
  res.locals.trail.push({
    id,
    url,
    baseUrl,
    originalUrl,
    params: { ...params },
    query,
    extra,
    route: `${req.route?.path}`,
  })
  res.set('X-Trail', encodeURIComponent(res.locals.trail.map((step) => step.id).join()))
}

/** Changes a stack while a request is in the middle of it. */
const EDITS = [
  (stack) => stack.reverse(),
  (stack) => stack.push(stack.splice(0, 1)[0]),
  (stack) => stack.splice(stack.length >> 1, 0, stack.at(-1)),
  (stack) => stack.splice(-1, 1),
]

/** Fills an app from a seed, so that two apps get the same table. */
function fillApp(app, express, major, seed) {
  const random = seeded(seed)
  let ids = 0

  function handler(router) {
    const id = ids++
    const act = random.pick(ACTS)
    const target = randomUrl(random)
    const edit = random.pick(EDITS)
    let edits = 2
    return (req, res, next) => {
      note(req, res, id)
      if (act === 'reply') return res.json(res.locals.trail)
      if (act === 'later') return setImmediate(next)
      if (act === 'throw') throw new Error(`thrown ${id}`)
      if (act === 'rewrite') req.url = target
      if (act === 'edit' && router.stack?.length > 2 && edits-- > 0) edit(router.stack)
      next(act === 'fail' ? new Error(`failed ${id}`) : act === 'route' || act === 'router' ? act : undefined)
    }
  }

  function errorHandler() {
    const id = ids++
    const act = random.pick(['reply', 'recover', 'pass'])
    return (error, req, res, next) => {
      note(req, res, id, error.message)
      if (act === 'reply') res.status(500).json(res.locals.trail)
      else next(act === 'pass' ? error : undefined)
    }
  }

  function paramCallback() {
    const id = ids++
    const act = random.pick(['next', 'next', 'change', 'later', 'route', 'throw'])
    return (req, res, next, value, name) => {
      note(req, res, id, value)
      if (act === 'throw') throw new Error(`param ${id}`)
      if (act === 'change') req.params[name] = `${value}!`
      if (act === 'later') setImmediate(next)
      else next(act === 'route' ? act : undefined)
    }
  }

  function fillSubApp(sub, depth) {
    sub.set('case sensitive routing', random.below(3) === 0).set('strict routing', random.below(3) === 0)
    return fill(sub, depth)
  }

  function fill(router, depth) {
    for (let count = 3 + random.below(depth === 0 ? 24 : 8); count > 0; count--) {
      const path = randomPath(random, major)
      const kind = random.below(depth < 3 ? 16 : 12)
      const flag = () => random.below(3) === 0
      if (kind < 6) router[random.pick(['get', 'get', 'post', 'all', 'head'])](path, handler(router))
      else if (kind === 6) router.route(path).get(handler(router), errorHandler(), handler(router)).put(handler(router))
      else if (kind < 9) router.use(path, handler(router))
      else if (kind === 9) router.use(random.pick(['/', path]), errorHandler())
      else if (kind < 12) router.param(random.pick(['x', 'y']), paramCallback())
      else if (kind === 12) router.use(path, fillSubApp(express(), depth + 1))
      else {
        const options = { mergeParams: !flag(), strict: flag(), caseSensitive: flag() }
        router.use(path, fill(express.Router(options), depth + 1))
      }
    }
    return router
  }

  fillSubApp(app, 0).use((req, res, next) =>
    req.method === 'OPTIONS' ? next() : res.status(404).json(res.locals.trail ?? []),
  )
}

/** Asserts that a table answers alike on both, and gives the replies. */
async function compareTable(t, { stock, ours, major }, seed, requests) {
  const setUp = (app, express) => fillApp(app, express, major, seed)
  const servers = [await serve(t, build(stock, setUp)), await serve(t, build(ours, setUp))]
  const agent = new http.Agent({ keepAlive: true })
  const random = seeded(~seed)
  const replies = []
  try {
    for (let count = 0; count < requests; count++) {
      const line = `${random.pick(METHODS)} ${random.below(40) === 0 ? 'http://example.test' : ''}${randomUrl(random)}`
      const [expected, actual] = await Promise.all(servers.map(({ ask }) => ask(line, { agent }).then(comparable)))
      assert.deepEqual({ seed, line, ...actual }, { seed, line, ...expected })
      replies.push(actual)
    }
  } finally {
    agent.destroy()
  }
  return replies
}

module.exports = { compareTable, randomPath, randomUrl }
