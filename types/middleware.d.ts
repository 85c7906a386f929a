import type { Handler } from './router.js'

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
}

export interface AccessLogOptions {
  /** Takes each line, which is safe to print, and its raw fields. Default: the logger's `info`. */
  write?: (line: string, entry: AccessLogEntry) => unknown
}

/** Middleware that logs each request when its reply is over. */
export function accessLog(options?: AccessLogOptions): Handler<unknown, object>
