'use strict'

const { compare, compareAtRate } = require('../harness/compare')
const { onNode, ours } = require('../harness/contenders')

const RATE = 2000
const order = { customer: 'c-1042', articles: [17, 4, 230], express: true, remark: 'Leave it at the back door' }

const plan = {
  servers: [
    ours('unode-rs', 'validated.js', { FRAMEWORK: 'unode' }),
    onNode('Fastify', 'validated.js', { FRAMEWORK: 'fastify' }),
    onNode('Hono', 'validated.js', { FRAMEWORK: 'hono' }),
  ].map((server) => ({ ...server, warmUps: 2 })),
  request: {
    path: '/orders',
    method: 'POST',
    headers: { Authorization: 'Bearer t-2718', 'Content-Type': 'application/json' },
    body: JSON.stringify(order),
  },
  answer: { body: { user: 'clerk', customer: order.customer, count: order.articles.length } },
}

module.exports = {
  title: 'A validated POST',
  about:
    'A JSON body that a schema checks, behind async middleware that looks a token up. unode-rs and Hono, on @hono/node-server, run zod. Fastify compiles its own validator and serialiser from the same schemas.',
  position: 3,
  run: async () => [
    await compareAtRate({
      title: `A validated POST at ${RATE.toLocaleString('en-US')} requests a second`,
      rate: RATE,
      ...plan,
    }),
    await compare({ title: 'A validated POST, saturated', ...plan }),
  ],
}
