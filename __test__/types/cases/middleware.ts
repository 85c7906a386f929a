import {
  App,
  type Handler,
  HttpError,
  type Locals,
  type Middleware,
  type Request,
  type Response,
  Router,
  type WebSocket,
  cors,
  middleware,
  requestId,
  secureHeaders,
} from 'unode-rs'
import { exactly } from './exactly.cjs'

interface User {
  name: string
}
const auth = middleware(async (req) => ({ user: { name: req.getHeader('authorization') } as User }))
const member = middleware((req: Request<{ tenant: string }, { user: User }>) => ({ role: req.params.tenant.length }))

// Locals are added on an App, a group or one route, and reach what comes later.
new App()
  .use(requestId(), secureHeaders(), auth, (req, _res, next) => next(exactly<User>()(req.locals.user)))
  .use(middleware((req) => ({ initial: req.locals.user.name.length })))
  .get('/', (req) => exactly<string>()(req.locals.requestId))
  .get('/', (req) => exactly<number>()(req.locals.initial))
  .get('/:tenant', member, (req) => exactly<number>()(req.locals.role))
  .get('/:tenant', (req) => exactly<unknown>()(req.locals.role))
  .listen(0)
new Router().use(auth).get('/:id', (req) => exactly<User>()(req.locals.user))
new App().get('/:tenant', cors(), auth, member, (req) => exactly<number>()(req.locals.role))
new App().get(
  '/:id',
  middleware((req) => ({ id: Number(req.params.id) })),
  (req) => exactly<number>()(req.locals.id),
)
new App<{ db: string }>().use(auth).get('/', (req) => exactly<string>()(req.locals.db + req.locals.user.name))
new App().use('/admin', auth).get('/', (req) => exactly<unknown>()(req.locals.user))

// A refusal adds nothing, and a branch that returns nothing makes the locals optional.
const strict = middleware((req, res) =>
  req.secure ? { level: 1 } : req.ip ? res.status(403).end() : new HttpError(401),
)
const optional = middleware((req) => (req.secure ? { level: 1 } : undefined))
const silent = middleware(() => {})
new App().get('/', strict, silent, (req) => exactly<number>()(req.locals.level))
new App().get('/', optional, (req) => exactly<number | undefined>()(req.locals.level))
// @ts-expect-error false would be taken for a refusal
middleware((req) => req.secure)

// Middleware is refused where its needs are not met.
// @ts-expect-error nobody supplies the user
new App().get('/:tenant', member, () => {})
// @ts-expect-error nor does plain middleware before it
new App().get('/:tenant', cors(), member, () => {})
// @ts-expect-error the path has no tenant
new App().use(auth).get('/', member, () => {})
// @ts-expect-error the prefix has no tenant
new Router().use(auth, member)

// So is a router.
const tenants = new Router<{ user: User }, '/:tenant'>()
  .use(member, (req, _res, next) => next(exactly<string>()(req.params.tenant)))
  .get('/', (req) => exactly<number>()(req.locals.role))
  .notFound((req) => req.params.tenant satisfies string)
new App().use(auth).group('/t/:tenant', tenants)
new App().use(auth).group(String('/t'), tenants)
new App<{ user: User }>().group('/:tenant', new Router<{ user: User }, '/:tenant'>().group('/inner', tenants))
new App().group('/', new Router<{ user: User }>().use(auth))
new App().group('/', new Router<{ user?: User }>())
new App<{ db: string }>().group('/', new Router().use(auth))
// @ts-expect-error nobody supplies the user
new App().group('/t/:tenant', tenants)
// @ts-expect-error the user has another type
new App<{ user: string }>().group('/t/:tenant', tenants)
// @ts-expect-error the prefix has no tenant
new App().use(auth).group('/t/:shop', tenants)

