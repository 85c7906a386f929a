'use strict'
// Builds our `express` on top of the user's. Everything of ours inherits from Express's own object,
// which is never written to: what is added to Express shows through, and what is added to ours stays here.

const { createApplication } = require('./application')
const { createBodyParsers } = require('./body-parsers')
const { createSendFile } = require('./files/send-file')
const { createStatic } = require('./files/static')
const { createRequest } = require('./request')
const { createResponse } = require('./response')
const { createRouting } = require('./routing/router')

/** Under `--express`, what loads as the user's Express is already ours, perhaps of another copy of this package. */
const kAccelerated = Symbol.for('unode-rs.accelerated')

/**
 * @param {import('./installation').Installation} installation
 * @returns {any}
 */
function accelerate(installation) {
  const stock = installation.express
  if (stock[kAccelerated]) return stock
  const { Router, ...adoption } = createRouting(installation)
  const { application, prepare } = createApplication(installation, adoption)

  /** @param {unknown} [options] */
  function express(options) {
    const app = stock()
    Object.defineProperties(app, Object.getOwnPropertyDescriptors(application))
    Object.setPrototypeOf(app.request, request)
    Object.setPrototypeOf(app.response, response)
    prepare(app, options)
    return app
  }

  const request = createRequest(installation)
  const response = Object.assign(createResponse(installation), createSendFile(installation))
  Object.assign(
    express,
    { application, request, response, Router, static: createStatic(installation) },
    createBodyParsers(installation),
  )
  Object.defineProperty(express, kAccelerated, { value: true })
  return Object.setPrototypeOf(express, stock)
}

module.exports = { accelerate }
