import type { TlsOptions } from './tls.js'

/** The options of the engine, which every entry point takes. Durations are milliseconds, and sizes are bytes. */
export interface EngineOptions {
  /** JavaScript threads that run handlers. Module state is per thread. Default: 1. */
  threads?: number | 'auto'
  /** Threads that parse and write HTTP. Default: as many as `threads`. */
  ioThreads?: number
  /** Whether a JavaScript thread may do its own I/O while its load is light, which costs less. Default: true. */
  inlineIo?: boolean
  /** The file that worker threads run. Default: the main script. */
  entry?: string | URL
  /**
   * How long a worker thread may take to call `listen`. Default: 10 s, and for each thread as long again
   * as the main thread took.
   */
  startupTimeout?: number
  /** Lets several processes listen on one port. Default: false, but true for an App or `serve()` in a node:cluster worker. */
  reusePort?: boolean
  /**
   * Whose `X-Forwarded-*` headers are believed: everyone's, those of a number of hops, or those from
   * a list of addresses, ranges (`10.0.0.0/8`) and the names `loopback`, `linklocal` and `uniquelocal`.
   * Default: false.
   */
  trustProxy?: boolean | number | readonly string[]
  /** The peers whose connections must begin with a PROXY header, version 1 or 2, written as for `trustProxy`. Default: false. */
  proxyProtocol?: boolean | number | readonly string[]
  /** Compresses replies for the clients that accept it. Default: false. */
  compression?: boolean | CompressionOptions
  /**
   * Stores the replies to GET that have `s-maxage`, or `public` and `max-age`, and serves them without JavaScript.
   * No middleware runs for a hit, so none guards it. Default: false.
   */
  cache?: boolean | CacheOptions
  /** The largest request body that is buffered; a larger one gets 413. Streams are not capped. Default: 1 MiB. */
  bodyLimit?: number
  /** The largest request head; a larger one gets 431. Default: 16 KiB. */
  maxHeaderSize?: number
  /** The most headers in a request; more get 431. Default: 1000. */
  maxHeadersCount?: number
  /** How long a client may take to send a request head. 0 lifts the limit. Default: 60 s. */
  headersTimeout?: number
  /** How long a connection may idle between requests. 0 lifts the limit. Default: 72 s. */
  keepAliveTimeout?: number
  /** How long a client may move no byte of a body that is being read or written. 0 lifts the limit. Default: 60 s. */
  stallTimeout?: number
  /**
   * From a request's arrival to the head of its reply. Past it the engine answers 503 and aborts the request, also while
   * JavaScript is blocked; one that is still queued never runs. Default: 0, for none.
   */
  handlerTimeout?: number
  /** Past this, a new connection is closed at once. Default: 100,000. */
  maxConnections?: number
  /** Requests that may wait for JavaScript; past this, 503 with `Retry-After`. Default: 16,384. */
  maxPendingRequests?: number
  /** Serves HTTPS. A file, passphrase or key that is wrong fails `listen` with `UNODE_INVALID_TLS`. */
  tls?: TlsOptions
  /** Offers HTTP/2 over TLS. `'cleartext'` also accepts it on a server without TLS. Default: true. */
  http2?: boolean | 'cleartext'
  /** Experimental. Serves HTTP/3 on the same port over UDP, and announces it with `Alt-Svc`. Needs `tls`. Default: false. */
  http3?: boolean
  /** A listener of its own for `/metrics`, `/ready` and `/live`, which answers while JavaScript is busy. Default: none. */
  monitor?: MonitorOptions | false
  /** Takes publications and rate limits to the other instances: `redisBroker()` of `unode-rs/redis`. Default: none. */
  broker?: Broker
}

export interface Broker {
  /** Only in the type, so that no other object passes for a broker. */
  readonly '~broker': true
}

export interface CacheOptions {
  /** Of all that is stored, with keys, headers and compressed forms. Default: 64 MiB. */
  maxSize?: number
  /** The largest body that is stored. Default: 1 MiB. */
  maxEntrySize?: number
}

/** A path on every host, with any query unless it has one; or one of the tags in a reply's `Cache-Tag`. */
export type PurgeTarget = { path: string; tag?: never } | { tag: string; path?: never }

/** The servers of a process that name the same address share one monitor. */
export interface MonitorOptions {
  port: number
  /** Default: `'127.0.0.1'`. */
  host?: string
  /** A main thread that is stuck this long fails `/live`, and a worker is replaced. 0 lifts the limit. Default: 30 s. */
  stallTimeout?: number
}

export interface MonitorAddress {
  port: number
  host: string
  url: string
}

/** Gives Prometheus text, as prom-client's `register.metrics()` does. */
export type MetricsCollector = () => string | PromiseLike<string>

export type Encoding = 'br' | 'zstd' | 'gzip' | 'deflate'

export interface CompressionOptions {
  /** Among those that a client likes equally, the first is used. Default: `['br', 'zstd', 'gzip', 'deflate']`. */
  encodings?: readonly Encoding[]
  /** A body that is known to be smaller is sent as it is; a stream of unknown length never is. Default: 1024. */
  threshold?: number
  /** The media types to compress, in which `*` stands for any start or end, as in `'*+json'`. Default: text, JSON, XML and the like. */
  types?: readonly string[]
}
