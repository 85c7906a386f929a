'use strict'
// The shared schemas of an OpenAPI document.
//
// Each conversion to JSON Schema stands alone, with `$defs` of its own. Here those become components: once
// if they say the same, and under different names if they do not.

const { definitionName, toJsonSchema } = require('../schemas/json-schema')

/** @typedef {import('../schemas/json-schema').JsonSchema} JsonSchema */

const NAME = /^[\w.-]+$/

/**
 * A copy in which each local reference is replaced.
 * @param {JsonSchema} schema
 * @param {(reference: string) => string} replace
 * @returns {JsonSchema}
 */
const mapReferences = (schema, replace) =>
  JSON.parse(JSON.stringify(schema), (key, value) =>
    key === '$ref' && typeof value === 'string' && value.startsWith('#') ? replace(value) : value,
  )

/**
 * Replies are not checked, so nothing ensures that they have no further fields. Without that claim, a schema
 * is mostly the same for requests and replies.
 * @param {JsonSchema} schema
 */
const leftOpen = (schema) =>
  JSON.parse(JSON.stringify(schema), (key, value) =>
    key === 'additionalProperties' && value === false ? undefined : value,
  )

/** One schema as JSON Schema. Its definitions become components when something refers to them. */
class Conversion {
  /** By name, and the whole under `''`. @type {Record<string, JsonSchema>} */
  #definitions
  #components
  #side

  /**
   * @param {Components} components
   * @param {import('../../../index').Schema} schema
   * @param {'input' | 'output'} side
   */
  constructor(components, schema, side) {
    const converted = toJsonSchema(schema, side)
    /** @type {JsonSchema} */
    this.root = side === 'output' ? leftOpen(converted) : converted
    const { $schema: _dialect, $defs, ...whole } = this.root
    this.#definitions = { ...$defs, '': whole }
    this.#components = components
    this.#side = side
  }

  /** The whole schema, for its place in the document. */
  whole() {
    const isNamed = NAME.test(this.root.title ?? '') || this.#reachedFrom('').has('')
    return isNamed ? { $ref: this.#share('') } : this.part(this.#definitions[''])
  }

  /**
   * @param {JsonSchema} schema a part of `root`
   * @returns {JsonSchema}
   */
  part(schema) {
    return mapReferences(schema, (reference) => this.#share(definitionName(reference)))
  }

  /** @param {string} name */
  #share(name) {
    const definition = this.#definitions[name]
    const meaning = JSON.stringify([name, ...this.#reachedFrom(name)].map((each) => this.#definitions[each]))
    const wanted = (name || (definition.title ?? 'Schema')).replace(/[^\w.-]/g, '_')
    return this.#components.share(wanted, meaning, this.#side, () => this.part(definition))
  }

  /** @param {string} start */
  #reachedFrom(start) {
    /** @type {Set<string>} */
    const reached = new Set()
    /** @param {string} name */
    const visit = (name) =>
      mapReferences(this.#definitions[name], (reference) => {
        reached.add(definitionName(reference))
        return reference
      })
    visit(start)
    for (const name of reached) visit(name)
    return reached
  }
}

class Components {
  /** By the name that was wanted and what the schema says. @type {Map<string, string>} */
  #names = new Map()

  /** @param {Record<string, JsonSchema>} [given] keep their names */
  constructor(given) {
    this.schemas = { ...given }
  }

  /**
   * Throws if the schema has no JSON Schema.
   * @param {import('../../../index').Schema} schema
   * @param {'input' | 'output'} side
   */
  convert(schema, side) {
    return new Conversion(this, schema, side)
  }

  /**
   * Gives a reference to the component, and makes it if it is new.
   * @param {string} wanted
   * @param {string} meaning equal for schemas that say the same
   * @param {'input' | 'output'} side
   * @param {() => JsonSchema} make may refer to the component itself
   */
  share(wanted, meaning, side, make) {
    const key = `${wanted} ${meaning}`
    let name = this.#names.get(key)
    if (name === undefined) {
      const isTaken = (/** @type {string} */ other) => Object.hasOwn(this.schemas, other)
      name = unusedName(isTaken(wanted) && side === 'input' ? `${wanted}Input` : wanted, isTaken)
      this.#names.set(key, name)
      this.schemas[name] = {}
      this.schemas[name] = make()
    }
    return `#/components/schemas/${name}`
  }
}

/**
 * @param {string} wanted
 * @param {(name: string) => boolean} isTaken
 */
function unusedName(wanted, isTaken) {
  let name = wanted
  for (let number = 2; isTaken(name); number++) name = `${wanted}${number}`
  return name
}

module.exports = { Components, Conversion, unusedName }
