'use strict'
// A router's stack behind a proxy that counts its edits, so that a request need not compare every
// layer that it skips. Only a new router gets one: later, someone may hold the array itself.

/** @import { Layer, Router } from './shapes' */

/** @typedef {{ layers: Layer[], version: number }} Watch no two stacks, or states of one, share a version */

/** By proxy. @type {WeakMap<Layer[], Watch>} */
const watches = new WeakMap()
let versions = 0

/** @param {Router} router which no code outside Express has seen */
function watchStack(router) {
  const layers = router.stack
  if (!Array.isArray(layers)) return
  const watch = { layers, version: ++versions }
  // Assignments and the methods of arrays all end in one of these.
  router.stack = new Proxy(layers, {
    defineProperty(target, key, descriptor) {
      watch.version = ++versions
      return Reflect.defineProperty(target, key, descriptor)
    },
    deleteProperty(target, key) {
      watch.version = ++versions
      return Reflect.deleteProperty(target, key)
    },
  })
  watches.set(router.stack, watch)
}

/** @param {Layer[]} stack */
const watchOf = (stack) => watches.get(stack)

module.exports = { watchStack, watchOf }
