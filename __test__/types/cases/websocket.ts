import { App, SHARED_COMPRESSOR } from 'unode-rs'
import express from 'unode-rs/express'
import { serve } from 'unode-rs/fetch'
import { exactly } from './exactly.cjs'

interface Member {
  name: string
}

new App<Member>().websocket('/rooms/:room', {
  compression: SHARED_COMPRESSOR,
  upgrade: (_res, req) => exactly<{ room: string }>()(req.params),
  open: (ws) => exactly<Member>()(ws.getUserData()),
  message: (ws, message, isBinary) => ws.publish('room', message, isBinary),
  // @ts-expect-error misspelt
  close: (ws) => ws.unsubscirbe('room'),
})

serve({ fetch: () => new Response() }).websocket<Member>('/', { open: (ws) => exactly<Member>()(ws.getUserData()) })
express().websocket('/', { message: (_ws, message) => exactly<ArrayBuffer>()(message) })
exactly<boolean>()(express().uwsApp.publish('room', 'text'))

// @ts-expect-error misspelt
new App().websocket('/', { mesage() {} })
// @ts-expect-error an object is no message
new App().publish('room', { text: 'hello' })
