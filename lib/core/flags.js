'use strict'
// Node's own flags, for which it has no API.

/**
 * Whether the command line or `NODE_OPTIONS` has it.
 * @param {string} flag
 */
function hasFlag(flag) {
  const given = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? '').split(/[\s"]+/)]
  return given.some((each) => each.split('=')[0].replaceAll('_', '-') === flag)
}

module.exports = { hasFlag }
