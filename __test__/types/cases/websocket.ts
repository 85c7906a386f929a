import {
  App,
  DEDICATED_DECOMPRESSOR,
  type Middleware,
  Router,
  SHARED_COMPRESSOR,
  type WebSocketBehavior,
} from 'unode-rs'
import express from 'unode-rs/express'
import { serve } from 'unode-rs/fetch'
import { exactly } from './exactly.cjs'

const app = new App<{ user: string }>()

// The user data is the App's locals, and middleware and `upgrade` know the path's parameters.
const passOn: Middleware = (_req, _res, next) => next()
app.websocket('/rooms/:room', (req) => exactly<{ room: string }>()(req.params), {
  compression: SHARED_COMPRESSOR | DEDICATED_DECOMPRESSOR,
  upgrade: (res, req) => res.status(403).send(exactly<string>()(req.params.room)),
  open: (ws) => exactly<string>()(ws.getUserData().user),
  message: (ws, message, isBinary) => exactly<0 | 1 | 2>()(ws.send(message, isBinary)),
  close: (_ws, _code, reason) => exactly<ArrayBuffer>()(reason),
})
new Router().websocket<{ id: number }>('/', passOn, { open: (ws) => exactly<number>()(ws.getUserData().id) })
// @ts-expect-error the behaviour is missing
app.websocket('/')
// @ts-expect-error an object is no message
app.publish('news', { text: '' })

// One behaviour fits every entry point.
const shared: WebSocketBehavior<{ id: number }> = {
  upgrade: (res, req, context) => res.upgrade({ id: 1 }, req.getHeader('sec-websocket-key'), '', '', context),
}
app.websocket('/shared', shared)
const server = serve({ fetch: () => new Response() }).websocket('/', shared)
exactly<boolean>()(server.publish('news', new Uint8Array(1), true))
exactly<number>()(express().websocket('/', shared).uwsApp.ws('/*', shared).numSubscribers('news'))
