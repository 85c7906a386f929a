'use strict'
// Node's own clients behind one shape. `connect(t, port)` gives `call(method, path, headers)`, which
// starts a request: `{ write, end, cancel, response }`. The last resolves to `{ status, headers, body }`,
// and that body is a stream which fails if the reply is cut short.

const { once } = require('node:events')
const http = require('node:http')
const http2 = require('node:http2')
const https = require('node:https')
const { ca } = require('../certificates')

const ignore = () => {}

function describeCall(request, response, cancel) {
  request.on('error', ignore)
  response.catch(ignore)
  return { write: (piece) => request.write(piece), end: (piece) => request.end(piece), cancel, response }
}

const overHttp1 = (client) => (t, port) => {
  const agent = new client.Agent({ keepAlive: true, maxSockets: 8, ca })
  t.after(() => agent.destroy())
  return (method, path, headers) => {
    const request = client.request({ host: '127.0.0.1', port, method, path, headers, agent })
    const response = once(request, 'response').then(([body]) => {
      return { status: body.statusCode, headers: body.headers, body: body.on('error', ignore) }
    })
    return describeCall(request, response, () => request.destroy())
  }
}

function overHttp2(t, port) {
  const session = http2.connect(`https://127.0.0.1:${port}`, { ca }).on('error', ignore)
  t.after(() => session.destroy())
  return (method, path, headers) => {
    const endStream = method === 'GET' || method === 'HEAD'
    const aborts = new AbortController()
    const stream = session.request(
      { ':method': method, ':path': path, ...headers },
      { endStream, signal: aborts.signal },
    )
    const response = once(stream, 'response').then(([head]) => {
      return { status: head[':status'], headers: head, body: stream.iterator({ destroyOnReturn: false }) }
    })
    return describeCall(stream, response, () => aborts.abort())
  }
}

module.exports = [
  { name: 'HTTP/1.1', secure: false, connect: overHttp1(http) },
  { name: 'TLS', secure: true, connect: overHttp1(https) },
  { name: 'HTTP/2', secure: true, connect: overHttp2 },
]
