'use strict'

const { compareEach } = require('../harness/compare')
const { apacheBench } = require('../harness/load')
const { app, express, hello, ourExpress } = require('../servers')

const env = { SCENARIO: 'furi' }

module.exports = {
  title: 'A new connection for each request',
  about: "FURI's two ApacheBench runs: 100 clients and no keep-alive.",
  position: 4,
  run: () =>
    compareEach({ servers: [app, ourExpress(env), express(env)], tool: apacheBench }, [
      {
        title: 'A fixed route',
        note: 'FURI reports 2.2 times Express, on its own machine.',
        request: { path: '/benchmark' },
        answer: hello.answer,
      },
      {
        title: 'Named parameters',
        note: 'FURI reports 2.1 times Express, on its own machine.',
        request: { path: '/benchmark2/profile/bench/post/post1242' },
        answer: { body: 'bench wrote post1242' },
      },
    ]),
}
