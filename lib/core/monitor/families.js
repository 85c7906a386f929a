'use strict'
// Reads a thread's Prometheus text into families, and gives each sample the label `thread`.
//
// Prometheus refuses a whole scrape for one bad line, so no line passes that has not been checked.

const { inspect } = require('node:util')

/** In characters, for each collector. */
const MAX_TEXT = 8 * 1024 * 1024

const NAME = '[a-zA-Z_:][\\w:]*'
const LABEL = String.raw`([a-zA-Z_]\w*)\s*=\s*("(?:[^"\\]|\\[\\"n])*")`
const NUMBER = String.raw`[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?|nan`
/** A timestamp is dropped, and so is an exemplar of OpenMetrics. */
const SAMPLE = new RegExp(
  String.raw`^(?<name>${NAME})(?:\s*\{(?<labels>(?:\s*${LABEL}\s*(?:,|(?=\})))*)\s*\}\s*|\s+)` +
    String.raw`(?<value>${NUMBER})(?:\s+[-\d.]+)?(?:\s+#.*)?$`,
  'i',
)
const LABELS = new RegExp(LABEL, 'g')
const METADATA = new RegExp(String.raw`^#\s+(HELP|TYPE)\s+(${NAME})(?:\s+(.*))?$`, 's')
const TYPES = ['counter', 'gauge', 'histogram', 'summary']
const SUFFIX = /_(bucket|sum|count)$/
const ENGINE_NAME = /^(unode_|http_server_(request_duration_seconds(_bucket|_sum|_count)?|active_requests)$)/

/** @typedef {{ help?: string, type?: string, samples: Map<string, string> }} Family samples by their series */

class Families {
  /** @type {Map<string, Family>} */
  #families = new Map()
  #threadLabel

  /** @param {number} thread */
  constructor(thread) {
    this.#threadLabel = `thread="${thread}"`
  }

  /**
   * Takes all of the text, or throws and takes none. A series that is here already keeps its value.
   * @param {unknown} text
   */
  add(text) {
    if (typeof text !== 'string') throw new TypeError(`it must give a string, not ${inspect(text, { depth: 0 })}`)
    if (text.length > MAX_TEXT) throw new RangeError(`it gave over ${MAX_TEXT} characters`)
    for (const [name, family] of this.#read(text)) {
      const known = this.#families.get(name)
      this.#families.set(name, known ? { ...known, samples: new Map([...family.samples, ...known.samples]) } : family)
    }
  }

  /** @returns {import('../../native/binding').MetricFamily[]} */
  list() {
    return [...this.#families].map(([name, { help, type, samples }]) => ({
      name,
      head: (help ? `# HELP ${name} ${help}\n` : '') + (type ? `# TYPE ${name} ${type}\n` : ''),
      samples: [...samples].map(([series, value]) => `${series} ${value}\n`).join(''),
    }))
  }

  /** @param {string} text */
  #read(text) {
    /** @type {Map<string, Family>} */
    const families = new Map()
    /** @param {string} name */
    const familyOf = (name) => {
      if (ENGINE_NAME.test(name)) throw new Error(`the name ${name} is the engine's`)
      /** @type {Family} */
      const family = families.get(name) ?? { samples: new Map() }
      families.set(name, family)
      return family
    }
    for (const line of text.split('\n').map((each) => each.trim())) {
      const [, keyword, subject, rest = ''] = METADATA.exec(line) ?? []
      if (keyword === 'HELP') familyOf(subject).help = rest.replace(/\\[\\n]|\\/g, (all) => all.padEnd(2, '\\'))
      else if (keyword === 'TYPE') familyOf(subject).type = TYPES.includes(rest) ? rest : 'untyped'
      if (line === '' || line.startsWith('#')) continue

      const { name, labels = '', value } = SAMPLE.exec(line)?.groups ?? {}
      const series = name && this.#seriesOf(name, labels)
      if (!series) throw new SyntaxError(`this is not Prometheus text: ${inspect(line.slice(0, 200))}`)
      const stem = name.replace(SUFFIX, '')
      const isPart = /histogram|summary/.test(families.get(stem)?.type ?? '')
      familyOf(isPart ? stem : name).samples.set(series, value)
    }
    return families
  }

  /**
   * `null` if a label is repeated or reserved. A `thread` of the program's own is renamed, as Prometheus would.
   * @param {string} name
   * @param {string} labels
   */
  #seriesOf(name, labels) {
    const pairs = [...labels.matchAll(LABELS)].map(([, key, value]) => [
      key === 'thread' ? 'exported_thread' : key,
      value,
    ])
    const keys = new Set(pairs.map(([key]) => key))
    if (keys.size < pairs.length || keys.has('__name__')) return null
    return `${name}{${[...pairs.map((pair) => pair.join('=')), this.#threadLabel].join(',')}}`
  }
}

module.exports = { Families }
