import type * as http from 'node:http'
import * as https from 'node:https'
import type { SecureContextOptions } from 'node:tls'
import type { Stats } from './app.js'
import type { EngineOptions, MetricsCollector, MonitorAddress, PurgeTarget } from './engine'
import type { TlsOptions } from './tls'

export type { AgentOptions, RequestOptions } from 'node:https'
export { Agent, get, globalAgent, request } from 'node:https'

/** Node's options, and the engine's under `engine`. One that the engine lacks leaves the server to Node. */
export type ServerOptions<
  Request extends typeof http.IncomingMessage = typeof http.IncomingMessage,
  Response extends typeof http.ServerResponse<InstanceType<Request>> = typeof http.ServerResponse,
> = https.ServerOptions<Request, Response> & {
  /** The timeouts default to Node's here, and `tls` is laid over Node's TLS options. */
  engine?: EngineOptions
}

/** Node's `https.Server`, listening on the engine. It also speaks HTTP/2. */
export class Server<
  Request extends typeof http.IncomingMessage = typeof http.IncomingMessage,
  Response extends typeof http.ServerResponse<InstanceType<Request>> = typeof http.ServerResponse,
> extends https.Server<Request, Response> {
  constructor(listener?: http.RequestListener<Request, Response>)
  constructor(options: ServerOptions<Request, Response>, listener?: http.RequestListener<Request, Response>)
  /** False in the worker threads that `engine.threads` starts, where no listen callback runs. */
  readonly isPrimary: boolean
  /** The engine's counts, over all threads. */
  stats(): Stats
  /** Removes replies from the cache, on every thread. Without a target, it removes all. */
  purge(target?: PurgeTarget): void
  /** Null without a `monitor`, before `listen`, and once the server has drained. */
  monitorAddress(): MonitorAddress | null
  /** Adds this thread's own metrics to the monitor's `/metrics`. */
  collectMetrics(collector: MetricsCollector): this
  /** Changes the options of new handshakes. Without any, `keyFile` and the like are read again. */
  setSecureContext(options?: SecureContextOptions | TlsOptions): void
}

/** As Node's `https.createServer`. */
export function createServer<
  Request extends typeof http.IncomingMessage = typeof http.IncomingMessage,
  Response extends typeof http.ServerResponse<InstanceType<Request>> = typeof http.ServerResponse,
>(listener?: http.RequestListener<Request, Response>): Server<Request, Response>
export function createServer<
  Request extends typeof http.IncomingMessage = typeof http.IncomingMessage,
  Response extends typeof http.ServerResponse<InstanceType<Request>> = typeof http.ServerResponse,
>(
  options: ServerOptions<Request, Response>,
  listener?: http.RequestListener<Request, Response>,
): Server<Request, Response>
