'use strict'
// A JSON POST that is checked by a schema, behind middleware that looks a token up. FRAMEWORK names who serves it.
// Each is written its own way: Fastify compiles JSON Schema for the body and the reply, and the others run zod.

const { peer } = require('../harness/peer')
const { port, host } = require('./work')

const { z } = peer('zod')

const Order = z.object({
  customer: z.string().min(1).max(40),
  articles: z.array(z.number().int().positive()).min(1).max(100),
  express: z.boolean(),
  remark: z.string().max(200).optional(),
})
const Receipt = z.object({ user: z.string(), customer: z.string(), count: z.number() })

const users = new Map([['Bearer t-2718', { name: 'clerk' }]])
const findUser = async (authorization) => users.get(authorization)
const receipt = (user, { customer, articles }) => ({ user: user.name, customer, count: articles.length })

function unode() {
  const { App, HttpError, middleware } = require('unode-rs')
  const auth = middleware(async (req) => {
    const user = await findUser(req.getHeader('authorization'))
    return user ? { user } : new HttpError(401)
  })
  new App()
    .use(auth)
    .post('/orders', { body: Order, responses: { 200: Receipt } }, (req) => receipt(req.locals.user, req.valid.body))
    .listen({ port, host })
}

function fastify() {
  const [body, reply] = [Order, Receipt].map((schema) => z.toJSONSchema(schema, { target: 'draft-7' }))
  peer('fastify')()
    .decorateRequest('user', null)
    .addHook('onRequest', async (request, reply) => {
      request.user = await findUser(request.headers.authorization)
      if (!request.user) return reply.code(401).send()
    })
    .post('/orders', { schema: { body, response: { 200: reply } } }, (request) => receipt(request.user, request.body))
    .listen({ port, host })
}

function hono() {
  const checked = peer('hono/validator').validator('json', (value, c) => {
    const { data, error } = Order.safeParse(value)
    return data ?? c.json(error.issues, 400)
  })
  const app = new (peer('hono').Hono)()
    .use(async (c, next) => {
      const user = await findUser(c.req.header('authorization'))
      if (!user) return c.body(null, 401)
      c.set('user', user)
      await next()
    })
    .post('/orders', checked, (c) => c.json(receipt(c.get('user'), c.req.valid('json'))))
  peer('@hono/node-server').serve({ fetch: app.fetch, port, hostname: host })
}

const frameworks = { unode, fastify, hono }
frameworks[process.env.FRAMEWORK]()
