'use strict'

const { compareEach } = require('../harness/compare')
const { onNode, ours } = require('../harness/contenders')
const { h2load, overHttp2 } = require('../harness/http2')
const { hello } = require('../servers')

const own = ['unode-rs', 'unode-rs/https'].map((name) => ours(name, 'secure.js', { SERVER: name }))
/** @param {string} name */
const other = (name) => onNode(name, 'secure.js', { SERVER: name })

const http2 = { servers: [...own, other('node:http2')], tool: h2load, ask: overHttp2 }
const multiplexed = { connections: 10, pipeline: 32 }

module.exports = {
  title: 'HTTPS and HTTP/2',
  about: 'Over TLS 1.3, on connections that are kept alive. node:http2 is used through its compatibility API.',
  run: () =>
    compareEach({ ...hello, scheme: 'https' }, [
      {
        title: 'Hello world over HTTPS',
        baseline: 'node:https',
        servers: [...own, other('node:https'), other('uWebSockets.js')],
      },
      { title: 'Hello world over HTTP/2', note: '10 connections with 32 streams each.', ...http2, load: multiplexed },
      {
        title: 'Hello world over HTTP/2, one stream at a time',
        note: '100 connections, so that no two replies share a write.',
        ...http2,
      },
    ]),
}
