// The parts of Express's router that dispatch touches. Express 4's names have underscores.

export type Next = (signal?: unknown) => void
export type Params = Record<string | number, unknown>

export interface Request {
  url: string
  method: string
  baseUrl: string
  originalUrl: string
  params: Params
  next: Next
  route: Route
  app?: { get(setting: string): unknown }
}

export interface Match {
  params: Params
  path: string
  keys: string[]
}

/** Before router 2.3, `match` gives true and leaves the match on the layer. */
export interface Layer extends Match {
  handle: (...args: never[]) => unknown
  route?: Route
  regexp?: RegExp
  rawPath?: unknown
  match(path: string): boolean | Match
  handle_request(req: Request, res: unknown, next: Next): void
  handleRequest(req: Request, res: unknown, next: Next): void
  handle_error(error: unknown, req: Request, res: unknown, next: Next): void
  handleError(error: unknown, req: Request, res: unknown, next: Next): void
}

export interface Route {
  path: unknown
  stack: Layer[]
  _handles_method(method: string): boolean
  _handlesMethod(method: string): boolean
}

export type ParamCallback = (req: Request, res: unknown, next: Next, value: unknown, name: string) => unknown

export interface Router {
  stack: Layer[]
  params: Record<string, ParamCallback[]>
  mergeParams?: boolean
  process_params(layer: Layer, called: object, req: Request, res: unknown, done: Next): void
}

/** What differs between the releases of Express. */
export interface ExpressAdapter {
  isExpress4: boolean
  /** From router 2.3, a path that mounted middleware has rewritten keeps its leading slash. */
  keepsRewrittenSlash: boolean
  parseUrl(req: Request): { pathname: string | null } | undefined
  indexOf(router: Router, stack: Layer[]): import('./stack-index').StackIndex
  reindex(router: Router, stack: Layer[]): import('./stack-index').StackIndex
}
