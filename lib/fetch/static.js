'use strict'
// Static files as middleware for Hono, Elysia and H3, or as a function of a plain Request. The engine
// works out the answer, and sends the bytes unless other middleware reads them first.

const { statSync } = require('node:fs')
const { join, resolve } = require('node:path')
const { isFieldValue } = require('../core/exchange/fields')
const { FileSite, isOverload, readFileBody } = require('../core/content/files')
const { boolean, callable, either, integer, invalidOption, text } = require('../core/options')
const { Body, closeBytes } = require('./body')
const { requestOf } = require('./context')
const { hasLength, toPairs } = require('../core/web/head-lines')
const { pickChecked } = require('./options')
const { LightResponse } = require('./response')
const { decodePath, respelling, splitUrl } = require('./static-path')

const ENCODINGS = ['br', 'gzip', 'zstd', 'deflate']
const ALLOW = 'allow:GET, HEAD, OPTIONS\n'

/**
 * @param {string} expects
 * @param {(item: any) => boolean} accepts
 * @returns {import('../core/options').Rule}
 */
const listOf = (expects, accepts) => ({
  expects: `a list of ${expects}`,
  accepts: (value) => Array.isArray(value) && value.every(accepts),
})
const count = integer(0, Number.MAX_SAFE_INTEGER)
const RULES = {
  ...{ cwd: text, root: text, normalize: text, rewrite: callable, found: callable, notFound: callable },
  ...{ index: boolean, lastModified: boolean, nosniff: boolean, range: boolean, fallthrough: boolean },
  ...{ cache: boolean, max: count, maxSize: count, etag: boolean, maxAge: count, immutable: boolean },
  encodings: either(
    boolean,
    listOf(ENCODINGS.join(', '), (name) => ENCODINGS.includes(name)),
  ),
  cacheControl: either(
    boolean,
    listOf('directives', (directive) => typeof directive === 'string' && isFieldValue(directive)),
  ),
}

/** @param {Record<string, any>} options */
function cacheControlOf({ cacheControl, maxAge, immutable }) {
  if (cacheControl === false || (!cacheControl && maxAge === undefined && !immutable)) return undefined
  const directives = Array.isArray(cacheControl) ? [...cacheControl] : ['public']
  if (maxAge !== undefined) directives.push(`max-age=${maxAge}`)
  if (immutable) directives.push('immutable')
  return directives.join(', ') || undefined
}

/** Left alone, the engine's own limits apply: its cache notices changes. @param {Record<string, any>} options */
function cacheLimitsOf({ cache, max, maxSize }) {
  if (cache === false) return { files: 0, size: 0 }
  if (!cache && max === undefined && maxSize === undefined) return undefined
  return { files: max ?? 1024, size: maxSize ?? 1024 * 1024 }
}

/**
 * @param {import('../core/content/files').FileBody} file
 * @returns {import('./body').LazySource}
 */
const sourceOf = (file) => ({
  send: (exchange, status, head) => exchange.replyWithFile(status, head, file),
  stream() {
    const pieces = readFileBody(file)
    return new ReadableStream({
      type: 'bytes',
      async pull(controller) {
        const { done, value } = await pieces.next()
        if (done) closeBytes(controller)
        else controller.enqueue(new Uint8Array(value))
      },
    })
  },
})

/** @param {any} context */
const isHono = (context) => typeof context.newResponse === 'function'

class ServeStatic {
  #options
  #root
  #site

  /**
   * @param {any} [root]
   * @param {any} [given]
   */
  constructor(root, given) {
    const merged = typeof root === 'object' && root !== null ? root : { ...given, root: root ?? given?.root }
    const options = pickChecked(merged, RULES)
    const { encodings = true, etag, lastModified, nosniff, range } = options
    this.#options = options
    this.#root = resolve(options.cwd ?? '', options.root ?? '')
    if (!statSync(this.#root, { throwIfNoEntry: false })?.isDirectory()) {
      throw invalidOption(`The root of serveStatic is not a folder: ${this.#root}`)
    }
    this.#site = new FileSite({
      ...{ root: this.#root, etag, lastModified, nosniff, range },
      index: options.index ? ['index.html'] : [],
      // The engine does not know the path that the client asked for.
      redirect: false,
      cacheControl: cacheControlOf(options),
      keep: cacheLimitsOf(options),
      compress: encodings === true ? ENCODINGS : encodings || [],
    })
  }

