'use strict'

const http = require('node:http')
const { tell } = require('../../support/program')

const server = http.createServer((_req, res) => res.writeHead(200, { 'Cache-Control': 's-maxage=600' }).end('page'))
server.listen(0, '127.0.0.1', () => tell('listening', server.address()))
