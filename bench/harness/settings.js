'use strict'
// What the command line can change. run.js fills this in before any suite is loaded.

const settings = {
  /** How many times each server is measured. */
  rounds: 3,
  /** How long one measurement lasts. A whole number. */
  seconds: 1,
  /** The Node that runs every Node server. */
  node: process.execPath,
  /** Start the servers and check their answers, but time nothing. */
  check: false,
}

module.exports = { settings }
