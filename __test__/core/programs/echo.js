'use strict'
// Sends each body back, and tells how many io_uring instances listening has opened.

const fs = require('node:fs')
const { App } = require('unode-rs')
const { tell } = require('../../support/program')

function rings() {
  if (process.platform !== 'linux') return 0
  const links = fs.readdirSync('/proc/self/fd').map((name) => `/proc/self/fd/${name}`)
  return links.filter((link) => fs.existsSync(link) && fs.readlinkSync(link).includes('io_uring')).length
}

const before = rings()
const app = new App().post('/', async (req) => `<${await req.text()}>`).get('/stats', () => app.stats())
app.listen({ port: 0, host: '127.0.0.1' }, ({ port }) => tell('listening', { port, rings: rings() - before }))
