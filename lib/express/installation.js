'use strict'
// The user's Express: where it is, and which of its parts are ones that we know how to speed up.

const { readFileSync } = require('node:fs')
const { createRequire } = require('node:module')
const { codedError } = require('../core/errors')

/** The releases whose behaviour the fast paths reproduce. */
const KNOWN_VERSIONS = {
  express: /^(4\.(18|19|20|21|22)|5\.[123])\.\d+$/,
  router: /^2\.[23]\.\d+$/,
  'body-parser': /^(1\.20|2\.[234])\.\d+$/,
  send: /^(0\.1[89]|1\.2)\.\d+$/,
  'serve-static': /^(1\.1[56]|2\.2)\.\d+$/,
}

/** The fast paths print none of the lines that `DEBUG` asks these packages for. */
const ASKS_FOR_DEBUG_LINES = /(^|[\s,])(\*|(express|router|send|body-parser)(:\S*|\*)?)($|[\s,])/

class Installation {
  #isTraced = ASKS_FOR_DEBUG_LINES.test(process.env.DEBUG ?? '')

  /** @param {string} entry the path of Express's main file */
  constructor(entry) {
    /** Loads as Express itself would. */
    this.require = createRequire(entry)
    /** @type {any} */
    this.express = this.require(entry)
    this.major = Number.parseInt(this.versionOf('express'), 10)
  }

  /**
   * @param {keyof KNOWN_VERSIONS} name
   * @returns {string}
   */
  versionOf(name) {
    try {
      return this.require(name === 'express' ? './package.json' : `${name}/package.json`).version
    } catch {
      return 'unknown'
    }
  }

  /** @param {...keyof KNOWN_VERSIONS} dependencies those that matter besides Express itself */
  knows(...dependencies) {
    const names = /** @type {const} */ (['express', ...dependencies])
    return !this.#isTraced && names.every((name) => KNOWN_VERSIONS[name].test(this.versionOf(name)))
  }

  /**
   * False once something, such as a preloaded monitoring agent, has replaced one of the functions.
   * An agent's wrapper takes the name and length of what it wraps, so only the file can tell.
   * @param {string} file as Express would require it
   * @param {...Function} functions
   */
  defines(file, ...functions) {
    const text = readFileSync(this.require.resolve(file), 'utf8')
    return functions.every((each) => text.includes(Function.prototype.toString.call(each)))
  }
}

/**
 * The importer's comes first: where this package is linked or hoisted, its own neighbour may be another Express.
 * @param {string | undefined} importer
 */
function findExpress(importer) {
  for (const file of [importer, __filename, process.argv[1]]) {
    if (!file) continue
    let entry
    try {
      // Tracers such as `@vercel/nft` follow only the first form.
      entry = file === __filename ? require.resolve('express') : createRequire(file).resolve('express')
    } catch {
      continue
    }
    return new Installation(entry)
  }
  const message = 'unode-rs/express speeds up your own Express, which is not installed. Run: npm install express'
  throw codedError('UNODE_EXPRESS_MISSING', message)
}

module.exports = { Installation, findExpress }
