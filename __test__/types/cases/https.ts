import type * as node from 'node:https'
import { createServer } from 'unode-rs/https'
import 'unode-rs/register'
import { exactly } from './exactly.cjs'

const server = createServer({ key: 'PEM', cert: 'PEM', engine: { http3: true } }, (req, res) => {
  exactly<string | undefined>()(req.url)
  res.end()
})
server satisfies node.Server
exactly<number>()(server.stats().connections)
exactly<boolean>()(server.isPrimary)
server.setSecureContext({ keyFile: 'key.pem', certFile: 'cert.pem' })

// @ts-expect-error misspelt
createServer({ kye: 'PEM' })
// @ts-expect-error no such version
createServer({ engine: { tls: { minVersion: 'TLSv1' } } })
