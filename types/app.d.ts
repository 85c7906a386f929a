import type { EngineOptions, MetricsCollector, MonitorAddress, PurgeTarget } from './engine.js'
import type { OpenApiBase, OpenApiDocument } from './openapi.js'
import type { Locals } from './request.js'
import type { Routes } from './router.js'
import type { RouteOptions } from './schema.js'
import type { TlsOptions } from './tls.js'
import type { Publisher } from './websocket.js'

/** Where an App reports errors. `console`, pino and the other common loggers fit. */
export interface Logger {
  /** `where` names the request's method, route and id, unless the logger has `child`. */
  error(message: unknown, where?: string): void
  /** Gets `method`, `route` and `requestId` as fields, for the error of a request. */
  child?(fields: Record<string, unknown>): Pick<Logger, 'error'>
  warn?(message: unknown): void
  info?(message: unknown): void
  log?(message: unknown): void
}

export interface AppOptions extends EngineOptions {
  /** Default: `console`. */
  logger?: Logger
  /**
   * How long `req` can be read: until each handler's first `await` or its return, or until the
   * reply ends. Default: `'handler'`.
   */
  requestLifetime?: 'handler' | 'response'
  /** On a signal: drain, run the hooks, and exit. Default: false, which installs no signal handler. */
  shutdown?: boolean | ShutdownOptions
}

export interface ShutdownOptions {
  /** Default: `['SIGINT', 'SIGTERM']`. */
  signals?: NodeJS.Signals | readonly NodeJS.Signals[]
  /** For draining, and then once more for all the hooks. Default: 10 s. */
  timeout?: number
  /** Awaited one after the other once the App has drained, on every thread; the main thread's come last. */
  hooks?: (() => unknown) | readonly (() => unknown)[]
}

/** Counts over all threads. The totals are since `listen`, and every field is 0 once the server has closed. */
export interface Stats {
  /** Open connections. */
  connections: number
  /** Requests that wait for a JavaScript thread. */
  pending: number
  /** Requests whose reply is not yet written, the pending ones included. */
  inFlight: number
  /** Requests that the engine holds: those in flight, and bodies that are still arriving after their reply. */
  handles: number
  /** The total of requests that ended without a whole reply. */
  aborted: number
  /** The totals of replies, by status class. A head that cannot be parsed is no request, and is not counted. */
  responses: Record<'1xx' | '2xx' | '3xx' | '4xx' | '5xx', number>
  /** Only with the `cache` option: the totals of hits and misses, and the replies and bytes that it holds. */
  cache?: { hits: number; misses: number; entries: number; size: number }
  /** The totals of turns of the I/O loops, by who made them. It is not enumerable. */
  readonly turns: { javascript: number; io: number }
}

/** The message on the channels `unode.request.start`, `.end` and `.error`: one object for each request. */
export interface RequestTrace {
  readonly method: string
  /** Without the query. */
  readonly path: string
  /** That of the connection. */
  readonly protocol: 'http' | 'https'
  /** The pattern that matched, such as `/users/:id`. In Express, `req.baseUrl` and the route's path. */
  readonly route: string | undefined
  /** Set once a reply has begun. */
  readonly status: number | undefined
  /** At the end: whether the reply was cut short. */
  readonly aborted: boolean
  /** The last error that a handler threw. */
  readonly error: unknown
  /** A request header, readable at any time. */
  header(name: string): string | undefined
}

export type ListenOptions =
  | {
      /** 0 takes any free port. */
      port: number | string
      /** Default: every IPv4 and IPv6 address. */
      host?: string
      ipv6Only?: boolean
      /** Connections that may wait to be accepted. Default: 4096. */
      backlog?: number
    }
  | {
      /** A Unix socket. */
      path: string
      backlog?: number
    }

export interface Address {
  /** 0 for a Unix socket. */
  port: number
  /** The IP address that was bound; empty for a Unix socket. */
  host: string
  /** Without a closing slash, as in `http://localhost:3000`. */
  url: string
  /** Set for a Unix socket. */
  path?: string
}

export interface RouteInfo {
  /** In upper case; `'ALL'` for `all()`, and `'WS'` for `websocket()`. */
  method: string
  /** With the prefixes of its groups, as in `/notes/:id`. */
  path: string
  options: Readonly<RouteOptions>
}

/** As for `fetch`, but a plain object or an array is sent as JSON. Redirects are not followed. */
export interface TestRequestInit
  extends Omit<RequestInit, 'body' | 'redirect' | 'integrity' | 'dispatcher' | 'window'> {
  redirect?: 'manual'
  body?: RequestInit['body'] | object
}

/**
 * A web server. `L` is the type of `req.locals`.
 *
 * @example
 * new App().get('/hello/:name', (req) => `Hello ${req.params.name}`).listen(3000)
 */
export class App<L extends object = Locals> extends Routes<L, '', unknown> {
  /** Throws for an unknown option or a wrong value. */
  constructor(options?: AppOptions)
  logger: Logger
  /** Sends to the topic's WebSocket subscribers on every thread. False if there is none. */
  publish: Publisher['publish']
  numSubscribers: Publisher['numSubscribers']
  /** False in the worker threads that `threads` starts. It guards code that must run once. */
  readonly isPrimary: boolean
  stats(): Stats
  /** Removes replies from the cache, on every thread. Without a target, it removes all. */
  purge(target?: PurgeTarget): void
  /** Null without a `monitor`, before `listen`, and once the server has drained. */
  monitorAddress(): MonitorAddress | null
  /** Adds this thread's own metrics to the monitor's `/metrics`. */
  collectMetrics(collector: MetricsCollector): this
  /**
   * Starts serving. Rejects with `EADDRINUSE` if the port is busy. The callback runs once, on the main
   * thread, when all threads are ready.
   */
  listen(target: number | string | ListenOptions, callback?: (address: Address) => void): Promise<Address>
  /**
   * Stops accepting, drops idle connections and lets requests in flight finish. What remains
   * after `timeout` (default: 10 s) is cut off. Then all the `onClose` hooks run, and it rejects if one fails.
   */
  close(options?: { timeout?: number }): Promise<void>
  /** Closes the App at the end of `await using`. */
  [Symbol.asyncDispose](): Promise<void>
  /** The hooks are awaited in order once the App has drained, by `close()` and by a shutdown alike, on every thread. */
  onClose(hook: () => unknown): this
  /**
   * Sends a request through the real engine, for tests. It needs no `listen()`, starts no worker threads, and leaves
   * nothing that keeps the process alive.
   */
  request(target: string | URL | globalThis.Request, init?: TestRequestInit): Promise<globalThis.Response>
  /** Every route, those of groups included, in the order of adding. */
  routes(): RouteInfo[]
  /** An OpenAPI 3.1 document of the routes, on top of `base`. */
  openapi(base?: OpenApiBase): Promise<OpenApiDocument>
  /**
   * Changes `tls` for new connections, on every thread, and drops none. What `changes` leaves out
   * stays, and files are read again. If it throws, the old certificate is still served.
   */
  setSecureContext(changes?: TlsOptions): void
}

/** An error that is meant for the client. Unless `onError` says otherwise, it is sent as JSON `{ error, details }`. */
export class HttpError<Details = unknown> extends Error {
  /** `status` is from 400 to 599, and `message` defaults to its standard text. A `cause` is never sent. */
  constructor(status: number, message?: string, details?: Details, options?: { cause?: unknown })
  status: number
  details: Details | undefined
  /** `UNODE_HTTP_ERROR`, or a more exact code when the App itself refused the request. */
  code: string
}
