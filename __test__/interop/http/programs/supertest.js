'use strict'
// supertest given a function, for which it makes the server itself.

const express = require('express')
const supertest = require('supertest')
const { tell } = require('../../../support/program')

const app = express().get('/', (req, res) => res.json({ isOnEngine: req.socket.server.stats !== undefined }))

supertest(app)
  .get('/')
  .expect(200)
  .then(({ body }) => tell('answered', body))
