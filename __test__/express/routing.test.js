'use strict'

const assert = require('node:assert/strict')
const diagnostics = require('node:diagnostics_channel')
const { describe, test } = require('node:test')
const { VERSIONS, build, serve, sideBySide } = require('../support/express')

const say = (text) => (_req, res) => res.send(text)
const routerOf = (app) => app._router ?? app.router

/** Counts the layers that are asked whether they match, without giving them a `match` of their own. */
function countMatches(stack) {
  const counter = { count: 0 }
  for (const layer of stack) {
    const [holder, key] = layer.regexp ? [layer.regexp, 'exec'] : [layer.matchers, 0]
    const original = holder[key]
    holder[key] = function (path) {
      counter.count++
      return original.call(this, path)
    }
  }
  return counter
}

for (const version of VERSIONS) {
  const { stock, ours, major } = version

  describe(`routing on ${version.name}`, () => {
    for (const [origin, { Router }] of Object.entries({ 'our own': ours, "Express's": stock })) {
      test(`one layer in 600 is tried, inside ${origin} nested routers`, async (t) => {
        const inner = Router()
        for (let index = 0; index < 300; index++) {
          inner.get(`/item${index}`, say(`item ${index}`)).get(`/:shop/page${index}`, say(`page ${index}`))
        }
        const matches = countMatches(inner.stack)
        const { ask } = await serve(t, ours().use('/a', Router().use('/b', inner)))
        assert.equal((await ask('GET /a/b/ITEM299/')).text, 'item 299')
        assert.equal((await ask('GET /a/b/north/page298')).text, 'page 298')
        assert.equal(matches.count, 2)
      })
    }

    test('routes that are added, replaced, moved or removed after the first request count', async (t) => {
      const app = build(ours, (app) => app.get('/a', say('a')).get('/b', say('b')))
      const { ask } = await serve(t, app)
      const router = routerOf(app)
      const answers = () => Promise.all(['a', 'b', 'c'].map(async (name) => (await ask(`GET /${name}`)).status))
      assert.deepEqual(await answers(), [200, 200, 404])
      app.get('/c', say('c'))
      assert.deepEqual(await answers(), [200, 200, 200])
      router.stack[router.stack.length - 3] = stock.Router().get('/c', say('earlier')).stack[0]
      assert.equal((await ask('GET /c')).text, 'earlier')
      assert.deepEqual(await answers(), [404, 200, 200])
      router.stack = router.stack.filter((layer) => layer.route?.path !== '/b')
      assert.deepEqual(await answers(), [404, 404, 200])
    })

    test('a request does not read the layers that it skips, until the stack is edited', async (t) => {
      const app = build(ours, (app) => app.get('/a', say('a')).get('/b', say('b')))
      const { ask } = await serve(t, app)
      const { stack } = routerOf(app)
      const [first, position] = [stack.at(-2), stack.length - 2]
      let reads = 0
      Object.defineProperty(stack, position, { get: () => ++reads && first, configurable: true })
      await ask('GET /b')
      const before = reads
      assert.equal((await ask('GET /b')).text, 'b')
      assert.equal(reads, before)
      Object.defineProperty(stack, position, { value: stock.Router().get('/b', say('earlier')).stack[0] })
      assert.equal((await ask('GET /b')).text, 'earlier')
    })

    test('a route that middleware adds serves the very request that added it', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        app.use((req, _res, next) => {
          app.get(req.path, say('just made'))
          next()
        })
      })
      assert.equal((await ask('GET /new')).text, 'just made')
    })

    test('a layer with a `match` of its own is always asked', async (t) => {
      const ask = await sideBySide(t, version, (app) => {
        const layer = routerOf(app.get('/real', say('reached'))).stack.at(-1)
        const { match } = layer
        layer.match = () => match.call(layer, '/real')
      })
      assert.equal((await ask('GET /other')).text, 'reached')
    })

    test('a handler that is wrapped after the first request runs wrapped', async (t) => {
      const app = ours().get('/', say('inner'))
      const { ask } = await serve(t, app)
      await ask('GET /')
      const layer = routerOf(app).stack.at(-1)
      const { handle } = layer
      layer.handle = (req, res, next) => handle(req, res.set('X-Wrapped', 'yes'), next)
      assert.equal((await ask('GET /')).headers['x-wrapped'], 'yes')
    })

    test("a wrapper round Express's own `handle` sees every router", async (t) => {
      const handle = t.mock.method(major === 4 ? stock.Router : stock.Router.prototype, 'handle')
      const { ask } = await serve(t, ours().use('/a', ours.Router().get('/', say('a'))))
      assert.equal((await ask('GET /a')).text, 'a')
      assert.equal(handle.mock.callCount(), 2)
    })

    test('ten thousand synchronous layers do not overflow the call stack', async (t) => {
      const app = ours()
      for (let count = 0; count < 10_000; count++) app.use((_req, _res, next) => next())
      const { ask } = await serve(t, app.get('/', say('through')))
      assert.equal((await ask('GET /')).text, 'through')
    })

    test('numbered parameters continue across merged routers', async (t) => {
      const ask = await sideBySide(t, version, (app, express) => {
        const inner = express.Router({ mergeParams: true }).get(/^\/(\w)\/(\w)$/, (req, res) => res.json(req.params))
        app.use(/^\/(\d)/, inner)
      })
      assert.deepEqual((await ask('GET /1/a/b')).json(), { 0: '1', 1: 'a', 2: 'b' })
    })

    test('`catch async errors` sends rejections to the error handlers, wherever they arise', async (t) => {
      const reject = (message) => async () => {
        throw new Error(message)
      }
      const app = ours().set('catch async errors', true)
      app.use('/middleware', reject('middleware'))
      app.get('/route', (_req, _res, next) => next(), reject('route'))
      app.options('/options', reject('options'))
      app.param('id', reject('param')).get('/param/:id', say('unreached'))
      app.use('/stock', stock.Router().get('/', reject('stock')))
      app.use('/sub', ours().get('/', reject('sub')))
      app.get('/handler', reject('first'), async (_error, _req, _res, _next) => Promise.reject(new Error('handler')))
      app.get('/empty', () => Promise.reject())
      app.use((error, _req, res, _next) => res.status(500).send(error.message))
      const { ask } = await serve(t, app)
      for (const name of ['middleware', 'route', 'stock', 'sub', 'handler']) {
        assert.equal((await ask(`GET /${name}`)).text, name)
      }
      assert.equal((await ask('GET /param/1')).text, 'param')
      assert.equal((await ask('OPTIONS /options')).text, 'options')
      assert.equal((await ask('GET /empty')).text, 'Rejected promise')
    })

    if (major === 4) {
      test('an app without `catch async errors` leaves a rejection to its owner', async (t) => {
        ours().set('catch async errors', true)
        const then = t.mock.fn()
        const app = ours().get('/', (_req, res) => res.end() && { then })
        await (await serve(t, app)).ask('GET /')
        assert.equal(then.mock.callCount(), 0)
      })
    } else {
      test("the router's tracing channel gets each handler with its route", async (t) => {
        const routes = []
        const onStart = ({ route }) => routes.push(route)
        diagnostics.subscribe('tracing:express.router.request:start', onStart)
        t.after(() => diagnostics.unsubscribe('tracing:express.router.request:start', onStart))
        await (await serve(t, ours().get('/user/:id', say('user')))).ask('GET /user/1')
        assert.deepEqual(routes, ['/user/:id'])
      })

      test('Router can be extended as a class', () => {
        class Api extends ours.Router {}
        const api = new Api()
        assert.ok(api instanceof Api && api instanceof ours.Router && api instanceof stock.Router)
      })
    }
  })
}
