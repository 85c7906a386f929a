'use strict'
// Translates a Rust file of enums and constants, as rustfmt lays it out, into a CommonJS module.
// The result holds only literals and frozen objects, which V8 folds. What cannot be translated is an error.

const vm = require('node:vm')

/** An item with its comments and attributes: one statement, or a block that ends at the margin. */
const ITEM = /^((?:\/\/\/.*\n)*)(?:#\[.*\n)*((?:pub|impl)\b(?:.*\{\n[\s\S]*?^\}|[\s\S]*?;$))/gm
const CONSTANT = /^pub const (\w+): [^=]+=\s*([^;]+);$/
const ARITHMETIC = /^(?:0x[\da-f_]+|[\d_]+|[\s()*+|-]|<<)+$/
const STRINGS = /^\[(?:\s*"[^"\\]*",?)*\s*\]$/

/** @param {string} name as in `WebSocketDrain` */
const screaming = (name) =>
  name
    .replace('WebSocket', 'Websocket')
    .replace(/(?<=.)[A-Z]/g, '_$&')
    .toUpperCase()

/** @param {string} name as in `close_code` */
const pascal = (name) => name.replace(/(?:^|_)([a-z])/g, (_, letter) => letter.toUpperCase())

/** @param {string} comments lines that start with three slashes */
function toJsDoc(comments) {
  const lines = [...comments.matchAll(/\/\/\/ ?(.*)/g)].map(([, line]) => line.replace(/\[(`\w+`)]/g, '$1'))
  if (lines.length <= 1) return lines.map((line) => `/** ${line} */\n`).join('')
  return `/**\n${lines.map((line) => ` * ${line}\n`).join('')} */\n`
}

/** @param {string} expression */
function toLiteral(expression) {
  if (STRINGS.test(expression)) return `/** @type {const} */ (${expression})`
  // Big integers, because JavaScript's shifts would wrap at 32 bits.
  const exact = expression.replace(/\w+/g, '$&n')
  const value = ARITHMETIC.test(expression) ? Number(vm.runInNewContext(exact)) : Number.NaN
  if (!Number.isSafeInteger(value)) throw new Error(`Cannot translate the value ${expression}`)
  return String(value)
}

/**
 * The variants of an enum, or the constants of a `mod` or an `impl`, as properties.
 * @param {string} keyword
 * @param {string} body
 */
function toProperties(keyword, body) {
  const members = body.replace(/^ {4}pub fn [\s\S]*?^ {4}\}/gm, '')
  let next = 0
  return [...members.matchAll(/((?: *\/\/\/.*\n)*) *(\S.*)/g)].map(([, comments, line]) => {
    const [, name, expression] = (keyword === 'enum' ? /^(\w+)(?: = (.+))?,$/ : CONSTANT).exec(line) ?? []
    if (name === undefined) throw new Error(`Cannot translate the line: ${line}`)
    const value = toLiteral(expression ?? String(next))
    next = Number(value) + 1
    return `${toJsDoc(comments)}${keyword === 'enum' ? screaming(name) : name}: ${value},\n`
  })
}

/**
 * @param {string} item
 * @returns {[name: string, value: string]}
 */
function translateItem(item) {
  const constant = CONSTANT.exec(item)
  if (constant) return [constant[1], toLiteral(constant[2])]
  const [, keyword, name, body] = /^(?:pub )?(enum|mod|impl) (\w+) \{\n(.*)\}$/s.exec(item) ?? []
  if (name === undefined) throw new Error(`Cannot translate the item: ${item}`)
  return [pascal(name), `Object.freeze({\n${toProperties(keyword, body).join('')}})`]
}

/** @param {string} rust */
function translateConstants(rust) {
  // A struct is there only to carry the constants of its `impl`.
  const items = [...rust.matchAll(ITEM)].filter(([, , item]) => !item.startsWith('pub struct'))
  const translated = items.map(([, comments, item]) => [toJsDoc(comments), ...translateItem(item)])
  const definitions = translated.map(([comment, name, value]) => `${comment}const ${name} = ${value}\n`)
  const names = translated.map(([, name]) => `${name},\n`).sort()
  return `'use strict'\n\n${definitions.join('\n')}\nmodule.exports = {\n${names.join('')}}\n`
}

module.exports = { translateConstants }
