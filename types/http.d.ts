import * as http from 'node:http'
import type { Stats } from './app.js'
import type { EngineOptions, MetricsCollector, MonitorAddress, PurgeTarget } from './engine'

export {
  Agent,
  ClientRequest,
  get,
  globalAgent,
  IncomingMessage,
  METHODS,
  maxHeaderSize,
  OutgoingMessage,
  request,
  ServerResponse,
  STATUS_CODES,
  setMaxIdleHTTPParsers,
  validateHeaderName,
  validateHeaderValue,
} from 'node:http'
export type {
  ClientRequestArgs,
  IncomingHttpHeaders,
  OutgoingHttpHeader,
  OutgoingHttpHeaders,
  RequestListener,
  RequestOptions,
} from 'node:http'

/** Node's options, and the engine's under `engine`. */
export interface ServerOptions<
  Request extends typeof http.IncomingMessage = typeof http.IncomingMessage,
  Response extends typeof http.ServerResponse<InstanceType<Request>> = typeof http.ServerResponse,
> extends http.ServerOptions<Request, Response> {
  /** The timeouts default to Node's here. */
  engine?: EngineOptions
}

/** Node's `http.Server`, listening on the engine. */
export class Server<
  Request extends typeof http.IncomingMessage = typeof http.IncomingMessage,
  Response extends typeof http.ServerResponse<InstanceType<Request>> = typeof http.ServerResponse,
> extends http.Server<Request, Response> {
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
}

/** As Node's `http.createServer`. */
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
