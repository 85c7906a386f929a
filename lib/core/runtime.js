'use strict'
// What the JavaScript runtime lets the engine share with it.

/** Bun and Deno only imitate libuv, and Electron turns it from a loop of its own. */
const HAS_LIBUV = ['bun', 'deno', 'electron'].every((runtime) => process.versions[runtime] === undefined)

/** Whether a socket can pass between the engine and Node as a descriptor. */
const PASSES_DESCRIPTORS = HAS_LIBUV && process.platform !== 'win32'

module.exports = { HAS_LIBUV, PASSES_DESCRIPTORS }
