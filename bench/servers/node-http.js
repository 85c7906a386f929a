'use strict'

const cluster = require('node:cluster')
const http = require('node:http')
const { port, host, greeting, download } = require('./work')

function answer(req, res) {
  if (req.url === '/download') return res.end(download())
  res.setHeader('Content-Type', 'text/plain; charset=utf-8')
  if (req.url !== '/upload') return res.end(greeting())
  let length = 0
  req.on('data', (piece) => (length += piece.length)).on('end', () => res.end(String(length)))
}

const processes = Number(process.env.THREADS ?? 1)
if (processes > 1 && cluster.isPrimary) for (let count = 0; count < processes; count++) cluster.fork()
else http.createServer(answer).listen({ port, host, backlog: 4096 })
