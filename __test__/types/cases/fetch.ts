import { Hono } from 'hono'
import { type FetchEnv, Server, conninfo, serve, serveStatic } from 'unode-rs/fetch'
import { exactly } from './exactly.cjs'

const hono = new Hono<{ Bindings: FetchEnv }>()
hono.use('/static/*', serveStatic('public', { normalize: '/static', encodings: ['br', 'gzip'] }))
hono.get('/', (context) => context.json({ from: conninfo(context).address, to: context.env.server.port }))

const server = serve({ fetch: hono.fetch, port: 3000, threads: 2 }, (info) => exactly<number>()(info.port))
exactly<Server>()(server)
exactly<Promise<void>>()(server.close())
serve(hono)
new Server({ fetch: async (request) => new Response(await request.text()), listen: false, signals: ['SIGTERM'] })
serve({ fetch: (request) => new Response(String(exactly<string>()(request.url))) })

// @ts-expect-error there is no handler
serve({ port: 3000 })
// @ts-expect-error a handler gives a Response
serve({ fetch: () => 'text' })
// @ts-expect-error misspelt
serve({ fetch: hono.fetch, prot: 3000 })
// @ts-expect-error misspelt
server.clsoe()
// @ts-expect-error no such encoding
serveStatic('public', { encodings: ['lzma'] })
