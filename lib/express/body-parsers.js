'use strict'
// `express.json`, `urlencoded`, `text` and `raw`, for a plain UTF-8 body that came with its head.
// Until such a body has parsed, nothing is changed: every other one, and every error, is Express's.

const { createRequire } = require('node:module')
const { arrivedBody, exchangeOf, readArrivedBody } = require('../http/internal')
const { parsePlainForm } = require('./form')
const { hasOnly } = require('./known-options')
const { memoize } = require('../core/memo')
const { headerOf } = require('./request')

const DEFAULT_LIMIT = 100 * 1024
const USUAL_OPTIONS = new Set(['limit', 'type', 'inflate', 'strict', 'extended', 'parameterLimit', 'depth'])
const OPENS_STRUCTURE = /^[ \t\n\r]*[[{]/
const BYTE_ORDER_MARK = '\ufeff'
/** A type without parameters, or with UTF-8 as its only one. */
const PLAIN_TYPE = /^([\w.+-]+\/[\w.+-]+)(?:; ?charset=utf-8)?$/i

const plainTypeOf = memoize((header) => PLAIN_TYPE.exec(header)?.[1].toLowerCase() ?? null)

/** @param {string | Buffer} body */
function toText(body) {
  if (typeof body === 'string') return body
  const text = body.toString()
  return text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text
}

/**
 * From the options to a function that gives `req.body`, or `undefined` to leave the body to Express.
 * @type {Record<string, { type: string, reader(options: any, major: number): (body: string | Buffer) => unknown }>}
 */
const KINDS = {
  json: {
    type: 'application/json',
    reader: () => (body) => {
      const text = toText(body)
      try {
        return OPENS_STRUCTURE.test(text) ? JSON.parse(text) : undefined
      } catch {
        return undefined
      }
    },
  },
  urlencoded: {
    type: 'application/x-www-form-urlencoded',
    reader({ extended, parameterLimit }, major) {
      // Only here is the parser node:querystring, whose results inherit nothing.
      const isBare = major === 4 && extended === false
      return (body) => parsePlainForm(toText(body), isBare ? Object.create(null) : {}, parameterLimit) ?? undefined
    },
  },
  text: { type: 'text/plain', reader: () => toText },
  raw: {
    type: 'application/octet-stream',
    reader: () => (body) => (typeof body === 'string' ? Buffer.from(body, 'latin1') : body),
  },
}

/**
 * @param {import('./installation').Installation} installation
 * @param {string} name
 */
function withPlainBodyPath(installation, name) {
  const { express, major } = installation
  const kind = KINDS[name]
  const parseSize = createRequire(installation.require.resolve('body-parser'))('bytes').parse

  return (/** @type {any} */ options) => {
    const stockParser = express[name](options)
    const given = options || {}
    if (!hasOnly(given, USUAL_OPTIONS)) return stockParser

    /** @type {unknown[]} */
    const types = [given.type || kind.type].flat()
    const limit = parseSize(given.limit ?? DEFAULT_LIMIT)
    const read = kind.reader(given, major)

    /** @type {Record<string, (req: any, res: any, next: () => void) => void>} */
    const named = {
      // Monitoring agents and route listings know middleware by its name.
      [stockParser.name](req, res, next) {
        if (exchangeOf(req) === undefined || req._body) return stockParser(req, res, next)
        const length = headerOf(req, 'content-length')
        if (length === undefined && headerOf(req, 'transfer-encoding') === undefined) {
          if (major === 4) req.body ||= {}
          else if (!('body' in req)) req.body = undefined
          return next()
        }

        const body = arrivedBody(req)
        const isPlain =
          body !== null &&
          body.length > 0 &&
          body.length <= limit &&
          body.length === Number(length) &&
          headerOf(req, 'content-encoding') === undefined &&
          types.includes(plainTypeOf(`${headerOf(req, 'content-type')}`))
        const value = isPlain ? read(body) : undefined
        if (value === undefined) return stockParser(req, res, next)
        req.body = value
        if (major === 4) req._body = true
        readArrivedBody(req, next)
      },
    }
    return named[stockParser.name]
  }
}

/** @param {import('./installation').Installation} installation */
function createBodyParsers(installation) {
  const isKnown = installation.knows('body-parser')
  return Object.fromEntries(
    Object.keys(KINDS).map((name) => {
      const stock = installation.express[name]
      const isStock = isKnown && installation.defines(`body-parser/lib/types/${name}`, stock)
      return [name, isStock ? withPlainBodyPath(installation, name) : stock]
    }),
  )
}

module.exports = { createBodyParsers }
