import type { App } from './app.js'
import type { Locals, Params, Request } from './request.js'
import type { Response } from './response.js'
import type { Known, Many, ParamsAt, RouteMethod, SharedParams, Step } from './route-method.js'
import type { RouteOptions, Valid } from './schema.js'
import type { AnyData, UpgradeData } from './upgrade-data.js'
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
 * bytes, streams and a standard Response as they are, anything else as JSON. An Error counts as thrown.
 * With `undefined` or `res` it replies through `res`.
 */
export type Handler<P = Params, L extends object = Locals, V = unknown, Reply = unknown> = (
  req: Request<P, L, V>,
  res: Response,
  next: Next,
) => Reply

/** Calls `next()` or replies through `res`. What it returns is never sent. */
export type Middleware<L extends object = Locals> = Handler<Params, L>

/** Replies as a route's last handler does. If it throws, the next handler outwards gets that error. */
export type ErrorHandler<L extends object = Locals, P = Params> = (
  error: unknown,
  req: Request<P, L>,
  res: Response,
) => unknown

/** Types cannot tell which locals plain middleware sets, so a router that has some may be mounted anywhere. */
type WithPlainMiddleware<Self, Needs> = Self &
  ([MissingLocals<object, Needs>] extends [never] ? unknown : { 'may set its own locals': true })

/** The same App or Router, with more locals. A router no longer needs what it supplies itself. */
type WithLocals<Self, L extends object, Prefix extends string, Needs, Adds> = [keyof Adds] extends [never]
  ? unknown extends Adds
    ? WithPlainMiddleware<Self, Needs>
    : Self
  : Self extends { listen: unknown }
    ? App<L & Adds>
    : Router<L & Adds, Prefix, { [Name in keyof Needs as Exclude<Name, keyof Adds>]: Needs[Name] }>

/** The names that `Needs` demands, and that `L` lacks or has with another type. */
type MissingLocals<L, Needs> = keyof {
  [Name in keyof Needs as string extends Name
    ? never
    : L extends Pick<Needs, Name>
      ? never
      : object extends Pick<Needs, Name>
        ? never
        : Name]: true
}

type MissingParams<Prefix extends string, At extends string, Inner extends string> = string extends At | Prefix
  ? never
  : Exclude<ParamNames<Inner>, ParamNames<`${Prefix}${At}`>>

/** Puts what is missing into the compiler's message. */
type Supplied<Missing, Message extends string> = [Missing] extends [never] ? unknown : Record<Message, Missing>

type IsSame<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false

/** The data is of the locals' type by default. Until it has one of its own, `res.upgrade()` takes anything. */
type AppBehavior<UserData, P, L extends object, V = unknown> = WebSocketBehavior<
  UserData,
  Request<P, L, V>,
  Response<[IsSame<UserData, L>] extends [true] ? AnyData : UpgradeData<UserData>>
>

