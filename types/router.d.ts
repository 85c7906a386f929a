import type { Locals, Params, Request } from './request.js'
import type { Response } from './response.js'
import type { WebSocketBehavior } from './websocket.js'

type ParamNames<Path extends string> = Path extends `${infer Head}/${infer Rest}`
  ? ParamNames<Head> | ParamNames<Rest>
  : Path extends `:${infer Name}`
    ? Name
    : Path extends '*'
      ? '*'
      : never

/** The parameters of a route's path: `PathParams<'/user/:id'>` is `{ id: string }`. */
export type PathParams<Path extends string> = string extends Path ? Params : { [Name in ParamNames<Path>]: string }

/** Passes the request on; or, with an error, sends it to `onError`. */
export type Next = (error?: unknown) => void

/**
 * What the last handler of a route returns, or resolves to, is the reply: a string as text,
 * bytes and streams as they are, anything else as JSON. With `undefined` it replies through `res`.
 */
export type Handler<P = Params, L extends object = Locals> = (req: Request<P, L>, res: Response, next: Next) => unknown

/** Calls `next()` or replies through `res`. What it returns is never sent. */
export type Middleware<L extends object = Locals> = Handler<Params, L>

/** Replies as a route's last handler does. If it throws, the next handler outwards gets that error. */
export type ErrorHandler<L extends object = Locals> = (
  error: unknown,
  req: Request<Params, L>,
  res: Response,
) => unknown

/** Registers a route. A bad or duplicate path throws. */
type RouteMethod<Self, L extends object, Prefix extends string> = <Path extends string>(
  path: Path,
  ...handlers: [Handler<PathParams<`${Prefix}${Path}`>, L>, ...Handler<PathParams<`${Prefix}${Path}`>, L>[]]
) => Self

/** What `App` and `Router` share. */
declare abstract class Routes<L extends object, Prefix extends string> {
  /** Also serves HEAD, unless the path has a route for that. */
  get: RouteMethod<this, L, Prefix>
  post: RouteMethod<this, L, Prefix>
  put: RouteMethod<this, L, Prefix>
  patch: RouteMethod<this, L, Prefix>
  delete: RouteMethod<this, L, Prefix>
  options: RouteMethod<this, L, Prefix>
  head: RouteMethod<this, L, Prefix>
  /** Serves every method that has no route of its own for the path. */
  all: RouteMethod<this, L, Prefix>
  /** Serves WebSockets, beside any GET route of the path. Middleware runs before the upgrade, and refuses by replying. */
  websocket<UserData = L, Path extends string = string>(
    path: Path,
    ...rest: [
      ...Handler<PathParams<`${Prefix}${Path}`>, L>[],
      WebSocketBehavior<UserData, Request<PathParams<`${Prefix}${Path}`>, L>, Response>,
    ]
  ): this
  /** Adds middleware for every route, whenever that was added. An App's also runs for unmatched requests. */
  use(...middleware: [Middleware<L>, ...Middleware<L>[]]): this
  /** Adds middleware for the paths under `prefix`. */
  use(prefix: string, ...middleware: [Middleware<L>, ...Middleware<L>[]]): this
  /** Serves a router's routes under `prefix`, which may hold parameters. */
  group<Inner extends object, InnerPrefix extends string>(prefix: string, router: Router<Inner, InnerPrefix>): this
  /** Gets every `next(error)`, throw and rejection. Without it, an error is logged and answered 500. */
  onError(handler: ErrorHandler<L>): this
  /** Answers requests that match no route. The status is already 404. */
  notFound(handler: Handler<Params, L>): this
}

/**
 * Routes and middleware for `group()`. `Prefix` tells the types of the parameters that its
 * prefix will bring, as in `new Router<Locals, '/users/:user'>()`.
 */
export class Router<L extends object = Locals, Prefix extends string = ''> extends Routes<L, Prefix> {
  private readonly isRouter: true
}

export type { Routes }
