'use strict'
// Starts two instances of server.js. With `redis-server` running, or REDIS_URL set:
//
//   node examples/instances
//   curl -N localhost:3000/messages
//   curl -d Hello localhost:3001/messages
//
// The sixth message in ten seconds gets 429, whichever instances took the others.

const { fork } = require('node:child_process')

const first = Number(process.env.PORT ?? 3000)
/** With PORT=0, every listener takes a free port. @param {number} port */
const unlessAny = (port) => String(first === 0 ? 0 : port)

const instances = [0, 1].map((index) =>
  fork(require.resolve('./server'), {
    env: { ...process.env, PORT: unlessAny(first + index), MONITOR_PORT: unlessAny(9464 + index) },
  }),
)

function stopAll() {
  for (const instance of instances) instance.kill()
}

process.on('SIGINT', stopAll).on('SIGTERM', stopAll)
for (const instance of instances) {
  instance.on('exit', (code) => {
    if (code === 0) return
    process.exitCode = 1
    stopAll()
  })
}
