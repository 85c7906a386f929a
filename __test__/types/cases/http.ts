import type * as node from 'node:http'
import http, { IncomingMessage, STATUS_CODES, Server, createServer } from 'unode-rs/http'
import { exactly } from './exactly.cjs'

const server = createServer({ keepAliveTimeout: 1000, engine: { threads: 2 } }, (req, res) => {
  exactly<node.IncomingMessage>()(req)
  res.writeHead(200, STATUS_CODES[200]).end(req.url)
  // @ts-expect-error misspelt
  res.writeHaed(200)
})

// Libraries that ask for Node's server take ours.
server satisfies node.Server
new Server().on('upgrade', (_req, socket) => socket.end())
http.createServer((_req, res) => res.end()).listen(3000)

class Traced extends IncomingMessage {
  trace = 0
}
createServer({ IncomingMessage: Traced }, (req) => exactly<number>()(req.trace))

// @ts-expect-error misspelt
createServer({ engine: { thread: 2 } })
// @ts-expect-error the engine's options go under `engine`
createServer({ threads: 2 })
