import type { AnyData } from './upgrade-data.js'
import type { Upgradable } from './websocket.js'
import type { SendFileOptions } from './files.js'

/** Text, which is sent as UTF-8, or bytes. */
export type BodyPiece = string | ArrayBufferView | ArrayBuffer

export type HeaderValue = string | number | readonly (string | number)[]

export interface SetCookieOptions {
  /** In seconds. */
  maxAge?: number
  expires?: Date
  /** Default: `'/'`. */
  path?: string
  domain?: string
  /** Default: false, but true with `sameSite: 'none'` or `partitioned`, which browsers demand. */
  secure?: boolean
  /** Another name for `secure`. */
  isSecure?: boolean
  /** Default: true. */
  httpOnly?: boolean
  /** Another name for `httpOnly`. */
  isHttpOnly?: boolean
  /** Default: `'Lax'`. `false` leaves it out. */
  sameSite?: 'Lax' | 'Strict' | 'None' | 'lax' | 'strict' | 'none' | 'LAX' | 'STRICT' | 'NONE' | false
  partitioned?: boolean
}

/**
 * A reply. It stays valid across `await`. The status and headers may be set in any order until the
 * first byte; once it is `done`, writing does nothing.
 */
export interface Response<UserData = AnyData> extends Upgradable<UserData> {
  statusCode: number
  /** The reply has ended, or the client has left. */
  readonly done: boolean
  readonly headersSent: boolean
  status(code: number): this
  /** Sets a header, in place of any earlier value. Only Set-Cookie accumulates. Throws for a line break. */
  header(name: string, value: HeaderValue): this
  /** A header that was set on this reply. */
  getHeader(name: string): string | undefined
  removeHeader(name: string): this
  /** Adds a cookie. The value is percent-encoded where it must be. */
  setCookie(name: string, value: string, options?: SetCookieOptions): this
  /** Expires a cookie. `path` and `domain` must be those that it was set with. */
  clearCookie(name: string, options?: SetCookieOptions): this
  /** Sends a string as text; bytes, streams, a Blob and a standard Response as they are; and anything else as JSON. */
  send(body?: unknown): this
  json(value: unknown): this
  /** The default status is 302. */
  redirect(url: string, status?: number): this
  /** Sends a piece at once. After `false`, await `drained()`: a writer that is 64 MiB ahead is aborted. */
  write(piece: BodyPiece): boolean
  /** Resolves when there is room to write again, or the client has left. */
  drained(): Promise<void>
  end(piece?: BodyPiece): this
  /** Sends a Node or web stream, or any async iterable, with backpressure. A failure goes to `onError`. */
  stream(source: AsyncIterable<BodyPiece>): Promise<void>
  /** Starts a stream of server-sent events. */
  sse(options?: EventStreamOptions): EventStream
  /**
   * Sends a file, honouring conditional and range headers. A missing one is a 404 for `onError`.
   * Give `root` whenever a client has a say in `path`.
   */
  sendFile(path: string | URL, options?: SendFileOptions): this
  /** Called once if the reply is cut short, or if a stream is still being written for HEAD. */
  onAborted(listener: () => unknown): this
  /** Called once when the reply has been written or cut short. */
  onFinish(listener: (aborted: boolean) => unknown): this
  /** Breaks the reply off. */
  close(): this
  /** Sets the status from a line such as `'404 Not Found'`. */
  writeStatus(line: string): this
  /** Adds a header line, and keeps earlier ones of that name. */
  writeHeader(name: string, value: HeaderValue): this
  /** Calls `writes`. Replies are always sent in as few packets as possible. */
  cork(writes: () => void): this
  /** Gets the request body piece by piece, without backpressure. `req.stream()` has it. */
  onData(listener: (piece: ArrayBuffer, isLast: boolean) => unknown): this
  /** The peer's IP address, as ASCII. */
  getRemoteAddressAsText(): ArrayBuffer
}

export interface EventStreamOptions {
  /** Milliseconds between comments that keep proxies from closing a quiet stream. 0 sends none. Default: 15 s. */
  heartbeat?: number
  /** Milliseconds that a client should wait before it reconnects. */
  retry?: number
}

/** A stream of server-sent events. It ends by itself when the App closes. */
export interface EventStream {
  readonly closed: boolean
  /** The id that a reconnecting client saw last. */
  readonly lastEventId: string | undefined
  /** Aborts when the client leaves. */
  readonly signal: AbortSignal
  /** Sends a string as it is, and anything else as JSON. After `false`, await `drained()`. */
  send(data: unknown, fields?: { event?: string; id?: string | number }): boolean
  comment(text: string): boolean
  /** What is published to the topic becomes an event of this stream, until it ends. */
  subscribe(topic: string | ArrayBuffer | ArrayBufferView): this
  unsubscribe(topic: string | ArrayBuffer | ArrayBufferView): this
  /** Resolves when there is room to send again, or the client has left. */
  drained(): Promise<void>
  /** Called once when the stream is over, whichever side ended it. */
  onClose(listener: () => unknown): this
  close(): void
}
