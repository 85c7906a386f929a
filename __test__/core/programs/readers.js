'use strict'
// Answers with the length of the request's body, which it reads in the given way.

const { setTimeout: sleep } = require('node:timers/promises')
const { given, tell } = require('../../support/program')

const HOST = '127.0.0.1'
const say = (length) => `read ${length}.`
const ready = ({ port }) => tell('listening', { port })

/** Leaves the body waiting for a while, and then keeps none of it. */
async function countLate(stream) {
  await sleep(300)
  let length = 0
  for await (const piece of stream) length += piece.length
  return length
}

function app(measure) {
  const { App } = require('unode-rs')
  new App().post('/', async (req) => say(await measure(req))).listen({ port: 0, host: HOST }, ready)
}

function fetch(measure) {
  const answer = async (request) => new Response(say(await measure(request)))
  require('unode-rs/fetch').serve({ port: 0, bind: HOST, fetch: answer }, ready)
}

function listen(target) {
  const server = target.listen(0, HOST, () => ready(server.address()))
}

const starts = {
  'App bytes()': () => app(async (req) => (await req.bytes()).length),
  'App body()': () => app(async (req) => JSON.stringify(await req.body()).length),
  'App, late': () => app((req) => countLate(req.stream())),
  'fetch text()': () => fetch(async (request) => (await request.text()).length),
  'fetch blob()': () => fetch(async (request) => (await request.blob()).size),
  'http, late': () =>
    listen(require('unode-rs/http').createServer(async (req, res) => res.end(say(await countLate(req))))),
  'express.text()'() {
    const express = require('unode-rs/express')
    listen(express().post('/', express.text({ limit: '1mb' }), (req, res) => res.send(say(req.body.length))))
  },
}
starts[given().reader]()
