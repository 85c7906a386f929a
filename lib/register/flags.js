'use strict'
// Reads `UNODE_OPTIONS`. Every engine option is a flag, and is checked by that option's own rule.

const { ENGINE_RULES, boolean, invalidOption } = require('../core/options')
const { flagOf } = require('../core/preset')

/** The preload's own. */
const SWITCHES = { express: boolean, off: boolean }
/** Their values are objects that text cannot stand for. */
const ONLY_IN_CODE = ['tls', 'broker']

/** @param {string} text */
function readPlain(text) {
  if (text === 'true' || text === 'false') return text === 'true'
  return /^\d+$/.test(text) ? Number(text) : text
}

/** @param {string} text */
function readPeers(text) {
  const value = readPlain(text)
  return typeof value === 'string' ? value.split(',') : value
}

/** @param {string} text */
function readMonitor(text) {
  const [, ipv6, host = ipv6, port] = /^(?:(?:\[(.+)\]|([^:]+)):)?(\d+)$/.exec(text) ?? []
  return Number(port) <= 65535 ? { host, port: Number(port) } : readPlain(text)
}

/**
 * The flags whose text is more than a boolean, a number or a word. `expects` replaces the rule's in a message.
 * @type {Record<string, { read: (text: string) => unknown, expects?: string }>}
 */
const SYNTAX = {
  entry: { read: String },
  trustProxy: { read: readPeers },
  proxyProtocol: { read: readPeers },
  monitor: { read: readMonitor, expects: '[HOST:]PORT' },
}

const RULES = Object.entries({ ...ENGINE_RULES, ...SWITCHES }).filter(([name]) => !ONLY_IN_CODE.includes(name))
const FLAGS = new Map(RULES.map(([name, rule]) => [flagOf(name), { name, rule }]))

/** @param {string} message */
const wrongFlag = (message) => invalidOption(`UNODE_OPTIONS: ${message}`)

/**
 * As in `NODE_OPTIONS`, double quotes keep spaces, and in them a backslash escapes the next character.
 * @param {string} text
 */
function splitWords(text) {
  const quoted = /"((?:[^"\\]|\\.)*)"/gs
  if (text.replace(quoted, '').includes('"')) throw wrongFlag('a quote is not closed')
  const words = text.match(/(?:[^\s"]|"(?:[^"\\]|\\.)*")+/gs) ?? []
  return words.map((word) => word.replace(quoted, (_, inner) => inner.replace(/\\(.)/gs, '$1')))
}

/**
 * Throws for the first flag that is unknown or has a wrong value. A repeated flag has its last value.
 * @param {string} text
 * @returns {Partial<import('../core/options').Settings> & { express?: boolean, off?: boolean }}
 */
function parseFlags(text) {
  /** @type {Record<string, unknown>} */
  const options = {}
  for (const words = splitWords(text); words.length > 0; ) {
    const [written, ...rest] = String(words.shift()).split('=')
    const spelling = written.replaceAll('_', '-')
    const isNegated = spelling.startsWith('--no-') && rest.length === 0
    const flag = FLAGS.get(isNegated ? spelling.replace('no-', '') : spelling)
    if (!flag) throw wrongFlag(`"${written}" is not a flag. The flags are: ${[...FLAGS.keys()].join(', ')}`)

    let given = rest.length > 0 ? rest.join('=') : undefined
    if (given === undefined && !isNegated && words[0]?.startsWith('-') === false) given = words.shift()
    const { read = readPlain, expects = flag.rule.expects } = SYNTAX[flag.name] ?? {}
    const value = given === undefined ? !isNegated : read(given)
    if (!flag.rule.accepts(value)) {
      throw wrongFlag(`${written} takes ${expects}${given === undefined ? '' : `, not "${given}"`}`)
    }
    options[flag.name] = value
  }
  return options
}

module.exports = { parseFlags }
