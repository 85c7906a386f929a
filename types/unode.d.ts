// What uNode exports beside its classes.

import type { Logger } from './app.js'
import type { Request } from './request.js'
import type { Response, SetCookieOptions } from './response.js'

type AnyRequest = Request<unknown, object>

export type ILogger = Logger
export type HttpMethod = 'get' | 'post' | 'patch' | 'put' | 'del' | 'options'

/** The same as `req.body()`. */
export function parseBody<T = unknown>(res: Response): Promise<T>
/** The same as `req.getCookie(name)`. */
export function getCookie(req: AnyRequest, res: Response, name: string): string | undefined
/** The same as `res.setCookie(name, value, options)`. */
export function setCookie(res: Response, name: string, value: string, options?: SetCookieOptions): void
/** The same as `req.getQueryParams()`. */
export function getQueryParams(req: AnyRequest): Record<string, string>
/** The same as `req.ip`. */
export function getIpAddress(req: AnyRequest, res?: Response): string
/** Whether `value` was declared with `async`. */
export function isAsyncFunction(value: unknown): boolean

export type { AnyRequest }
