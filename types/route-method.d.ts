// The overloads of `get`, `post` and the rest. TypeScript passes a type from one argument to the next only when each has
// a parameter of its own, so there is an overload for each count of arguments before the handler, up to five.

import type { App } from './app.js'
import type { Params, Request } from './request.js'
import type { Response } from './response.js'
import type { Handler, Next, PathParams, Router } from './router.js'
import type { DeclaredBody, RouteOptions, Valid } from './schema.js'

declare const added: unique symbol

/** Middleware that adds `Adds` to `req.locals`, and that needs the parameters `P` and the locals `L`. */
export interface TypedMiddleware<Adds, P = unknown, L extends object = object> {
  (req: Request<P, L>, res: Response, next: Next): unknown
  readonly [added]: Adds
}

/** Middleware of either kind. What it needs must not be taken for what an earlier one adds. */
export type Step<P, L extends object, Adds> = Handler<P, Settled<L>> | TypedMiddleware<Adds, P, Settled<L>>

/** `NoInfer`, also for compilers before 5.4. */
type Settled<T> = [T][T extends unknown ? 0 : never]

/** Where the path is not a literal, the prefix's parameters are still known. */
export type ParamsAt<Prefix extends string, Path extends string> = string extends Path
  ? SharedParams<Prefix>
  : PathParams<`${Prefix}${Path}`>

/** What serves several routes knows the parameters of their prefix, and may find others. */
export type SharedParams<Prefix extends string> = [keyof PathParams<Prefix>] extends [never]
  ? Params
  : PathParams<Prefix> & Params

export type Many<H> = H | readonly H[]

/** Refuses unknown names, and functions. */
export type Known<O> = O & { [Name in Exclude<keyof O, keyof RouteOptions>]: never } & { call?: never }

/** The last handler of a route with the options `O`. */
export type RouteHandler<P, L extends object, O> = Handler<
  P,
  Settled<L>,
  ValidOrUnknown<O>,
  Reply<DeclaredBody<O>> | KeepLiterals<O>
>

/** Where middleware stands in the place of the options, `O` is all of `RouteOptions`. */
type ValidOrUnknown<O> = object extends O ? unknown : Valid<O>

/**
 * Always `never`. A handler without parameters is checked before `O` is known, and this keeps the `'up'` that it
 * returns from widening to a string.
 */
type KeepLiterals<O> = O extends { [added]: true } ? Literals | Promise<Literals> : never
type Literals = '' | 0 | true | Literals[] | { [name: string]: Literals }

type Reply<Body> = unknown extends Body ? unknown : Replying<Body> | PromiseLike<Replying<Body>>
// biome-ignore lint/suspicious/noConfusingVoidType: a handler that replies through `res` returns void
type Replying<Body> = Body | void | Response | globalThis.Response | Error

/** Registers a route. A bad or duplicate path throws, and so does an unknown option. */
export interface RouteMethod<Self, L extends object, Prefix extends string> {
  <Path extends string>(path: Path, handler: Handler<ParamsAt<Prefix, Path>, L>): Self
  <Path extends string, const O extends RouteOptions, A = unknown>(
    path: Path,
    first: Known<O> | Step<ParamsAt<Prefix, Path>, L, A>,
    handler: RouteHandler<ParamsAt<Prefix, Path>, L & A, O>,
  ): Self
  <Path extends string, const O extends RouteOptions, A = unknown, B = unknown>(
    path: Path,
    first: Known<O> | Step<ParamsAt<Prefix, Path>, L, A>,
    second: Step<ParamsAt<Prefix, Path>, L & A, B>,
    handler: RouteHandler<ParamsAt<Prefix, Path>, L & A & B, O>,
  ): Self
  <Path extends string, const O extends RouteOptions, A = unknown, B = unknown, C = unknown>(
    path: Path,
    first: Known<O> | Step<ParamsAt<Prefix, Path>, L, A>,
    second: Step<ParamsAt<Prefix, Path>, L & A, B>,
    third: Step<ParamsAt<Prefix, Path>, L & A & B, C>,
    handler: RouteHandler<ParamsAt<Prefix, Path>, L & A & B & C, O>,
  ): Self
  <Path extends string, const O extends RouteOptions, A = unknown, B = unknown, C = unknown, D = unknown>(
    path: Path,
    first: Known<O> | Step<ParamsAt<Prefix, Path>, L, A>,
    second: Step<ParamsAt<Prefix, Path>, L & A, B>,
    third: Step<ParamsAt<Prefix, Path>, L & A & B, C>,
    fourth: Step<ParamsAt<Prefix, Path>, L & A & B & C, D>,
    handler: RouteHandler<ParamsAt<Prefix, Path>, L & A & B & C & D, O>,
  ): Self
  <Path extends string, const O extends RouteOptions, A = unknown, B = unknown, C = unknown, D = unknown, E = unknown>(
    path: Path,
    first: Known<O> | Step<ParamsAt<Prefix, Path>, L, A>,
    second: Step<ParamsAt<Prefix, Path>, L & A, B>,
    third: Step<ParamsAt<Prefix, Path>, L & A & B, C>,
    fourth: Step<ParamsAt<Prefix, Path>, L & A & B & C, D>,
    fifth: Step<ParamsAt<Prefix, Path>, L & A & B & C & D, E>,
    handler: RouteHandler<ParamsAt<Prefix, Path>, L & A & B & C & D & E, O>,
  ): Self
  <Path extends string>(
    path: Path,
    ...handlers: [...Many<Handler<ParamsAt<Prefix, Path>, L>>[], Handler<ParamsAt<Prefix, Path>, L>]
  ): Self
  <Path extends string, List extends Many<Handler<ParamsAt<Prefix, Path>, L>>[]>(
    path: Path,
    ...handlers: List extends [] ? never : List
  ): Self
  /** For an `App | Router`: a union can be called only by an overload that is the same in both, `Self` included. */
  <Path extends string>(
    path: Path,
    ...handlers: [Handler<ParamsAt<Prefix, Path>, L>, ...Handler<ParamsAt<Prefix, Path>, L>[]]
  ): App<L> | Router<L, Prefix>
  <Path extends string, const O extends RouteOptions>(
    path: Path,
    options: Known<O>,
    ...handlers: [...Many<Handler<ParamsAt<Prefix, Path>, L>>[], RouteHandler<ParamsAt<Prefix, Path>, L, O>]
  ): Self
}
