'use strict'
// The file names that need none of `send`'s rules. All others, the hostile ones among them, are left to it.

/**
 * A segment that starts with a dot, an empty one, a backslash, a control character, or a
 * character that Windows gives a meaning.
 */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const NEEDS_RULES = /(?:^|\/)\.|\/\/|[\\:\x00-\x1f]/

/** @param {string} name with forward slashes */
const isOrdinaryName = (name) => name !== '' && !NEEDS_RULES.test(name)

/**
 * The name that a URL's path stands for, or null if it is not an ordinary one.
 * @param {string} path
 */
function ordinaryNameOf(path) {
  try {
    const name = path.includes('%') ? decodeURIComponent(path) : path
    return isOrdinaryName(name) ? name : null
  } catch {
    return null
  }
}

module.exports = { isOrdinaryName, ordinaryNameOf }
