import type { Server } from 'node:http'
import type * as original from 'express'
import express, { type ErrorRequestHandler, type Request, Router, json } from 'unode-rs/express'
import { exactly } from './exactly.cjs'

const app = express({ engine: { threads: 2 }, uwsOptions: { key_file_name: 'key.pem', cert_file_name: 'cert.pem' } })

// Whatever is written for Express takes it.
app satisfies original.Express
app.listen(3000) satisfies Server
const foreign: original.RequestHandler = (_req, _res, next) => next()
const onError: ErrorRequestHandler = (_error, _req, res, _next) => void res.sendStatus(500)
app.use(json(), express.urlencoded({ extended: false }), express.static('public'), foreign, Router())
app.use(onError)

app.get('/users/:user', (req, res) => {
  exactly<string>()(req.params.user)
  // @ts-expect-error the path has no such parameter
  req.params.id
  // @ts-expect-error misspelt
  res.jsno({})
})
app.post('/notes', (req: Request<object, unknown, { text: string }>) => exactly<string>()(req.body.text))

// @ts-expect-error misspelt
express({ engine: { thread: 2 } })
// @ts-expect-error misspelt
express.statik('public')
