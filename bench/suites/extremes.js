'use strict'

const { compareEach } = require('../harness/compare')
const { settings } = require('../harness/settings')
const { app, bun, download, hello, nodeHttp, upload, uws } = require('../servers')

const MEBIBYTE = 2 ** 20

module.exports = {
  title: 'Extremes',
  about: 'Loads far from the usual, in connections, pipelining and size.',
  position: 7,
  run: () =>
    compareEach({ servers: [app, uws, bun, nodeHttp], ...hello }, [
      { title: 'One connection', note: 'Each request waits for the reply to the last.', load: { connections: 1 } },
      { title: 'Pipelining', note: '16 requests at a time on each connection.', load: { pipeline: 16 } },
      {
        title: '10,000 connections',
        note: 'Each round lasts twice as long, and includes opening the connections.',
        load: { connections: 10_000, seconds: settings.seconds * 2 },
      },
      { title: '1 MiB replies', note: 'Over 16 connections.', ...download(MEBIBYTE) },
      { title: '1 MiB uploads', note: 'Read as a stream and counted, over 16 connections.', ...upload(MEBIBYTE) },
    ]),
}
