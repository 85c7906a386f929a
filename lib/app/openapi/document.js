'use strict'
// An App's routes as an OpenAPI 3.1 document.

const { inspect } = require('node:util')
const { invalidArgument, messageOf } = require('../../core/errors')
const { isPlainObject } = require('../routing/route-options')
const { Components, unusedName } = require('./components')
const { VALIDATION_ERROR, parametersOf, requestBodyOf, responsesOf } = require('./operation')

const METHODS_OF_ALL = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE']
const VARIABLE = /(?<=\/)(?::([^/]+)|\*$)/g

/**
 * @typedef {import('../../../index').RouteInfo} RouteInfo
 * @typedef {import('../../../index').OpenApiBase} OpenApiBase
 */

/**
 * A wildcard or `all` without options is taken for files or for another framework.
 * @param {RouteInfo} route
 */
function isDocumented({ method, path, options }) {
  if (options.hidden || method === 'WS') return false
  return (method !== 'ALL' && !path.endsWith('*')) || Object.keys(options).length > 0
}

/** @param {string} path */
const shapeOf = (path) => path.replace(VARIABLE, '{}')

/** @param {string} path */
const namesIn = (path) => [...path.matchAll(VARIABLE)].map(([, name = '*']) => name)

/**
 * An entry for each method. OpenAPI allows one spelling of a path, so the first route's names stand for all.
 * @param {RouteInfo[]} routes
 */
function operationsOf(routes) {
  const taken = new Set(routes.map(({ method, path }) => `${method} ${shapeOf(path)}`))
  /** @type {Map<string, string>} */
  const spellings = new Map()
  return routes.filter(isDocumented).flatMap((route) => {
    const shape = shapeOf(route.path)
    const spelling = spellings.get(shape) ?? route.path.replace(/\*$/, ':wildcard')
    spellings.set(shape, spelling)
    const shown = namesIn(spelling)
    const inPath = namesIn(route.path).map((name, index) => ({ name, shown: shown[index] }))
    const methods =
      route.method === 'ALL' ? METHODS_OF_ALL.filter((each) => !taken.has(`${each} ${shape}`)) : [route.method]
    return methods.map((method) => ({ route, method, inPath, template: spelling.replace(VARIABLE, '{$1}') }))
  })
}

/** @param {unknown} base */
function checkBase(base) {
  if (!isPlainObject(base))
    throw invalidArgument(`The base of an OpenAPI document must be an object, not ${inspect(base)}`)
  const fields = /^(openapi|info|jsonSchemaDialect|servers|paths|webhooks|components|security|tags|externalDocs|x-.*)$/
  const unknown = Object.keys(Object(base)).find((name) => !fields.test(name))
  if (unknown) throw invalidArgument(`An OpenAPI document has no field "${unknown}". A title and version go in "info"`)
}

/**
 * @param {RouteInfo[]} routes
 * @param {OpenApiBase} base
 * @param {import('../log').Log} log
 * @returns {Promise<import('../../../index').OpenApiDocument>}
 */
async function buildDocument(routes, base, log) {
  checkBase(base)
  const components = new Components(/** @type {any} */ (base.components)?.schemas)
  const validationError = () => ({ $ref: components.share('ValidationError', '', 'output', () => VALIDATION_ERROR) })
  /** @type {(route: RouteInfo) => import('./operation').Convert} */
  const converterFor = (route) => (schema, side) => {
    try {
      return components.convert(schema, side)
    } catch (error) {
      const fault = `A schema of ${route.method} ${route.path} is missing from the OpenAPI document`
      log.warn('UNODE_NO_JSON_SCHEMA', `${fault}. ${messageOf(error)}`)
      return null
    }
  }

  const operations = operationsOf(routes)
  // Replies first: where a schema differs between the two directions, theirs gets the plain name.
  const responses = operations.map(({ route }) => responsesOf(route.options, converterFor(route), validationError))
  /** @type {Record<string, Record<string, any>>} */
  const paths = JSON.parse(JSON.stringify(base.paths ?? {}))
  const ids = new Set()
  for (const [index, { route, method, inPath, template }] of operations.entries()) {
    const { summary, description, tags, security, body, operationId: wantedId } = route.options
    // A router may be mounted twice, and an id must not repeat.
    const operationId = wantedId && unusedName(wantedId, (id) => ids.has(id))
    ids.add(operationId)
    const parameters = parametersOf(route.options, inPath, converterFor(route))
    paths[template] ??= {}
    const given = paths[template][method.toLowerCase()]
    paths[template][method.toLowerCase()] = {
      ...{ operationId, summary, description, tags, security },
      parameters: parameters.length > 0 ? parameters : undefined,
      requestBody: body && (await requestBodyOf(body, converterFor(route))),
      ...given,
      responses: { ...responses[index], ...given?.responses },
    }
  }
  const info = { title: 'API', version: '0.0.0', ...base.info }
  const document = {
    openapi: '3.1.0',
    ...base,
    info,
    paths,
    components: { ...base.components, schemas: components.schemas },
  }
  // Drops what is undefined, and shares nothing with the caller.
  return JSON.parse(JSON.stringify(document))
}

module.exports = { buildDocument, checkBase }
