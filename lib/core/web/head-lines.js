'use strict'
// Response headers as the lines that cross to the engine, `name:value\n` each.

const { checkField, isFieldName } = require('../exchange/fields')
const { memoize } = require('../memo')
const { RealHeaders } = require('./builtins')

/** A value that Headers would keep as it is, and that can go on the wire. */
const PLAIN_VALUE = /^(?![\t ])[\t\x20-\x7e\x80-\xff]*(?<![\t ])$/
const TYPE_LINE = /(?:^|\n)content-type:/i
const LENGTH_LINE = /(?:^|\n)content-length:/i
const { hasOwnProperty: hasOwn } = Object.prototype

/** The last line for each valid name. Most replies repeat it, which saves checking and joining it again. */
const lastLineOf = memoize((name) => (isFieldName(name) ? { value: '', line: `${name}:\n` } : null))
let lastTyped = ''

/**
 * Null for a field that only real Headers can judge.
 * @param {string} name
 * @param {unknown} value
 */
function lineOf(name, value) {
  const last = lastLineOf(name)
  if (last === null) return null
  if (last.value === value) return last.line
  if (typeof value !== 'string' || !PLAIN_VALUE.test(value)) return null
  last.value = value
  last.line = `${name}:${value}\n`
  return last.line
}

/**
 * The lines for what `new Headers()` takes, or null if that needs real Headers.
 * @param {any} init
 */
function plainLines(init) {
  if (typeof init !== 'object' || init === null) return null
  let lines = ''
  if (init[Symbol.iterator] === undefined) {
    for (const name in init) {
      const line = hasOwn.call(init, name) ? lineOf(name, init[name]) : ''
      if (line === null) return null
      lines += line
    }
    return lines
  }
  if (!(init instanceof RealHeaders) && !Array.isArray(init)) return null
  for (const pair of init) {
    const isPair = Array.isArray(pair) && pair.length === 2 && typeof pair[0] === 'string'
    const line = isPair ? lineOf(pair[0], pair[1]) : null
    if (line === null) return null
    lines += line
  }
  return lines
}

/**
 * Throws for a value that Headers accept but HTTP does not.
 * @param {Iterable<[string, string]>} headers
 */
function checkedLines(headers) {
  let lines = ''
  for (const [name, value] of headers) {
    const line = lineOf(name, value)
    if (line === null) checkField(name, value)
    lines += line ?? `${name}:${value}\n`
  }
  return lines
}

/** @param {string} lines */
function toPairs(lines) {
  /** @type {[string, string][]} */
  const pairs = []
  for (let at = 0; at < lines.length; ) {
    const colon = lines.indexOf(':', at)
    const end = lines.indexOf('\n', colon)
    pairs.push([lines.slice(at, colon), lines.slice(colon + 1, end)])
    at = end + 1
  }
  return pairs
}

/** @param {string} lines */
function toHeaders(lines) {
  const headers = new RealHeaders()
  for (const [name, value] of toPairs(lines)) headers.append(name, value)
  return headers
}

/** @param {string} lines */
function hasType(lines) {
  if (lines === '') return false
  if (lines === lastTyped) return true
  if (!TYPE_LINE.test(lines)) return false
  lastTyped = lines
  return true
}

/** @param {string} lines */
const hasLength = (lines) => LENGTH_LINE.test(lines)

module.exports = { plainLines, checkedLines, toPairs, toHeaders, hasType, hasLength }
