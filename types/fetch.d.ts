/// <reference types="node" />

import type { Stats } from './app.js'
import type { EngineOptions, MetricsCollector, MonitorAddress, PurgeTarget } from './engine.js'
import type { TlsOptions, TlsSession } from './tls.js'
import type { Publisher, WebSocketBehavior } from './websocket.js'

/** The second argument of a handler, which Hono shows as `c.env`. A new object for each request. */
export interface FetchEnv {
  server: Server
}

export type FetchHandler = (request: Request, env: FetchEnv) => Response | PromiseLike<Response>

/** A function is called with the server, and awaited. A promise is awaited. */
export type ShutdownHandler = ((server: Server) => unknown) | PromiseLike<unknown>

/** `info` and `warn` get printf-style arguments. `error` gets an Error. */
export interface FetchLogger {
  error(error: Error): void
  info?(format: string, ...args: unknown[]): void
  warn?(format: string, ...args: unknown[]): void
  debug?(format: string, ...args: unknown[]): void
}

/** The TLS keys among uWebSockets.js's `AppOptions`. The others are ignored. */
export interface UwsTlsOptions {
  key_file_name?: string
  cert_file_name?: string
  /** Clients are asked for a certificate, but need not show one. */
  ca_file_name?: string
  passphrase?: string
  /** Narrows the cipher suites. */
  ssl_ciphers?: string
  [ignored: string]: unknown
}

export interface ServeOptions extends EngineOptions {
  /** The handler, or an object such as a Hono app that has one. */
  fetch: FetchHandler | { fetch: FetchHandler }
  /** The address or host name to listen on. Default: `'::'`, which is every address. */
  bind?: string
  /** Another name for `bind`. */
  hostname?: string
  /** Default: any free port. */
  port?: number | `${number}` | null
  /** The host in the URL of a request without a Host header. Without it, HTTP/1.1 that lacks one gets 400. */
  defaultHost?: string
  /** Serves HTTPS with the files that `server` names. `tls` needs no such switch. Default: false. */
  ssl?: boolean
  /** Counts only with `ssl` or `http3`. */
  server?: UwsTlsOptions
  /** Another name for `server`. */
  app?: UwsTlsOptions
  /**
   * The options of node:https, as @hono/node-server takes them. With a `key`, the server speaks HTTPS. One that the
   * engine lacks is refused, or gets a warning if it changes neither who is let in nor what is sent.
   */
  serverOptions?: import('node:https').ServerOptions
  /** The largest body that `text()`, `json()` and the like will hold. Streams are not capped. Default: 128 MiB. */
  bodyLimit?: number
  /** Replaces the global `Request`, `Response` and `fetch`, which is much faster. Default: true. */
  globals?: boolean
  /** Another name for `globals`. */
  overrideGlobalObjects?: boolean
  /** Puts the error's message in a 500. Default: true, unless NODE_ENV is `production`. */
  showError?: boolean
  /** Puts the error's stack in a 500. Default: false. */
  showStack?: boolean
  /** Default: `console`. */
  log?: FetchLogger
  /** How long closing waits for requests in flight, and then again for the shutdown handlers. Default: 10 s. */
  timeout?: number
  /** False waits for `listen()`. Default: true. */
  listen?: boolean
  /** The signals that close the server. Default: SIGINT and SIGTERM. */
  signals?: string | readonly string[] | false
  /** Ends the process once a signal has closed the server: with 1 if a shutdown handler failed. Default: true. */
  exitOnSignal?: boolean
  /** Logs uncaught exceptions and unhandled rejections. Default: true. */
  handleUncaught?: boolean
  /** After logging one, closes the server and exits with 1. A worker thread dies and is replaced instead. Default: true. */
  exitOnUncaught?: boolean
  /** Run in order when the server has drained. */
  shutdown?: ShutdownHandler | readonly ShutdownHandler[]
  /** @deprecated Ignored, with one warning: there is no uWebSockets.js to supply. */
  uws?: unknown
  /** @deprecated Ignored, with one warning: there is no uWebSockets.js to supply. */
  createServer?: unknown
}

export interface ListenInfo {
  address: string
  family: 'IPv4' | 'IPv6'
  port: number
  /** As in `http://localhost:3000`. */
  url: string
}

export type ListenCallback = (info: ListenInfo, server: Server) => void

/** An app in place of options, which is then served on any free port. */
export interface FetchApp {
  fetch: FetchHandler
  use: unknown
}

