'use strict'
// The exports of node:http and node:https that the entries do not replace.

/**
 * Gives an entry whatever the running Node exports and it has no value for. Reads and writes go through
 * to Node's module, so `globalAgent` can be assigned, and what Node loads lazily stays unloaded.
 * @param {Record<string, unknown>} entry
 * @param {Record<string, any>} original
 */
function passOn(entry, original) {
  for (const name of Object.keys(entry)) if (entry[name] === undefined) delete entry[name]
  for (const name of Object.keys(original)) {
    if (name in entry) continue
    const { value } = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(original, name))
    if (value !== undefined && name !== 'globalAgent') entry[name] = value
    else {
      Object.defineProperty(entry, name, {
        configurable: true,
        enumerable: true,
        get: () => original[name],
        set: (next) => {
          original[name] = next
        },
      })
    }
  }
}

module.exports = { passOn }
