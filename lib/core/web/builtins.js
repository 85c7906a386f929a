'use strict'
// Node's own classes, as they were before any global was replaced, and how a stand-in takes their shape.

const { Headers: RealHeaders, Request: RealRequest, Response: RealResponse } = globalThis

/**
 * Puts `standIn` under `real`, with the same name and the same members, enumerable where those are.
 * @param {Function} standIn
 * @param {Function} real
 * @param {(key: string | symbol, descriptor: PropertyDescriptor) => PropertyDescriptor | undefined} [supply]
 *   gives a member that `standIn` does not define, such as one that a later Node adds
 */
function imitate(standIn, real, supply) {
  const { prototype } = standIn
  for (const key of Reflect.ownKeys(real.prototype)) {
    const descriptor = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(real.prototype, key))
    const member = Object.getOwnPropertyDescriptor(prototype, key) ?? supply?.(key, descriptor)
    if (member) Object.defineProperty(prototype, key, { ...descriptor, ...member, enumerable: descriptor.enumerable })
  }
  Object.setPrototypeOf(prototype, real.prototype)
  Object.defineProperty(standIn, 'name', { value: real.name })
}

module.exports = { RealHeaders, RealRequest, RealResponse, imitate }
