import e = require('express')
import type { EngineOptions } from './engine.js'
import type { Publisher, WebSocketBehavior } from './websocket.js'

/**
 * Creates an Express application that listens on the engine. It is your own Express, 4 or 5, and
 * its types are those of `@types/express`.
 */
declare function express(options?: express.Options): express.App

declare namespace express {
  export interface Options {
    /** The engine's options, such as `threads` and `tls`. */
    engine?: EngineOptions
    /** The certificate, under the names of uWebSockets.js. With a key and a certificate, `listen` serves HTTPS. */
    uwsOptions?: UwsOptions
    /** Also serve HTTP/3, which is experimental. It needs a certificate. */
    http3?: boolean
    /** @deprecated It does nothing. For JavaScript threads, use `engine.threads`. */
    threads?: number
  }

  export interface UwsOptions {
    key_file_name?: string
    cert_file_name?: string
    passphrase?: string
    /** Narrows the cipher suites. */
    ssl_ciphers?: string
    /** Clients are asked for a certificate from this authority, and are not made to show one. */
    ca_file_name?: string
    /** The other options of uWebSockets.js are accepted and unused. */
    [other: string]: unknown
  }

  /** What `express()` returns. */
  export interface App extends e.Express, Publisher {
    /** False in the worker threads that `engine.threads` starts. It guards code that must run once. */
    readonly isPrimary: boolean
    /**
     * Serves native WebSockets at `path`, which may hold `:name` and `*`, once `app.listen()` is called.
     * No middleware sees their handshakes.
     */
    websocket<UserData = unknown>(path: string, behavior: WebSocketBehavior<UserData>): this
    readonly uwsApp: UwsApp
  }

  /** The app's WebSocket methods, under the names of uWebSockets.js. */
  export interface UwsApp extends Publisher {
    ws<UserData = unknown>(path: string, behavior: WebSocketBehavior<UserData>): this
  }

  export import application = e.application
  export import request = e.request
  export import response = e.response
  export import json = e.json
  export import raw = e.raw
  export import text = e.text
  export import urlencoded = e.urlencoded
  export import Router = e.Router
  const serveStatic: typeof e.static
  export { serveStatic as static }
  /** Express 4 only. */
  export const query: typeof e extends { query: infer Query } ? Query : undefined

  export import Application = e.Application
  export import CookieOptions = e.CookieOptions
  export import Errback = e.Errback
  export import ErrorRequestHandler = e.ErrorRequestHandler
  export import Express = e.Express
  export import Handler = e.Handler
  export import IRoute = e.IRoute
  export import IRouter = e.IRouter
  export import IRouterHandler = e.IRouterHandler
  export import IRouterMatcher = e.IRouterMatcher
  export import Locals = e.Locals
  export import MediaType = e.MediaType
  export import NextFunction = e.NextFunction
  export import Request = e.Request
  export import RequestHandler = e.RequestHandler
  export import RequestParamHandler = e.RequestParamHandler
  export import Response = e.Response
  export import RouterOptions = e.RouterOptions
  export import Send = e.Send
}

export = express
