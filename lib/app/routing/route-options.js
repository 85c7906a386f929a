'use strict'
// The options that may follow a route's path.

const { boolean, checkOptions, duration, integer, text, MAX_INT32 } = require('../../core/options')

/** @typedef {import('../../../index').RouteOptions} RouteOptions */

/** @type {RouteOptions} */
const NO_OPTIONS = Object.freeze({})

/** @param {unknown} value */
const isSchema = (value) => typeof Object(value)['~standard']?.validate === 'function'

/** @param {unknown} value */
const isPlainObject = (value) => {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

const schema = { expects: "a Standard Schema, such as zod's z.object({ … })", accepts: isSchema }

/** @type {Record<string, import('../../core/options').Rule>} */
const RULES = {
  params: schema,
  query: schema,
  headers: schema,
  body: schema,
  responses: {
    expects: 'a schema, or null for no body, under each status, as in { 200: Note, 204: null }',
    accepts: (value) =>
      isPlainObject(value) &&
      Object.entries(Object(value)).every(
        ([status, body]) => /^([2-5](\d\d|XX)|default)$/.test(status) && (body === null || isSchema(body)),
      ),
  },
  bodyLimit: integer(0, MAX_INT32),
  handlerTimeout: duration,
  summary: text,
  description: text,
  tags: { expects: 'a list of strings', accepts: (value) => Array.isArray(value) && value.every(text.accepts) },
  operationId: text,
  security: {
    expects: 'a list of security requirements, as in [{ bearer: [] }]',
    accepts: (value) =>
      Array.isArray(value) && value.every((each) => isPlainObject(each) && Object.values(each).every(Array.isArray)),
  },
  hidden: boolean,
}

/**
 * Takes the options off the front of a route's arguments, if they are there.
 * @param {unknown[]} args those after the path
 * @returns {RouteOptions}
 */
function takeOptions(args) {
  if (!isPlainObject(args[0]) || isSchema(args[0])) return NO_OPTIONS
  const options = /** @type {RouteOptions} */ (args.shift())
  checkOptions(options, RULES)
  return Object.freeze({ ...options })
}

module.exports = { NO_OPTIONS, takeOptions, isSchema, isPlainObject }
