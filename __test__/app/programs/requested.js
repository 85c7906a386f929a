'use strict'
// Never listens and never closes, and leaves an endless reply unread.

const { App } = require('unode-rs')
const { tell } = require('../../support/program')

tell('loaded')
const app = new App({ threads: 4 })
  .get('/endless', (_req, res) => res.sse())
  .get('/late', (_req, res) => {
    res.write('la')
    return setTimeout(() => res.end('te'), 50).unref()
  })

async function main() {
  await app.request('/endless')
  tell('read', { text: await (await app.request('/late')).text() })
}
main()
