/** A [Standard Schema](https://standardschema.dev), as zod, Valibot and ArkType make. */
export interface Schema<Output = unknown> {
  readonly '~standard': {
    readonly version: 1
    readonly vendor: string
    readonly validate: (value: unknown) => SchemaResult<Output> | Promise<SchemaResult<Output>>
    readonly types?: { readonly output: Output } | undefined
  }
}

export type SchemaResult<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] }

export interface SchemaIssue {
  readonly message: string
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined
}

/** One item in the `details` of the 400 for a request that breaks its route's schemas. */
export interface ValidationIssue {
  in: 'params' | 'query' | 'headers' | 'body'
  /** The keys and positions that lead to the value. */
  path: (string | number)[]
  message: string
}

/** What may follow a route's path. The schemas run after all middleware, just before the last handler. */
export interface RouteOptions {
  /** Gets `req.params`, whose values are strings. */
  params?: Schema
  /** Gets the query's strings. A name that is repeated, or whose schema is an array, is an array. */
  query?: Schema
  /** Gets `req.headers`. */
  headers?: Schema
  /** Gets the JSON, or the fields of a form as for `query`, by the content type. */
  body?: Schema
  /**
   * The body for each status, or `null` for none. It types the return value and the OpenAPI document. It is not checked
   * at run time, and sets no status.
   */
  responses?: { readonly [Status in number | `${2 | 3 | 4 | 5}XX` | 'default']?: Schema | null }
  /** In place of the App's. Unlike that, it also caps a body that is read as a stream. */
  bodyLimit?: number
  /** In place of the App's. 0 lifts the limit. */
  handlerTimeout?: number
  summary?: string
  description?: string
  tags?: readonly string[]
  operationId?: string
  /** OpenAPI's security requirements. They describe the route, and guard nothing. */
  security?: readonly Readonly<Record<string, readonly string[]>>[]
  /** Leaves the route out of the OpenAPI document. */
  hidden?: boolean
}

type OutputOf<S> = S extends Schema<infer Output> ? Output : never

/** The type of `req.valid` on a route with these options. */
export type Valid<Options> = {
  -readonly [Source in keyof Options as Source & ValidationIssue['in']]: OutputOf<Options[Source]>
} & {}

/** The bodies that a route with these options declares. */
type DeclaredBody<Options> = Options extends { responses: infer All } ? OutputOf<All[keyof All]> : unknown

export type { DeclaredBody }
