'use strict'

const os = require('node:os')
const { compare } = require('../harness/compare')
const { aspNet, go } = require('../harness/compiled')
const { preloaded } = require('../harness/contenders')
const { app, everyone, hello, nodeHttp, unode } = require('../servers')

/** Half of the cores, since the load needs the others. */
const threads = Math.max(2, Math.min(4, os.availableParallelism() >> 1))

/** @param {import('../harness/contenders').Contender} server */
const threaded = (server) => ({ ...server, env: { ...server.env, THREADS: String(threads) } })

module.exports = {
  title: 'Hello world',
  about: 'A short text from a handler: the workload that uNode publishes.',
  position: 1,
  run: async () => [
    await compare({ title: 'Hello world on one core', servers: [...everyone, preloaded(nodeHttp)], ...hello }),
    await compare({
      title: `Hello world with ${threads} threads`,
      note: 'Nothing is pinned, so the servers share the cores with wrk. uNode and node:http run as that many processes, and Go and ASP.NET Core use every core.',
      servers: [...[app, unode, nodeHttp].map(threaded), go, aspNet],
      load: { pinned: false },
      ...hello,
    }),
  ],
}
