'use strict'
// Engine options that the preload has set for every server of this thread. Those given in code win.

/** @type {Partial<import('./options').Settings>} */
const preset = {}

/** @param {string} name of an option, such as `ioThreads` */
const flagOf = (name) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`

module.exports = { preset, flagOf }
