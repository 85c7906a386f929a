'use strict'
// Named values as a schema expects them: those of a query, a form or the headers.
//
// On the wire a list of one looks like a single value, so the schema decides. One that offers JSON
// Schema is asked. Any other is tried again with the values that it refused, each as a list.

const { setOwn } = require('../request/url')
const { branchesOf, fieldsOf, toJsonSchema, typesOf } = require('./json-schema')

/**
 * @typedef {import('../../../index').Schema} Schema
 * @typedef {import('../../../index').SchemaResult<unknown>} Result
 * @typedef {import('../../../index').SchemaIssue} Issue
 */

/** @param {Issue} issue */
const pathOf = ({ path = [] }) =>
  Array.from(path, (segment) => {
    const key = typeof segment === 'object' && segment !== null ? segment.key : segment
    return typeof key === 'number' ? key : String(key)
  })

/**
 * The field that an issue is about as a whole.
 * @param {Issue} issue
 */
const fieldOf = (issue) => (issue.path?.length === 1 ? String(pathOf(issue)[0]) : undefined)

/**
 * @param {Result | Promise<Result>} result
 * @param {(result: Result) => Result | Promise<Result>} use
 */
const whenReady = (result, use) => ('then' in result ? result.then(use) : use(result))

/** @param {Schema} schema */
function describe(schema) {
  try {
    const root = toJsonSchema(schema, 'input')
    const fields = fieldsOf(root)
    /** @param {import('./json-schema').JsonSchema} value */
    const isList = (value) => {
      const types = typesOf(root, value)
      return types.includes('array') && types.every((type) => type === 'array' || type === 'null')
    }
    const named = new Set(fields.map(({ name }) => name))
    const lists = new Set(fields.filter((field) => isList(field.schema)).map(({ name }) => name))
    const areOthersLists = branchesOf(root).some(({ additionalProperties: other }) => other && isList(other))
    return {
      /** @param {string} name */
      isList: (name) => lists.has(name) || (areOthersLists && !named.has(name)),
      capitalised: fields.map(({ name }) => name).filter((name) => name !== name.toLowerCase()),
    }
  } catch {
    return null
  }
}

class FieldSchema {
  /** Worked out at the first request, when a lazy schema is complete. @type {ReturnType<typeof describe> | undefined} */
  #description
  #schema

  /** @param {Schema} schema */
  constructor(schema) {
    this.#schema = schema
    this.standard = schema['~standard']
  }

  get #known() {
    if (this.#description === undefined) this.#description = describe(this.#schema)
    return this.#description
  }

  /** @param {Iterable<[string, unknown]>} entries of a query or a form */
  validateEntries(entries) {
    const isList = this.#known?.isList
    /** @type {Record<string, any>} */
    const values = {}
    for (const [name, value] of entries) {
      if (!Object.hasOwn(values, name)) setOwn(values, name, isList?.(name) ? [value] : value)
      else if (Array.isArray(values[name])) values[name].push(value)
      else setOwn(values, name, [values[name], value])
    }
    const result = this.standard.validate(values)
    return isList ? result : whenReady(result, (first) => this.#retryAsLists(values, first))
  }

  /** @param {Record<string, string>} headers by lower-case name */
  validateHeaders(headers) {
    const values = { ...headers }
    for (const name of this.#known?.capitalised ?? []) {
      if (Object.hasOwn(headers, name.toLowerCase())) values[name] = headers[name.toLowerCase()]
    }
    return this.standard.validate(values)
  }

  /**
   * @param {Record<string, any>} values
   * @param {Result} first
   */
  #retryAsLists(values, first) {
    const { issues } = first
    if (!issues) return first
    const refused = new Set(issues.map(fieldOf))
    const names = Object.keys(values).filter((name) => refused.has(name) && !Array.isArray(values[name]))
    if (names.length === 0) return first
    const asLists = { ...values, ...Object.fromEntries(names.map((name) => [name, [values[name]]])) }
    return whenReady(this.standard.validate(asLists), (second) => {
      if (!second.issues) return second
      // For a field that is refused both ways, the first message speaks of what the client sent.
      const stillRefused = new Set(second.issues.map(fieldOf))
      const refusedTwice = new Set(names.filter((name) => stillRefused.has(name)))
      /** @param {Issue} issue */
      const isRefusedTwice = (issue) => refusedTwice.has(/** @type {string} */ (fieldOf(issue)))
      return { issues: [...issues.filter(isRefusedTwice), ...second.issues.filter((issue) => !isRefusedTwice(issue))] }
    })
  }
}

module.exports = { FieldSchema, pathOf }
