'use strict'
// Elysia on Bun, its own runtime.

const { peer } = require('../harness/peer')
const { port, host, greeting } = require('./work')

;new (peer('elysia').Elysia)().get('/', () => greeting()).listen({ port, hostname: host })
