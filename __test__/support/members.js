'use strict'
// Observing an object through every member that it has, so that two can be compared.

const assert = require('node:assert/strict')
const { inspect } = require('node:util')

/** A value in a form that `deepStrictEqual` can see into. */
async function plain(value) {
  if (value instanceof Promise) return { promised: await outcome(() => value.then(plain), false) }
  if (value instanceof Headers) return { headers: [...value] }
  if (value instanceof AbortSignal) return { aborted: value.aborted }
  if (value instanceof ReadableStream) return { locked: value.locked }
  if (value instanceof Blob) return { type: value.type, name: value.name, text: await value.text() }
  if (value instanceof FormData) return Promise.all([...value].map(async ([name, part]) => [name, await plain(part)]))
  if (value instanceof Request) return { url: value.url, headers: [...value.headers], text: await value.text() }
  if (value instanceof Response) return { status: value.status, headers: [...value.headers], text: await value.text() }
  if (typeof value?.next === 'function') return { tag: value[Symbol.toStringTag], items: [...value] }
  return value
}

/** What `action` gives or throws. A throw and a rejection are told apart, unless `isPlain` is false. */
async function outcome(action, isPlain = true) {
  try {
    return { value: await (isPlain ? plain(action()) : action()) }
  } catch (error) {
    return { name: error.name, message: error.message }
  }
}

/** The names that `for…in` finds, inherited ones included. */
function namesOf(object) {
  const names = []
  for (const name in object) names.push(name)
  return names.sort()
}

/** Reads a member, or calls it twice if it is a method, and then looks at what that did to the body. */
async function observe(object, name) {
  const use = () => (typeof object[name] === 'function' ? object[name]() : object[name])
  const uses = [await outcome(use), await outcome(use)]
  return { uses, length: object[name]?.length, bodyUsed: object.bodyUsed, locked: object.body?.locked }
}

const STATES = {
  new: () => {},
  'with its stream made': (object) => object.body,
  read: (object) => object.text(),
}

/**
 * Asserts that two objects agree in each member of `model`, whatever state their bodies are in.
 * `both(action)` makes a new pair, and resolves to what `action` gives for each.
 */
async function compareMembers(both, model) {
  const isMethod = (name) => typeof model[name] === 'function'
  const names = namesOf(model)
  for (const group of [names.filter((name) => !isMethod(name)), ...names.filter(isMethod).map((name) => [name])]) {
    for (const [state, prepare] of Object.entries(STATES)) {
      const [ours, real] = await both(async (object) => {
        await prepare(object)
        const seen = {}
        for (const name of group) seen[name] = await observe(object, name)
        return { state, seen }
      })
      assert.deepEqual(ours, real)
    }
  }
}

/** What can be seen of an object without using it. */
const looksOf = (object) => ({
  names: namesOf(object),
  keys: Object.keys(object),
  json: JSON.stringify(object),
  text: String(object),
  class: object.constructor,
  shown: inspect(object),
})

module.exports = { outcome, namesOf, compareMembers, looksOf }
