'use strict'
// One route as the parts of an OpenAPI operation.

const { STATUS_CODES } = require('node:http')
const { branchesOf, fieldsOf, typesOf } = require('../schemas/json-schema')

/**
 * @typedef {import('../../../index').RouteOptions} RouteOptions
 * @typedef {import('../../../index').Schema} Schema
 * @typedef {import('../schemas/json-schema').JsonSchema} JsonSchema
 * @typedef {(schema: Schema, side: 'input' | 'output') => import('./components').Conversion | null} Convert
 *   `null` for a schema that cannot describe itself
 */

const VALIDATION_ERROR = {
  type: 'object',
  properties: {
    error: { type: 'string' },
    details: {
      type: 'array',
      items: {
        type: 'object',
        properties: {
          in: { type: 'string', enum: ['params', 'query', 'headers', 'body'] },
          path: { type: 'array', items: { type: ['string', 'integer'] } },
          message: { type: 'string' },
        },
        required: ['in', 'path', 'message'],
      },
    },
  },
  required: ['error'],
}

/**
 * @param {RouteOptions} options
 * @param {Convert} convert
 * @param {() => JsonSchema} validationError gives a reference to the shape of our own 400
 */
function responsesOf({ responses = {}, params, query, headers, body }, convert, validationError) {
  /** @type {Record<string, { description: string, content?: Record<string, { schema: JsonSchema }> }>} */
  const described = {}
  for (const [status, schema] of Object.entries(responses)) {
    described[status] = { description: STATUS_CODES[status] ?? 'Any other reply' }
    if (!schema) continue
    const converted = convert(schema, 'output')
    described[status].content = { [replyTypeOf(converted?.root ?? {})]: { schema: converted?.whole() ?? {} } }
  }
  if (Object.keys(described).length === 0) described[200] = { description: 'OK' }
  if (params || query || headers || body) {
    const content = described[400]?.content
    const own = content?.['application/json']?.schema
    const schema = own ? { anyOf: [own, validationError()] } : validationError()
    described[400] = { description: 'Bad Request', content: { ...content, 'application/json': { schema } } }
  }
  return described
}

/** @param {JsonSchema} schema */
const isBinary = ({ format, contentEncoding }) => format === 'binary' || contentEncoding === 'binary'

/**
 * As the App sends a returned value.
 * @param {JsonSchema} root
 */
function replyTypeOf(root) {
  const types = typesOf(root)
  if (types.length === 0 || types.some((type) => type !== 'string')) return 'application/json'
  return branchesOf(root).some(isBinary) ? 'application/octet-stream' : 'text/plain'
}

/**
 * @param {RouteOptions} options
 * @param {{ name: string, shown: string }[]} inPath each parameter's name in the route, and in the document
 * @param {Convert} convert
 */
function parametersOf({ params, query, headers }, inPath, convert) {
  /** @param {Schema | undefined} schema */
  const fieldsIn = (schema) => {
    const converted = schema && convert(schema, 'input')
    const fields = converted ? fieldsOf(converted.root) : []
    return [...new Set(fields.map(({ name }) => name))].map((name) => {
      const branches = fields.filter((field) => field.name === name)
      const schemas = branches.map((field) => converted?.part(field.schema) ?? {})
      const { description } = schemas[0]
      const required = branches.some((field) => field.required)
      return { name, description, required, schema: schemas.length === 1 ? schemas[0] : { anyOf: schemas } }
    })
  }
  const declared = fieldsIn(params)
  return [
    ...inPath.map(({ name, shown }) => {
      const field = declared.find((each) => each.name === name) ?? { schema: { type: 'string' } }
      return { ...field, name: shown, in: 'path', required: true }
    }),
    ...fieldsIn(query).map((field) => ({ ...field, in: 'query' })),
    ...fieldsIn(headers).map((field) => ({ ...field, in: 'header' })),
  ]
}

/** @param {Schema} schema */
async function acceptsNothing(schema) {
  try {
    return !(await schema['~standard'].validate(undefined)).issues
  } catch {
    return false
  }
}

/**
 * Only a multipart form can hold a file.
 * @param {Schema} schema
 * @param {Convert} convert
 */
async function requestBodyOf(schema, convert) {
  const converted = convert(schema, 'input')
  const root = converted?.root ?? {}
  const values = fieldsOf(root).flatMap((field) => branchesOf(root, field.schema))
  const hasFile = values.some((value) => isBinary(value) || isBinary(value.items ?? {}))
  const content = { [hasFile ? 'multipart/form-data' : 'application/json']: { schema: converted?.whole() ?? {} } }
  return { required: !(await acceptsNothing(schema)), content }
}

module.exports = { VALIDATION_ERROR, responsesOf, parametersOf, requestBodyOf }
