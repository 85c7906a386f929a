'use strict'
// The step before a route's last handler that runs its schemas and sets `req.valid`. It makes a
// promise only for a schema that gives one, or for a body that did not come as JSON with its head.

const { searchParams } = require('../../core/content/urlencoded')
const { HttpError, refusal } = require('../http-error')
const { formData } = require('../request/form')
const { kContext } = require('../symbols')
const { FieldSchema, pathOf } = require('./fields')

/** A small body can hold very many faults, and the reply must not outgrow it. */
const MAX_ISSUES = 100
const FORM_TYPE = /^(application\/x-www-form-urlencoded|multipart\/form-data)\s*(;|$)/i
/** `fetch` labels any string `text/plain`. */
const JSON_TYPE = /^([^;]*[/+]json|text\/plain|)\s*(;|$)/i

/**
 * @typedef {import('../request-context').RequestContext} RequestContext
 * @typedef {import('./fields').Result} Result
 * @typedef {'params' | 'query' | 'headers' | 'body'} Source
 * @typedef {(schema: FieldSchema, context: RequestContext) => Result | Promise<Result>} Check
 */

/** @param {string} message */
const unsupported = (message) => refusal(415, 'UNODE_UNSUPPORTED_TYPE', message)

/**
 * Leaves out what a browser sends for a file input in which nothing was chosen.
 * @param {FormData} form
 */
function formEntries(form) {
  const entries = [...form].filter(([, value]) => typeof value === 'string' || value.name !== '' || value.size > 0)
  // As `curl -d` sends it. A schema whose fields are all optional would take it for an empty form.
  if (entries[0]?.[0].startsWith('{')) {
    throw unsupported('The body looks like JSON, but its Content-Type is that of a form: send application/json')
  }
  return entries
}

/**
 * A body that cannot be parsed is described as one that breaks its schema is.
 * @param {unknown} error
 * @returns {never}
 */
function withDetails(error) {
  if (error instanceof HttpError && error.status === 400) {
    error.details ??= [{ in: 'body', path: [], message: error.message }]
  }
  throw error
}

/** @type {Check} */
function checkBody(schema, context) {
  const { exchange } = context
  const type = exchange.header('content-type') ?? ''
  if (type !== 'application/json' && !JSON_TYPE.test(type)) {
    if (FORM_TYPE.test(type)) {
      return formData(context).then((form) => schema.validateEntries(formEntries(form)), withDetails)
    }
    if (exchange.hasBody) throw unsupported(`The body must be JSON or a form, not ${JSON.stringify(type)}`)
  }
  const body = context.body()
  const value = body.jsonIfHere()
  if (value !== undefined) return schema.standard.validate(value)
  return body.json().then((later) => schema.standard.validate(later), withDetails)
}

/** @type {Record<Source, Check>} */
const CHECKS = {
  params: (schema, { req }) => schema.standard.validate(req.params),
  query: (schema, { exchange }) => schema.validateEntries(searchParams(exchange.query)),
  headers: (schema, { req }) => schema.validateHeaders(req.headers),
  body: checkBody,
}
const SOURCES = /** @type {Source[]} */ (Object.keys(CHECKS))

/**
 * @param {{ source: Source }[]} steps
 * @param {Result[]} results
 */
function invalidRequest(steps, results) {
  const details = steps.flatMap(({ source }, index) =>
    Array.from(results[index].issues ?? [])
      .slice(0, MAX_ISSUES)
      .map((issue) => ({ in: source, path: pathOf(issue), message: issue.message })),
  )
  return Object.assign(refusal(400, 'UNODE_VALIDATION_FAILED', 'The request is not valid'), { details })
}

/**
 * `null` for a route that has no schema to run.
 * @param {import('../../../index').RouteOptions} options
 * @returns {import('../request-context').Handler | null}
 */
function validatorFor(options) {
  const steps = SOURCES.flatMap((source) => {
    const schema = options[source]
    return schema ? { source, schema: new FieldSchema(schema), check: CHECKS[source] } : []
  })
  if (steps.length === 0) return null

  /**
   * @param {import('../request/request').Request & { valid?: object }} req
   * @param {Result[]} results
   */
  function accept(req, results) {
    /** @type {Record<string, unknown>} */
    const valid = {}
    for (let index = 0; index < steps.length; index++) {
      const result = results[index]
      if (result.issues) throw invalidRequest(steps, results)
      valid[steps[index].source] = result.value
    }
    req.valid = valid
  }

  return (req, _res, next) => {
    const results = new Array(steps.length)
    let mustWait = false
    for (let index = 0; index < steps.length; index++) {
      const { check, schema } = steps[index]
      try {
        results[index] = check(schema, req[kContext])
      } catch (error) {
        if (!mustWait) throw error
        // Or an earlier schema's rejection would go unhandled.
        results[index] = Promise.reject(error)
      }
      mustWait ||= 'then' in results[index]
    }
    if (!mustWait) {
      accept(req, results)
      return next()
    }
    return Promise.all(results).then((settled) => {
      accept(req, settled)
      next()
    })
  }
}

module.exports = { validatorFor }