export class Server {
  /** Listens at once, unless `listen` is false. */
  constructor(options: ServeOptions | FetchApp, callback?: ListenCallback)
  /** False in the worker threads that `threads` starts, where no listen callback runs. */
  readonly isPrimary: boolean
  stats(): Stats
  /** Removes replies from the cache, on every thread. Without a target, it removes all. */
  purge(target?: PurgeTarget): void
  /** Null without a `monitor`, before `listen`, and once the server has drained. */
  monitorAddress(): MonitorAddress | null
  /** Adds this thread's own metrics to the monitor's `/metrics`. */
  collectMetrics(collector: MetricsCollector): this
  /** Null while it is not listening. */
  readonly port: number | null
  /** Null while it is not listening. */
  address(): ListenInfo | null
  /**
   * Starts listening, or joins the start that is under way. Rejects with errors such as `EADDRINUSE`, which end the
   * process if nobody awaits them.
   */
  listen(callback?: ListenCallback): Promise<ListenInfo>
  /** Renews the certificate without dropping a connection. What is left out stays, and files are read again. */
  setSecureContext(changes?: TlsOptions): void
  /** Serves WebSockets at `path`, which may hold `:name` and `*`. Their handshakes do not reach the fetch handler. */
  websocket<UserData = unknown>(path: string, behavior: WebSocketBehavior<UserData>): this
  /** Sends to the topic's subscribers on every thread. False if there is none. */
  publish: Publisher['publish']
  numSubscribers: Publisher['numSubscribers']
  addShutdownHandler(handler: ShutdownHandler): void
  /** Frees the port. Requests in flight go on, for as long as they take. */
  stop(): void
  /** Frees the port, waits up to `timeout` for requests in flight, and then cuts off the rest. */
  drain(): Promise<void>
  /**
   * Drains, runs the shutdown handlers, and removes the server's listeners from the process. It also runs them once
   * `stop()` or `drain()` has emptied the server, when signals no longer reach it.
   */
  close(callback?: () => void): Promise<void>
}

/** The same as `new Server()`. */
export function serve(options: ServeOptions | FetchApp, callback?: ListenCallback): Server

/** A Request, or the context of a Hono, H3 or Elysia handler. */
export type RequestContext = Request | { req: Request | { raw: Request } } | { request: Request }

export interface ConnInfo {
  address: string
  /** Undefined for an address that a trusted proxy gave. */
  port: number | undefined
  family: 'IPv4' | 'IPv6'
}

/** The peer of a request that came from `serve`, or with `trustProxy` the client behind it. */
export function conninfo(request: RequestContext): ConnInfo

/** The handshake of a request's connection, with the client's certificate. `undefined` without TLS. */
export function tlsinfo(request: RequestContext): TlsSession | undefined

// biome-ignore lint/suspicious/noExplicitAny: each framework has its own context, and its own idea of a result
type Loose = any

export interface ServeStaticOptions<Context = Loose> {
  /** What a relative `root` starts from. Default: the working folder. */
  cwd?: string
  /** The folder to serve. It must exist. Default: `cwd`. */
  root?: string
  /** Whole segments to take off the start of each path, as in `/static`. */
  normalize?: string
  /** A folder serves its `index.html`. Default: false. */
  index?: boolean
  /** Gets the decoded path, after `normalize`. Whatever it gives, nothing outside `root` is served. */
  rewrite?: (path: string) => string
  /** Sends Last-Modified, and 304 to a client that has the file. Default: true. */
  lastModified?: boolean
  /** The same for ETag. Default: true. */
  etag?: boolean
  /** Sends `X-Content-Type-Options: nosniff`. Default: true. */
  nosniff?: boolean
  /** For Cache-Control, in seconds. */
  maxAge?: number
  /** For Cache-Control. */
  immutable?: boolean
  /** The other directives of Cache-Control, or false for no header. Default: `['public']` beside the two above. */
  cacheControl?: readonly string[] | boolean
  /**
   * True keeps files in memory within `max` and `maxSize`, either of which implies it, and false keeps none. The engine's
   * own limits always hold, and are the default. Sites with one root share what is kept.
   */
  cache?: boolean
  /** How many files are kept; the least recently used goes first. Default: 1024. */
  max?: number
  /** A larger file is read from disk each time, as is any over 2 MiB. Default: 1 MiB. */
  maxSize?: number
  /** Compression, best first. Default: br, gzip, zstd, deflate. */
  encodings?: readonly ('br' | 'gzip' | 'zstd' | 'deflate')[] | boolean
  /** Default: true. */
  range?: boolean
  /** Passes a request that finds no file, or is neither GET nor HEAD, to the next handler. Default: false. */
  fallthrough?: boolean
  /** Called with the file's path on disk. In Hono it may change the headers. */
  found?: (context: Context, path: string) => unknown
  /** What it returns is the reply, unless that is undefined. */
  notFound?: (context: Context, path: string) => unknown
}

/** Gives a Response. With `fallthrough` and no file it gives what `next()` does, or undefined without one. */
export type StaticMiddleware<Context = Loose> = (context: Context, next?: unknown) => Promise<Loose>

export class ServeStatic<Context = Loose> {
  constructor(root?: string, options?: ServeStaticOptions<Context>)
  constructor(options: ServeStaticOptions<Context>)
  middleware(): StaticMiddleware<Context>
}

/** Middleware for Hono, Elysia and H3, which also takes a plain Request. */
export function serveStatic(root?: string, options?: ServeStaticOptions): StaticMiddleware
export function serveStatic(options: ServeStaticOptions): StaticMiddleware
