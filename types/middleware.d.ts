import type { Locals, Params, Request } from './request.js'
import type { Response } from './response.js'
import type { TypedMiddleware } from './route-method.js'
import type { Handler } from './router.js'

// biome-ignore lint/suspicious/noConfusingVoidType: a function that returns nothing returns void
type Nothing = void | null
type Refusal = Response | globalThis.Response | Error

/** A branch that returns nothing may have replied, or may let the request pass without the locals. */
type Added<Result> = [Exclude<Result, Nothing | Refusal>] extends [never]
  ? object
  : [Extract<Result, Nothing>] extends [never]
    ? Exclude<Result, Refusal>
    : Partial<Exclude<Result, Nothing | Refusal>>

/**
 * Makes middleware of a function. What it returns or resolves to is merged into `req.locals`, with its type, and the
 * chain goes on unless it has replied or thrown. Annotate `req` to say which parameters and locals it needs.
 *
 * @example
 * const auth = middleware(async (req) => ({ user: await verify(req.getHeader('authorization')) }))
 */
export function middleware<Result extends object | Nothing, P = Params, L extends object = Locals>(
  fn: (req: Request<P, L>, res: Response) => Result | PromiseLike<Result>,
): TypedMiddleware<Added<Result>, Params extends P ? unknown : P, Locals extends L ? object : L>

export interface RequestIdOptions {
  /** Default: `'x-request-id'`. */
  header?: string
  /** Default: a random UUID. */
  generate?: () => string
}

/**
 * Middleware that gives each request an id: in the reply's header, in `req.locals`, and in the access and error logs.
 * An incoming id is kept only if it comes from a proxy that `trustProxy` allows.
 */
export function requestId(options?: RequestIdOptions): TypedMiddleware<{ requestId: string }>

/** The value of each header, or `false` to leave it out. */
export interface SecureHeadersOptions {
  /** Default: none. */
  contentSecurityPolicy?: string | false
  /** Default: none. */
  crossOriginEmbedderPolicy?: string | false
  /** Default: `'same-origin'`. */
  crossOriginOpenerPolicy?: string | false
  /** Default: `'same-origin'`. */
  crossOriginResourcePolicy?: string | false
  /** Default: `'?1'`. */
  originAgentCluster?: string | false
  /** Default: none. */
  permissionsPolicy?: string | false
  /** Default: `'no-referrer'`. */
  referrerPolicy?: string | false
  /** Default: `'max-age=31536000; includeSubDomains'`. */
  strictTransportSecurity?: string | false
  /** Default: `'nosniff'`. */
  xContentTypeOptions?: string | false
  /** Default: `'SAMEORIGIN'`. */
  xFrameOptions?: string | false
}

/** Middleware that sets the headers which turn on a browser's defences. */
export function secureHeaders(options?: SecureHeadersOptions): Handler<unknown, object>

export interface CorsOptions {
  /** Who may call: exact origins, patterns, a function, or `true` for whoever asks. Default: `'*'`. */
  origin?: string | RegExp | readonly (string | RegExp)[] | boolean | ((origin: string) => boolean | Promise<boolean>)
  /** Default: GET, HEAD, POST, PUT, PATCH and DELETE. */
  methods?: string | readonly string[]
  /** Default: those that the preflight asks for. */
  allowedHeaders?: string | readonly string[]
  /** Reply headers that scripts may read. */
  exposedHeaders?: string | readonly string[]
  /** Allows cookies. It needs an `origin` other than `'*'`. */
  credentials?: boolean
  /** How long a browser may remember a preflight, in milliseconds. */
  maxAge?: number
}

/** Middleware that sets CORS headers and answers preflights, on an App, a group or one route. */
export function cors(options?: CorsOptions): Handler<unknown, object>

export interface RateLimitOptions<L extends object = Locals> {
  /** The requests that one key may make in a window. */
  limit: number
  /** In milliseconds. A key's window starts with its first request. */
  window: number
  /** What is counted. Default: `req.ip`. */
  key?: (req: Request<unknown, L>) => string | number
}

/** Middleware that answers 429 with `Retry-After` past a limit. All threads share one count, and with a `broker` all instances. */
export function rateLimit<L extends object = object>(options: RateLimitOptions<L>): Handler<unknown, L>

export interface AccessLogEntry {
  /** When the request reached the middleware. */
  time: Date
  ip: string
  method: string
  /** The path and query as they were sent. */
  url: string
  /** The pattern of the matched route. */
  route: string | undefined
  status: number
  /** The reply was cut short. */
  aborted: boolean
  /** In milliseconds, until the reply was written. */
  duration: number
  /** From `req.locals`, where `requestId()` leaves it. */
  requestId: string | undefined
}

export interface AccessLogOptions {
  /** Takes each line, which is safe to print, and its raw fields. Default: the logger's `info`. */
  write?: (line: string, entry: AccessLogEntry) => unknown
}

/** Middleware that logs each request when its reply is over. */
export function accessLog(options?: AccessLogOptions): Handler<unknown, object>
