'use strict'
// What a schema says of itself, by Standard JSON Schema.

/**
 * @typedef {import('../../../index').Schema} Schema
 * @typedef {Record<string, any>} JsonSchema
 */

const DATE = { type: 'string', format: 'date-time' }

/**
 * Each library throws for what JSON Schema cannot express, such as a transform, unless it is told to leave that open.
 * @type {Record<string, Record<string, unknown>>}
 */
const LENIENT = {
  zod: {
    unrepresentable: 'any',
    /** @param {any} node */
    override: ({ zodSchema, jsonSchema }) => zodSchema.def?.type === 'date' && Object.assign(jsonSchema, DATE),
  },
  valibot: {
    errorMode: 'ignore',
    /** @param {any} node */
    overrideSchema: ({ valibotSchema }) => (valibotSchema.type === 'date' ? { ...DATE } : undefined),
  },
  arktype: { fallback: { date: () => ({ ...DATE }), default: (/** @type {any} */ { base }) => base } },
}

/**
 * Throws if the schema cannot describe itself.
 * @param {Schema} schema
 * @param {'input' | 'output'} side what it takes, or what it gives
 * @returns {JsonSchema}
 */
function toJsonSchema(schema, side) {
  const { vendor, jsonSchema } = /** @type {any} */ (schema['~standard'])
  if (jsonSchema === undefined) {
    const remedy = vendor === 'valibot' ? ': wrap it in toStandardJsonSchema() of @valibot/to-json-schema' : ''
    throw new Error(`This ${vendor} schema does not offer Standard JSON Schema${remedy}`)
  }
  return jsonSchema[side]({ target: 'draft-2020-12', libraryOptions: LENIENT[vendor] })
}

/**
 * A schema, and all that it refers to or is combined from.
 * @param {JsonSchema} root holds the definitions
 * @param {JsonSchema} [start]
 */
function branchesOf(root, start = root) {
  const found = new Set([start])
  for (const { $ref, anyOf = [], oneOf = [], allOf = [] } of found) {
    const referred = $ref === '#' ? root : root.$defs?.[definitionName($ref)]
    for (const branch of [referred, ...anyOf, ...oneOf, ...allOf]) if (branch) found.add(branch)
  }
  return [...found]
}

/**
 * The name in `$defs` at which a reference points, or `''`.
 * @param {unknown} reference
 */
const definitionName = (reference) =>
  typeof reference === 'string' && reference.startsWith('#/$defs/')
    ? require('node:querystring').unescape(reference.slice(8)).replaceAll('~1', '/').replaceAll('~0', '~')
    : ''

/**
 * The fields of a schema for an object. A name comes once for each branch that has it.
 * @param {JsonSchema} root
 * @returns {{ name: string, schema: JsonSchema, required: boolean }[]}
 */
function fieldsOf(root) {
  const branches = branchesOf(root)
  const hasChoice = branches.some(({ anyOf, oneOf }) => anyOf ?? oneOf)
  return branches.flatMap(({ properties = {}, required = [] }) =>
    Object.entries(properties).map(([name, schema]) => ({
      name,
      schema,
      required: !hasChoice && required.includes(name),
    })),
  )
}

/**
 * The types that a value may have.
 * @param {JsonSchema} root
 * @param {JsonSchema} [schema]
 * @returns {string[]}
 */
const typesOf = (root, schema) => branchesOf(root, schema).flatMap(({ type = [] }) => type)

module.exports = { toJsonSchema, definitionName, branchesOf, fieldsOf, typesOf }