// Plain middleware may set any local, and so a router that has some is believed.
const setUser: Middleware<{ user: User }> = (_req, _res, next) => next()
new App().group(
  '/',
  new Router<{ user: User }>().use(setUser).get('/', (req) => req.locals.user.name),
)
new App().group(
  '/',
  new Router<{ user: User }>().use((_req, _res, next) => next()),
)
// @ts-expect-error what middleware() adds is known
new App().group('/', new Router<{ user: User }>().use(silent))

// A function may take either an App or a Router.
export const addRoutes = (routes: App | Router) => {
  routes.use(cors())
  routes.group('/inner', new Router())
  routes.get('/:id', cors(), (req) => exactly<{ id: string }>()(req.params)).post('/', () => {})
  routes.websocket<User>('/', { open: (ws) => exactly<User>()(ws.getUserData()) })
}

// Lists of middleware may be spread, or given as they are.
const shared: Middleware[] = [cors(), secureHeaders()]
const whole: Handler[] = [cors(), () => 'done']
new App()
  .use(...shared)
  .use(shared)
  .use('/admin', ...shared)
  .get('/:id', ...shared, (req) => exactly<{ id: string }>()(req.params))
  .get('/:id', shared, (req) => exactly<{ id: string }>()(req.params))
  .get('/', ...whole)
  .use(...([requestId(), auth] as const))
  .get('/', (req) => exactly<User>()(req.locals.user))

// Middleware that adds nothing keeps the class, and an App with more locals is still an App.
class Service extends App {
  own = true
}
exactly<boolean>()(new Service().use(cors()).own)
new App().use(auth) satisfies App
new Router().use(auth) satisfies Router

// A WebSocket has both its data and its parameters.
new App()
  .websocket('/:room', {
    upgrade(res, req) {
      exactly<{ room: string }>()(req.params)
      res.upgrade({ name: req.params.room })
      // @ts-expect-error not the data that the handlers expect
      res.upgrade({ nme: 'ada' })
    },
    open: (ws: WebSocket<User>) => ws.getUserData().name,
  })
  .websocket<User>('/:room', {
    // @ts-expect-error not the data that was named
    upgrade: (res, req) => res.upgrade({ name: req.params.room.length }),
  })
  .websocket<User, '/:room'>('/:room', { upgrade: (_res, req) => exactly<{ room: string }>()(req.params) })
  .websocket('/', { upgrade: (res) => res.upgrade('anything') })
  .websocket('/', auth, { open: (ws) => exactly<User>()(ws.getUserData().user) })
  .websocket('/', cors(), {
    open: (ws: WebSocket<User>) => ws.getUserData().name,
    close: (ws) => exactly<User>()(ws.getUserData()),
  })
new Router<Locals, '/:tenant'>().websocket<User>('/:room', {
  upgrade: (res, req) => res.upgrade({ name: req.params.tenant + req.params.room }),
})

// Data that is named must be given, unless it may be empty. The locals' type demands none.
const accept = (res: Response) => res.upgrade()
new App()
  // @ts-expect-error the handlers expect a user
  .websocket<User>('/', { upgrade: (res) => res.upgrade() })
  // @ts-expect-error also where a handler names it
  .websocket('/', { upgrade: (res) => res.upgrade(undefined, 'key'), open: (ws: WebSocket<User>) => ws })
  .websocket<Partial<User>>('/', { upgrade: (res) => res.upgrade() })
  // @ts-expect-error data that may be empty is still checked
  .websocket<Partial<User>>('/', { upgrade: (res) => res.upgrade({ name: 1 }) })
  .websocket<User>('/', { upgrade: accept })
  .websocket<User>('/', { upgrade: (res) => accept(res) })
  .websocket('/', { upgrade: (res) => res.upgrade() })
new App<{ user: User }>()
  .websocket('/', { upgrade: (res) => res.upgrade() })
  .websocket('/:room', cors(), { upgrade: (res, req) => res.upgrade({ room: req.params.room }) })
export function serveData<Data>(data: Data, use: (data: Data) => void) {
  new App().websocket<Data>('/', { upgrade: (res) => res.upgrade(data), open: (ws) => use(ws.getUserData()) })
}
