import { App, type Handler, HttpError, type Locals, type Middleware, Router, accessLog, cors } from 'unode-rs'
import { exactly } from './exactly.cjs'

const app = new App({ threads: 'auto', bodyLimit: 1024, trustProxy: ['10.0.0.0/8'], logger: console })

// Parameters come from the path.
app.get('/users/:user/posts/:post', (req) => exactly<{ user: string; post: string }>()(req.params))
app.get('/files/*', (req) => exactly<string>()(req.params['*']))
app.get(String('/:unknown'), (req) => exactly<Record<string, string>>()(req.params))
new Router<Locals, '/shops/:shop'>().get('/:item', (req) => exactly<{ shop: string; item: string }>()(req.params))
// @ts-expect-error the path has no such parameter
app.get('/users/:user', (req) => req.params.id)
// @ts-expect-error the path has no parameters
app.get('/', (req) => req.params.id)

// Middleware that knows nothing of a route fits it, and leaves its parameters known.
const passOn: Middleware = (_req, _res, next) => next()
app.use(cors({ origin: [/\.example$/] }), accessLog(), passOn)
app.post('/notes/:note', passOn, cors(), (req) => exactly<{ note: string }>()(req.params))
const showUser: Handler<{ user: string }> = (req) => req.params.user
app.get('/people/:user', showUser)
// @ts-expect-error the handler needs a parameter that the path lacks
app.get('/people', showUser)

// Locals are unknown until they are declared.
app.get('/loose', (req) => exactly<unknown>()(req.locals.user))
interface Session {
  user: { id: number }
}
new App<Session>()
  .use(cors(), (req, _res, next) => {
    req.locals.user = { id: 1 }
    // @ts-expect-error the wrong type
    req.locals.user = 'anyone'
    next()
  })
  .get('/me', (req) => exactly<number>()(req.locals.user.id))
  // @ts-expect-error misspelt
  .get('/you', (req) => req.locals.usr)
  .group(
    '/api',
    new Router<Session>().get('/me', (req) => exactly<Session>()(req.locals)),
  )
  .onError((error, req, res) => res.status(error instanceof HttpError ? error.status : 500).json(req.locals.user))

app.post('/body', async (req, res) => {
  exactly<Promise<unknown>>()(req.body())
  exactly<{ name: string }>()(await req.body<{ name: string }>())
  exactly<string>()(req.getHeader('accept'))
  exactly<string | undefined>()(req.getCookie('session'))
  for await (const part of req.parts({ maxParts: 2 })) exactly<string | undefined>()(part.filename)
  res.status(201).header('Location', '/').setCookie('session', 'value', { sameSite: 'strict' }).json(null)
  // @ts-expect-error misspelt
  req.getHeadr('accept')
  // @ts-expect-error misspelt
  res.jsno({})
  // @ts-expect-error a status is a number
  res.status('201')
  // @ts-expect-error no such policy
  res.setCookie('session', 'value', { sameSite: 'loose' })
  // @ts-expect-error read-only
  req.method = 'GET'
})

app.listen({ port: 0, host: '127.0.0.1' }).then(({ port }) => exactly<number>()(port))
exactly<Promise<void>>()(app.close({ timeout: 0 }))
exactly<{ field: string } | undefined>()(new HttpError(400, 'Bad', { field: 'name' }).details)

// @ts-expect-error misspelt
new App({ thread: 2 })
// @ts-expect-error a size is a number
new App({ bodyLimit: '1mb' })
// @ts-expect-error no such lifetime
new App({ requestLifetime: 'forever' })
// @ts-expect-error a route needs a handler
app.get('/')
// @ts-expect-error an App is no Router
app.group('/inner', new App())
