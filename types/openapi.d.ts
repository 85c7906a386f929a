import type { Handler } from './router.js'

/** What the routes cannot tell of an OpenAPI document. Fields that it gives for an operation win over the route's. */
export interface OpenApiBase {
  openapi?: string
  info?: { title?: string; version?: string; description?: string; [field: string]: unknown }
  jsonSchemaDialect?: string
  servers?: readonly object[]
  paths?: object
  webhooks?: object
  components?: object
  security?: readonly object[]
  tags?: readonly object[]
  externalDocs?: object
  [extension: `x-${string}`]: unknown
}

/** Plain JSON. */
export interface OpenApiDocument extends OpenApiBase {
  openapi: string
  info: { title: string; version: string; [field: string]: unknown }
  /** By path, and then by method in lower case. */
  paths: Record<string, Record<string, Record<string, unknown>>>
  components: { schemas: Record<string, Record<string, unknown>>; [kind: string]: unknown }
}

/**
 * The handler of a wildcard route that serves Swagger UI, and the App's document as `openapi.json`. It needs the package
 * `swagger-ui-dist`.
 *
 * @example
 * app.get('/docs/*', apiDocs({ info: { title: 'Notes', version: '1' } }))
 */
export function apiDocs(base?: OpenApiBase): Handler<{ '*': string }, object>
