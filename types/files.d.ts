import type { Writable } from 'node:stream'
import type { HeaderValue, Response } from './response.js'
import type { AnyRequest } from './unode.js'

export interface FileOptions {
  /** How long clients may use the file without asking again, in milliseconds. Default: 0. */
  maxAge?: number
  /** Tells clients that the file does not change within `maxAge`. Default: false. */
  immutable?: boolean
  /** Serves names under the root that start with a dot. Default: only `.well-known`. */
  dotfiles?: boolean
}

export interface SendFileOptions extends FileOptions {
  /** The folder under which the path is looked up. Nothing outside it is sent, even for a path that starts with a slash. */
  root?: string | URL
  /** Has the browser save the file: under its own name, or under the one given. */
  download?: boolean | string
}

export interface ServeStaticOptions extends FileOptions {
  /** A prefix to take off the URL's path, as in `'/static'`. A path without it is not found. */
  normalize?: string
  /** What a folder serves. Default: `'index.html'`. */
  index?: boolean | string | readonly string[]
  /** A folder with an index gets 301 to its URL with a closing slash, so that relative links work. Default: true. */
  redirect?: boolean
  /** The page of a single-page app, as in `'index.html'`. It answers page requests that find no file. */
  fallback?: string
  /**
   * Whether a miss, or a method other than GET and HEAD, goes to the next handler. If not, they are a 404 for `onError`
   * and a 405. Default: true.
   */
  fallthrough?: boolean
  /** Sends a `.br`, `.zst` or `.gz` sibling to a client that accepts it. Default: true. */
  precompressed?: boolean
  /** Sends ETag, and acts on the conditions that use it. Default: true. */
  etag?: boolean
  /** Sends Last-Modified, and acts on the conditions that use it. Default: true. */
  lastModified?: boolean
  /** Sends `X-Content-Type-Options: nosniff`. Default: true. */
  nosniff?: boolean
  /** Answers range requests. Default: true. */
  range?: boolean
}

export interface FixedOptions {
  /** Default: 200. */
  status?: number
  headers?: Readonly<Record<string, HeaderValue>>
}

/** A handler that the engine runs by itself when it is a route's only one and no middleware is in its way. */
export type DirectHandler = (req: AnyRequest, res: Response, next: (error?: unknown) => void) => void

/**
 * Serves the files of a folder. The whole path of the URL is looked up under it, less `normalize`. A relative folder is
 * resolved at this call, and need not exist yet.
 */
export function serveStatic(folder: string | URL, options?: ServeStaticOptions): DirectHandler

/** A reply that never changes. A string is text, bytes are copied at this call, and anything else is JSON. */
export function fixed(body?: unknown, options?: FixedOptions): DirectHandler

export interface FileStats {
  filePath: string
  /** As an HTTP date. */
  lastModified: string
  size: number
  /** Without a charset. */
  contentType: string
}

/** The facts of a regular file, or `undefined` if there is none. It blocks while it asks the disk. */
export function getFileStats(filePath: string): FileStats | undefined
/** The same as `res.sendFile(stats.filePath)`, and a 404 without `stats`. */
export function streamFile(res: Response, stats: FileStats | undefined): void
/** The same as `res.sendFile(path)`. A string stands in for the request's If-Modified-Since. */
export function sendFile(ifModifiedSince: string | AnyRequest, res: Response, path: string): void

/**
 * The reply as a Node stream, with backpressure. It is destroyed when the client leaves or asked for HEAD, which also
 * closes a file that is piped to it. Destroying it aborts the reply.
 */
export class uNodeWritable extends Writable {
  constructor(res: Response)
}
