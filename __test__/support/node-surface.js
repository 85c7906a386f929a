'use strict'
// What the running Node lets a program set on its servers, found by looking at Node itself.

const http = require('node:http')
const https = require('node:https')
const net = require('node:net')
const tls = require('node:tls')

/** The options that `take` reads. */
function readBy(take) {
  const names = []
  take(new Proxy({}, { get: (_, name) => void names.push(name) }))
  return names
}

/** For a function that copies its options first, which hides what it reads. */
const namedIn = (take) => [...String(take).matchAll(/\b(?:options|opts)\??\.(\w+)/g)].map(([, name]) => name)

function membersOf(server) {
  const names = []
  for (let each = server; each !== require('node:events').prototype; each = Object.getPrototypeOf(each)) {
    names.push(...Object.getOwnPropertyNames(each))
  }
  return names
}

const isPublic = (name) => typeof name === 'string' && !name.startsWith('_') && name !== 'constructor'
const tidy = (names) => [...new Set(names.filter(isPublic))].sort()

const surface = {
  settings: tidy([
    ...[http.createServer, https.createServer, tls.createServer, tls.createSecureContext].flatMap(readBy),
    ...[net.Server, http.Server, https.Server, tls.Server, tls.Server.prototype.setSecureContext].flatMap(namedIn),
    ...[http.createServer(), https.createServer()].flatMap(membersOf),
  ]),
  listen: tidy(namedIn(net.Server.prototype.listen)),
  defaults: tidy([
    ...Object.entries({ tls, net, http, https }).flatMap(([name, module]) =>
      Object.keys(module)
        .filter((key) => /^(set[A-Z]|[A-Z]+_|max)/.test(key))
        .map((key) => `${name}.${key}`),
    ),
    ...[...process.allowedNodeEnvironmentFlags].filter((flag) => /^--(?!no-).*(tls|http|ssl|fips|-ca$)/.test(flag)),
  ]),
}

module.exports = { surface }
