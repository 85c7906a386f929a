'use strict'

const { peer } = require('../harness/peer')
const { port, host, greeting } = require('./work')

const server = new (peer('hyper-express').Server)()
server.get('/', (_req, res) => res.type('txt').send(greeting()))
server.listen(port, host)
