'use strict'
// A notes service with a page of its own and an API page. PORT, HOST, PASSWORD and ALLOWED_ORIGIN configure it.

const { createApp } = require('./app')

const { PORT = 3000, HOST = '127.0.0.1', PASSWORD = 'unode', ALLOWED_ORIGIN = 'http://localhost:5173' } = process.env

createApp({ password: PASSWORD, allowedOrigin: ALLOWED_ORIGIN }).listen({ port: PORT, host: HOST }, ({ url }) => {
  console.log(`Listening on ${url}`)
  console.log(`The API is described at ${url}/docs/`)
  if (!process.env.PASSWORD) console.log(`The password is "${PASSWORD}"`)
})
