'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { App, Router } = require('unode-rs')
const { serveApp } = require('../support/app')
const { head } = require('../support/client')
const { seeded } = require('../support/random')

const named = (name) => (req) => ({ name, params: req.params })

test('a fixed segment beats a parameter, which beats a wildcard, in any order of adding', async (t) => {
  const patterns = ['/a/*', '/a/:id', '/a/new', '/a/:id/edit', '/*']
  for (const order of [patterns, patterns.toReversed()]) {
    const { ask } = await serveApp(t, (app) => order.map((pattern) => app.get(pattern, named(pattern))))
    assert.deepEqual((await ask('GET /a/new')).json(), { name: '/a/new', params: {} })
    assert.deepEqual((await ask('GET /a/7')).json(), { name: '/a/:id', params: { id: '7' } })
    assert.deepEqual((await ask('GET /a/new/edit')).json(), { name: '/a/:id/edit', params: { id: 'new' } })
    assert.deepEqual((await ask('GET /a/7/8')).json(), { name: '/a/*', params: { '*': '7/8' } })
    assert.deepEqual((await ask('GET /a/')).json(), { name: '/a/*', params: { '*': '' } })
    assert.deepEqual((await ask('GET /b')).json(), { name: '/*', params: { '*': 'b' } })
  }
})

test('generated tables match as a plain search through them does', async (t) => {
  const random = seeded(11)
  const rank = (segment) => (segment === '*' ? 2 : Number(segment.startsWith(':')))
  const match = (pattern, path) => {
    const params = {}
    for (const [index, segment] of pattern.entries()) {
      if (segment === '*') return index < path.length ? { ...params, '*': path.slice(index).join('/') } : null
      if (rank(segment) === 0 ? segment !== path[index] : !path[index]) return null
      if (rank(segment) === 1) params[segment.slice(1)] = path[index]
    }
    return pattern.length === path.length ? params : null
  }
  let matched = 0
  for (let round = 0; round < 8; round++) {
    const shapes = new Map()
    for (let count = 0; count < 14; count++) {
      const pattern = Array.from({ length: 1 + random.below(3) }, (_, at) => random.pick(['a', 'ab', 'c.d', `:p${at}`]))
      if (random.below(4) === 0) pattern[pattern.length - 1] = '*'
      shapes.set(`/${pattern.join('/')}`, pattern)
    }
    const { ask } = await serveApp(t, (app) => [...shapes.keys()].map((name) => app.get(name, named(name))))
    const bestFirst = [...shapes].sort(([, a], [, b]) => a.map(rank).join('').localeCompare(b.map(rank).join('')))
    for (let count = 0; count < 30; count++) {
      const path = Array.from({ length: 1 + random.below(4) }, () => random.pick(['a', 'ab', 'c.d', 'x', '']))
      const [name, pattern] = bestFirst.find(([, pattern]) => match(pattern, path)) ?? []
      const expected = name ? { name, params: match(pattern, path) } : { error: 'Not Found' }
      assert.deepEqual((await ask(`GET /${path.join('/')}`)).json(), expected, `/${path.join('/')}`)
      if (name) matched++
    }
  }
  assert.ok(matched > 60)
})

test('parameters are decoded once, and a bad escape is 400', async (t) => {
  const { ask } = await serveApp(t, (app) => app.get('/:word', (req) => req.params.word).get('/café/x', () => 'fixed'))
  assert.equal((await ask('GET /a%2Fb+%2541%E2%82%AC')).text, 'a/b+%41€')
  assert.equal((await ask('GET /caf%C3%A9/x')).text, 'fixed')
  for (const word of ['%', '%zz', '%ff']) assert.equal((await ask(`GET /${word}`)).status, 400)
})

test('HEAD falls back to GET, and a wrong method is 405 with Allow', async (t) => {
  const { ask } = await serveApp(t, (app) => app.get('/a', () => 'four').post('/a', () => ''))
  const reply = await ask('HEAD /a')
  assert.deepEqual([reply.status, reply.headers['content-length'], reply.text], [200, '4', ''])
  const refused = await ask('DELETE /a')
  assert.deepEqual([refused.status, refused.headers.allow], [405, 'GET, HEAD, POST'])
})

test('each method has its route, and all() takes the rest', async (t) => {
  const methods = ['get', 'post', 'put', 'patch', 'delete', 'options', 'head']
  const { ask } = await serveApp(t, (app) => {
    for (const name of [...methods, 'all'])
      app[name]('/', (req, res) => res.header('by', `${name} ${req.method}`).end())
  })
  for (const name of methods) assert.equal((await ask(`${name} /`)).headers.by, `${name} ${name.toUpperCase()}`)
  assert.equal((await ask('PROPFIND /')).headers.by, 'all PROPFIND')
})

test('a bad or duplicate pattern throws when it is added', () => {
  const app = new App().get('/a/:id', () => '')
  const many = Array.from({ length: 26 }, (_, index) => `/:p${index}`).join('')
  for (const pattern of ['a', '/*/a', '/:', '/:a/:a', '/:a-:b', many]) {
    assert.throws(() => app.get(pattern, () => ''), { code: 'UNODE_INVALID_ROUTE' }, pattern)
  }
  assert.throws(() => app.get('/a/:other', () => ''), { code: 'UNODE_DUPLICATE_ROUTE' })
  assert.throws(() => app.group('/a', new Router().get('/:x', named(''))), { code: 'UNODE_DUPLICATE_ROUTE' })
  assert.throws(() => app.get('/b'), { code: 'UNODE_INVALID_ARGUMENT' })
  assert.throws(() => app.use('/b', new Router()), /group\(prefix, router\)/)
})

test('groups nest, bring their parameters, and take routes after listen', async (t) => {
  const posts = new Router().get('', named('list')).get('/:post', named('one'))
  const { app, ask } = await serveApp(t, (app) => app.group('/users/:user', new Router().group('/posts', posts)))
  assert.deepEqual((await ask('GET /users/1/posts')).json(), { name: 'list', params: { user: '1' } })
  assert.deepEqual((await ask('GET /users/1/posts/2')).json(), { name: 'one', params: { user: '1', post: '2' } })
  posts.delete('/:post', async () => 'gone')
  app.get('/late', () => 'late')
  assert.equal((await ask('DELETE /users/1/posts/2')).text, 'gone')
  assert.equal((await ask('GET /late')).text, 'late')
})

test("a group's / also serves its bare prefix", async (t) => {
  const { ask } = await serveApp(t, (app) => app.group('/api', new Router().get('/', named('root'))))
  assert.deepEqual([(await ask('GET /api')).status, (await ask('GET /api/')).status], [200, 200])
})

test('an absolute target is matched by its path', async (t) => {
  const { connect } = await serveApp(t, (app) => app.get('/a/:b', (req) => `${req.params.b} ${req.getQuery()}`))
  await (await connect()).send(head('GET http://localhost/a/one?two')).received('one two')
})
