'use strict'

const { App } = require('unode-rs')

new App()
  .get('/', () => 'Hello World!')
  .get('/hello/:name', (req) => ({ hello: req.params.name }))
  .listen(Number(process.env.PORT ?? 3000), ({ url }) => console.log(`Listening on ${url}`))
