'use strict'
// What `fetch()` gave. Node decodes such a body but leaves its headers as they came, so they have to
// be put right before it is sent on.

const { RealHeaders } = require('./builtins')

/** They describe one connection, and must not pass to the next. */
const HOP_BY_HOP = ['connection', 'keep-alive', 'proxy-connection', 'te', 'trailer', 'transfer-encoding', 'upgrade']
const OF_ENCODED_BYTES = ['content-encoding', 'content-length', 'content-digest', 'repr-digest', 'content-md5']

/** The content coding that each fetched body came in, or ''. @type {WeakMap<object, string>} */
const codings = new WeakMap()

/** @param {string} coding */
function isDecodedByNode(coding) {
  if (/^(x-gzip|gzip|deflate|br)$/.test(coding)) return true
  const [major, minor] = (process.versions.undici ?? '0.0').split('.').map(Number)
  return coding === 'zstd' && (major > 7 || (major === 7 && minor >= 11))
}

/** @param {{ type?: unknown }} response */
const isFetched = ({ type }) => type === 'basic' || type === 'cors'

/**
 * Marks the body, so that it is recognised inside another Response.
 * @param {Response} response
 */
function noteFetched({ body, headers }) {
  if (body) codings.set(body, headers.get('content-encoding') ?? '')
}

/** @param {object} stream */
const codingOf = (stream) => codings.get(stream)

/**
 * @param {string | undefined} coding what `codingOf` gave for the stream that was split
 * @param {object[]} branches
 */
function noteBranches(coding, branches) {
  if (coding !== undefined) for (const branch of branches) codings.set(branch, coding)
}

/** @param {Headers} headers */
function dropHopByHop(headers) {
  const named = headers.get('connection')?.match(/[\w-]+/g) ?? []
  for (const name of [...named, ...HOP_BY_HOP]) headers.delete(name)
}

/**
 * Headers that match the bytes.
 * @param {Headers} given
 * @param {string} coding the one that the body came in
 */
function forwardedHeaders(given, coding) {
  const headers = new RealHeaders(given)
  dropHopByHop(headers)
  if (!coding.split(',').every((name) => isDecodedByNode(name.trim().toLowerCase()))) return headers
  for (const name of OF_ENCODED_BYTES) headers.delete(name)
  const tag = headers.get('etag')
  if (tag?.startsWith('"')) headers.set('etag', `W/${tag}`)
  return headers
}

module.exports = { isDecodedByNode, isFetched, noteFetched, codingOf, noteBranches, dropHopByHop, forwardedHeaders }
