'use strict'

const { port, host, greeting, invoice, download } = require('./work')

async function upload(request) {
  let length = 0
  for await (const piece of request.body) length += piece.length
  return new Response(String(length))
}

Bun.serve({
  port,
  hostname: host,
  routes: {
    '/': () => new Response(greeting()),
    '/shops/:shop/orders/:order': ({ params, url }) =>
      Response.json({ ...params, view: new URL(url).searchParams.get('view') }),
    '/echo': { POST: async (request) => Response.json(await request.json()) },
    '/invoice': ({ headers }) => Response.json(invoice(headers.get('x-customer'))),
    '/download': () => new Response(download()),
    '/static/*': ({ url }) => new Response(Bun.file(process.env.FILES + new URL(url).pathname)),
    '/upload': { POST: upload },
  },
})
