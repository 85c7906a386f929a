'use strict'

const { contract } = require('../../support/contract')
const aioquic = require('./aioquic')

for (const entry of ['app', 'fetch', 'http', 'express']) contract(entry, [aioquic])
