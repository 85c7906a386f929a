import { App, type MonitorAddress, type Request, middleware, rateLimit } from 'unode-rs'
import { serve } from 'unode-rs/fetch'
import { createServer } from 'unode-rs/http'
import { redisBroker } from 'unode-rs/redis'
import { exactly } from './exactly.cjs'

const engine = { broker: redisBroker({ url: 'redis://127.0.0.1' }), monitor: { port: 0 }, proxyProtocol: ['loopback'] }
const terms = { limit: 100, window: 60_000 }

const app = new App(engine)
  .use(rateLimit(terms), rateLimit({ ...terms, key: (req) => req.getHeader('x-key') }))
  .use(middleware(() => ({ user: 7 })))
  .use(rateLimit({ ...terms, key: (req: Request<unknown, { user: number }>) => req.locals.user }))
  .get('/:id', rateLimit(terms), (req) => exactly<string>()(req.params.id))
  .get('/', (_req, res) => void res.sse().subscribe('news').unsubscribe('news'))
  .collectMetrics(async () => 'up 1')
exactly<MonitorAddress | null>()(app.monitorAddress())
createServer({ engine }).collectMetrics(() => '')
serve({ fetch: () => new Response(), ...engine }).monitorAddress()

// @ts-expect-error a broker comes from redisBroker()
new App({ broker: { url: 'redis://127.0.0.1' } })
// @ts-expect-error it needs a window
rateLimit({ limit: 1 })
