'use strict'
// The real timers. A test runner's fake ones must not stop a server, as they do not stop Node's.

const { clearInterval, clearTimeout, setInterval, setTimeout } = require('node:timers')
const { scheduler } = require('node:timers/promises')
const { runInThisContext } = require('node:vm')

// Jest gives modules a copy of `process`, whose `nextTick` may be fake before this file loads.
/** @type {typeof process.nextTick} */
const nextTick = runInThisContext('process').nextTick

/**
 * The one in node:timers may be fake before this file loads, and no request would be taken again.
 * The tick makes a throw an uncaught exception.
 * @param {() => void} callback
 */
const setImmediate = (callback) => void scheduler.yield().then(() => nextTick(callback))

/** In milliseconds. A timer takes any longer delay for 1. */
const LONGEST_TIMER = 2 ** 31 - 1

module.exports = { clearInterval, clearTimeout, nextTick, setImmediate, setInterval, setTimeout, LONGEST_TIMER }
