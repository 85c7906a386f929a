import type { Readable } from 'node:stream'
import type { TlsSession } from './tls.js'

export type Params = Record<string, string>

/** The default type of `req.locals`. Give `App` or `Router` a type argument for an exact one. */
export interface Locals {
  [name: string]: unknown
}

/**
 * A request. It can be read from the call of a handler until that handler's first `await` or its
 * return; later, reading throws `UNODE_REQUEST_EXPIRED`. Values already taken, `params`, `locals`,
 * `valid`, `signal`, and a body promise or stream already started stay good.
 */
export interface Request<P = Params, L extends object = Locals, V = unknown> {
  /** The route's parameters, decoded. A wildcard is `'*'`. */
  params: P
  /** A place for middleware to leave values for later handlers. */
  locals: L
  /** What the route's schemas gave. It is set just before the last handler. */
  valid: V
  /** Aborts if the reply is cut short, as when the client leaves, or if a stream is still being written for HEAD. */
  readonly signal: AbortSignal
  /** In upper case. */
  readonly method: string
  /** Without the query, and not decoded. */
  readonly path: string
  /** By lower-case name, with repeats joined. */
  readonly headers: Readonly<Record<string, string | undefined>>
  /** The client's address, behind the proxies that `trustProxy` allows. Empty for the peer of a Unix socket. */
  readonly ip: string
  /** How the client connected: by `X-Forwarded-Proto`, if `trustProxy` allows. */
  readonly protocol: 'http' | 'https'
  /** Whether `protocol` is `'https'`. */
  readonly secure: boolean
  /** The connection's handshake, with the client's certificate. `undefined` without TLS. */
  readonly tls: TlsSession | undefined
  readonly httpVersion: '1.0' | '1.1' | '2.0' | '3.0'
  /** A header by its name in any letter case, or `''`. */
  getHeader(name: string): string
  /** The same as `path`. */
  getUrl(): string
  /** In lower case. */
  getMethod(): string
  /** The same as `method`. */
  getCaseSensitiveMethod(): string
  /** The query as it was sent, without its question mark. */
  getQuery(): string
  /** The first value of one query parameter, decoded. */
  getQuery(name: string): string | undefined
  /** The last value of each query parameter, decoded. */
  getQueryParams(): Record<string, string>
  /** A route parameter by position or name. */
  getParameter(key: number | string): string | undefined
  /** Visits each header line, with its name in lower case. */
  forEach(visitor: (name: string, value: string) => void): void
  /** A cookie's decoded value. */
  getCookie(name: string): string | undefined
  /**
   * The body as JSON, whatever its content type; `undefined` if it is empty. Rejects with an
   * `HttpError`: 400 for bad JSON, 413 over `bodyLimit`, 415 for an unknown charset or coding.
   */
  body<T = unknown>(): Promise<T>
  /** The body as text, within `bodyLimit`. */
  text(): Promise<string>
  /** The body's bytes, inflated if they were compressed, within `bodyLimit`. */
  bytes(): Promise<Buffer>
  /** The body as a stream, with backpressure and no size cap. */
  stream(): Readable
  /** A URL-encoded or multipart form, whole and within `bodyLimit`. Any other type is 415. */
  formData(options?: FormOptions): Promise<FormData>
  /** A multipart form part by part, with backpressure and no cap on its total size. */
  parts(options?: FormOptions): AsyncIterableIterator<Part>
  /**
   * A standard Request, for a library that takes one. It stays good across `await`. Its body is held to `bodyLimit` when
   * it is read whole, and only to the route's own as a stream.
   */
  toRequest(): globalThis.Request
}

/** Past either limit, reading fails with 413. */
export interface FormOptions {
  /** Fields and files together. Default: 1000. */
  maxParts?: number
  /** The size of one field or file. Default: none, beside `bodyLimit` for what is buffered. */
  maxPartSize?: number
}

/** One field or file of a multipart body. Read it before asking for the next, or it is skipped. */
export interface Part {
  readonly name: string
  /** Set for a file: the client's name for it, without any folder. */
  readonly filename: string | undefined
  /** The content type that the client claims. */
  readonly type: string
  readonly stream: Readable
  /** The whole part, within `bodyLimit`. */
  bytes(): Promise<Buffer>
  /** The whole part as text, within `bodyLimit`. */
  text(): Promise<string>
}
