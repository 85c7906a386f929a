// The same with named imports, which are bound before a preload could replace them in the usual way.

import { createServer, Server } from 'node:http'
import { tell } from '../../support/program.js'

const server = createServer((_, res) => res.end(server.stats && server instanceof Server ? 'engine' : 'node'))
server.listen(0, '127.0.0.1', () => tell('listening', { port: server.address().port }))
