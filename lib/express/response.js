'use strict'
// `res.send` and `res.json` for the usual reply. They decide before they change anything, so that
// every other call reaches Express's own method untouched.

const { canEndInEngine, openTable } = require('../http/internal')
const { entityTag } = require('./etag')
const { memoize } = require('../core/memo')
const { headerOf } = require('./request')

const HTML = 'text/html; charset=utf-8'
const JSON_TYPE = 'application/json; charset=utf-8'
const BINARY = 'application/octet-stream'

/** @param {import('./installation').Installation} installation */
function createResponse(installation) {
  const stock = installation.express.response
  const response = Object.create(stock)
  const { send: stockSend, json: stockJson, get, set, type } = stock
  if (!installation.knows() || !installation.defines('./lib/response', stockSend, stockJson, get, set, type)) {
    return response
  }
  const { wetag: weakTag, etag: strongTag, setCharset } = installation.require('./lib/utils')

  /** What Express makes of a Content-Type when the body is a string. */
  const inUtf8 = memoize((given) => {
    let result = given
    set.call(
      { setHeader: (/** @type {string} */ _name, /** @type {string} */ value) => (result = value) },
      'Content-Type',
      setCharset(given, 'utf-8'),
    )
    return result
  })

  /**
   * Express's versions go through these methods, so a replacement must see its calls.
   * @param {any} res
   */
  const hasStockHelpers = (res) => res.get === get && res.set === set && res.type === type

  /**
   * @param {any} res
   * @param {unknown} body
   * @returns {boolean} false if nothing was done
   */
  function sendUsual(res, body) {
    const isText = typeof body === 'string'
    if (!(isText || Buffer.isBuffer(body)) || stock.send !== stockSend || !hasStockHelpers(res)) return false
    const { req, statusCode } = res
    const tagOf = res.app.settings['etag fn']
    if (statusCode === 204 || statusCode === 205 || statusCode === 304) return false
    if (tagOf !== weakTag && tagOf !== strongTag && tagOf !== undefined) return false
    if (headerOf(req, 'if-none-match') || headerOf(req, 'if-modified-since')) return false
    const headers = openTable(res)
    if (headers === null || headers['transfer-encoding'] !== undefined) return false

    const given = headers['content-type']?.[1]
    if (given === undefined) headers['content-type'] = ['Content-Type', isText ? HTML : BINARY]
    else if (!given || typeof given !== 'string') return false
    else if (isText && given !== JSON_TYPE) res.setHeader('Content-Type', inUtf8(given))

    // The engine takes text as it is. Middleware that has replaced `end` gets bytes, as from Express,
    // which also saves encoding the text once for its length, once for its tag and once to write it.
    const isEncoded = isText && (tagOf !== undefined || body.length >= 1000) && !canEndInEngine(res)
    const payload = isEncoded ? Buffer.from(body) : body
    const length = typeof payload === 'string' ? Buffer.byteLength(payload) : payload.length
    headers['content-length'] = ['Content-Length', `${length}`]
    if (tagOf !== undefined && !headers.etag?.[1])
      headers.etag = ['ETag', entityTag(payload, length, tagOf === weakTag)]
    if (req.method === 'HEAD') res.end()
    else res.end(payload, typeof payload === 'string' ? 'utf8' : undefined)
    return true
  }

  response.send = function send(/** @type {unknown[]} */ ...args) {
    return args.length === 1 && sendUsual(this, args[0]) ? this : stock.send.apply(this, args)
  }

  response.json = function json(/** @type {unknown[]} */ ...args) {
    const { settings } = this.app
    const isFormatted = settings['json escape'] || settings['json replacer'] || settings['json spaces']
    if (args.length !== 1 || isFormatted || stock.json !== stockJson || !hasStockHelpers(this)) {
      return stock.json.apply(this, args)
    }
    const body = JSON.stringify(args[0])
    const headers = openTable(this)
    if (headers !== null && headers['content-type'] === undefined) headers['content-type'] = ['Content-Type', JSON_TYPE]
    else if (!this.get('Content-Type')) this.set('Content-Type', 'application/json')
    return this.send(body)
  }

  return response
}

module.exports = { createResponse }