/** What `App` and `Router` share. */
declare abstract class Routes<L extends object, Prefix extends string, Needs = L> {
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
  /**
   * Serves WebSockets, beside any GET route of the path. Middleware runs before the upgrade, and refuses by replying.
   *
   * TypeScript infers no type argument once one is given. To have both the data and the path's parameters, annotate a
   * handler, as in `open(ws: WebSocket<Data>)`, or give both: `websocket<Data, '/rooms/:room'>`.
   */
  websocket<UserData = L, Path extends string = string>(
    path: Path,
    behavior: AppBehavior<UserData, ParamsAt<Prefix, Path>, L>,
  ): this
  websocket<UserData = never, Path extends string = string, A = unknown>(
    path: Path,
    a: Step<ParamsAt<Prefix, Path>, L, A>,
    behavior: AppBehavior<[UserData] extends [never] ? L & A : UserData, ParamsAt<Prefix, Path>, L & A>,
  ): this
  websocket<UserData = L, Path extends string = string>(
    path: Path,
    ...rest: [...Many<Handler<ParamsAt<Prefix, Path>, L>>[], AppBehavior<UserData, ParamsAt<Prefix, Path>, L>]
  ): this
  /** For an `App | Router`, as in `RouteMethod`. */
  websocket<UserData = L, Path extends string = string>(
    path: Path,
    ...rest: [...Handler<ParamsAt<Prefix, Path>, L>[], AppBehavior<UserData, ParamsAt<Prefix, Path>, L>]
  ): App<L> | Router<L, Prefix>
  websocket<UserData = L, Path extends string = string, const O extends RouteOptions = RouteOptions>(
    path: Path,
    options: Known<O> & { handlerTimeout?: never },
    ...rest: [...Many<Handler<ParamsAt<Prefix, Path>, L>>[], AppBehavior<UserData, ParamsAt<Prefix, Path>, L, Valid<O>>]
  ): this
  /**
   * Adds middleware for every route, whenever that was added. An App's also runs for unmatched requests. The result has
   * the locals that each `middleware()` adds, so add routes to the result.
   */
  use<A = unknown>(a: Step<SharedParams<Prefix>, L, A>): WithLocals<this, L, Prefix, Needs, A>
  use<A = unknown, B = unknown>(
    a: Step<SharedParams<Prefix>, L, A>,
    b: Step<SharedParams<Prefix>, L & A, B>,
  ): WithLocals<this, L, Prefix, Needs, A & B>
  use<A = unknown, B = unknown, C = unknown>(
    a: Step<SharedParams<Prefix>, L, A>,
    b: Step<SharedParams<Prefix>, L & A, B>,
    c: Step<SharedParams<Prefix>, L & A & B, C>,
  ): WithLocals<this, L, Prefix, Needs, A & B & C>
  use<A = unknown, B = unknown, C = unknown, D = unknown>(
    a: Step<SharedParams<Prefix>, L, A>,
    b: Step<SharedParams<Prefix>, L & A, B>,
    c: Step<SharedParams<Prefix>, L & A & B, C>,
    d: Step<SharedParams<Prefix>, L & A & B & C, D>,
  ): WithLocals<this, L, Prefix, Needs, A & B & C & D>
  use<A = unknown, B = unknown, C = unknown, D = unknown, E = unknown>(
    a: Step<SharedParams<Prefix>, L, A>,
    b: Step<SharedParams<Prefix>, L & A, B>,
    c: Step<SharedParams<Prefix>, L & A & B, C>,
    d: Step<SharedParams<Prefix>, L & A & B & C, D>,
    e: Step<SharedParams<Prefix>, L & A & B & C & D, E>,
  ): WithLocals<this, L, Prefix, Needs, A & B & C & D & E>
  use(...middleware: Many<Handler<SharedParams<Prefix>, L>>[]): WithPlainMiddleware<this, Needs>
  /** Adds middleware for the paths under `prefix`. */
  use<At extends string>(prefix: At, ...middleware: Many<Handler<SharedParams<`${Prefix}${At}`>, L>>[]): this
  /** Serves a router's routes under `prefix`. The locals and parameters that the router needs must be known here. */
  group<Inner extends object, InnerPrefix extends string, InnerNeeds = Inner, At extends string = string>(
    prefix: At,
    router: Router<Inner, InnerPrefix, InnerNeeds> &
      (
        | Supplied<MissingLocals<L, InnerNeeds>, 'needs a local that nobody supplies'>
        | { 'may set its own locals': true }
      ) &
      Supplied<MissingParams<Prefix, At, InnerPrefix>, 'needs a parameter that the prefix lacks'>,
  ): this
  /** Gets every `next(error)`, throw and rejection. Without it, an error is logged and answered 500. */
  onError(handler: ErrorHandler<L, SharedParams<Prefix>>): this
  /** Answers requests that match no route. The status is already 404. */
  notFound(handler: Handler<SharedParams<Prefix>, L>): this
}

/**
 * Routes and middleware for `group()`. `L` and `Prefix` tell the locals and the parameters that it needs of whoever
 * mounts it, as in `new Router<{ user: User }, '/shops/:shop'>()`.
 */
export class Router<L extends object = Locals, Prefix extends string = '', Needs = L> extends Routes<L, Prefix, Needs> {
  private readonly isRouter: true
}

export type { Routes }