  middleware() {
    /**
     * @param {any} context
     * @param {unknown} [next]
     */
    return async (context, next) => this.#serve(context, typeof next === 'function' ? next : undefined)
  }

  /**
   * @param {any} context
   * @param {Function | undefined} next
   */
  #serve(context, next) {
    const { method, url, headers } = requestOf(context)
    const reads = method === 'GET' || method === 'HEAD'
    if (context.finalized || (!reads && this.#options.fallthrough)) return next?.()
    const { path: asked, query } = splitUrl(url)
    const decoded = decodePath(asked)
    if (decoded === null) return this.#miss(context, next, asked)
    const path = this.#rewrite(decoded)
    const encoded = path.toWellFormed().replace(/[^\w./-]+/g, encodeURIComponent)
    const lookup = this.#site.answerUrl(encoded, { method, header: (name) => headers.get(name) })
    /** @param {import('../core/content/files').FileAnswer | null} answer */
    const respond = (answer) => {
      if (answer === null) return this.#miss(context, next, path)
      const link = reads ? respelling(asked, isHono(context)) : null
      return link === null
        ? this.#hit(context, method, answer)
        : respondIn(context, 301, `location:${link}${query}\n`, null)
    }
    if (!(lookup instanceof Promise)) return respond(lookup)
    return lookup.then(respond, (error) => {
      if (!isOverload(error)) throw error
      return respondIn(context, 503, '', null)
    })
  }

  /** @param {string} path */
  #rewrite(path) {
    const { normalize = '', rewrite } = this.#options
    const prefix = normalize.endsWith('/') ? normalize.slice(0, -1) : normalize
    const inner = path === prefix || path.startsWith(`${prefix}/`) ? path.slice(prefix.length) || '/' : path
    const rewritten = rewrite ? String(rewrite(inner)) : inner
    return rewritten.startsWith('/') ? rewritten : `/${rewritten}`
  }

  /**
   * @param {any} context
   * @param {Function | undefined} next
   * @param {string} path
   */
  async #miss(context, next, path) {
    const { notFound, fallthrough } = this.#options
    const given = await notFound?.(context, join(this.#root, join('/', path)))
    if (given !== undefined) return given
    if (fallthrough) return next?.()
    return isHono(context) ? context.notFound() : new Response('Not Found', { status: 404 })
  }

  /**
   * @param {any} context
   * @param {string} method
   * @param {import('../core/content/files').FileAnswer} answer
   */
  #hit(context, method, { status, head, body: file, path }) {
    if (method === 'OPTIONS') return respondIn(context, 204, ALLOW, null)
    if (method !== 'GET' && method !== 'HEAD') return respondIn(context, 405, ALLOW, null)
    // Frameworks drop the body for HEAD, and the length would go with it.
    const length = file && method === 'HEAD' && !hasLength(head) ? `content-length:${file.length}\n` : ''
    const body = file ? new Body(sourceOf(file)) : null
    return respondIn(context, status, head + length, body, () => this.#options.found?.(context, path))
  }
}

/**
 * @param {any} context
 * @param {number} status
 * @param {string} head
 * @param {Body | null} body
 * @param {() => void} [onFound] may change the headers on Hono's context
 */
function respondIn(context, status, head, body, onFound) {
  /** @type {any} */
  const content = /** @type {unknown} */ (Response) === LightResponse ? body : (body?.stream ?? null)
  const headers = toPairs(head)
  if (isHono(context)) for (const [name, value] of headers) context.header(name, value, { append: name === 'vary' })
  onFound?.()
  return isHono(context) ? context.newResponse(content, status) : new Response(content, { status, headers })
}

/**
 * @param {unknown} [root]
 * @param {unknown} [options]
 */
const serveStatic = (root, options) => new ServeStatic(root, options).middleware()

module.exports = { ServeStatic, serveStatic }
