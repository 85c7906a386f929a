'use strict'
// The real timers. A test runner's fake ones must not stop a server, as they do not stop Node's.

const { clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } = require('node:timers')
const { runInThisContext } = require('node:vm')

// Jest gives modules a copy of `process`, whose `nextTick` may be fake before this file loads.
/** @type {typeof process.nextTick} */
const nextTick = runInThisContext('process').nextTick

/** In milliseconds. A timer takes any longer delay for 1. */
const LONGEST_TIMER = 2 ** 31 - 1

module.exports = { clearInterval, clearTimeout, nextTick, setImmediate, setInterval, setTimeout, LONGEST_TIMER }
