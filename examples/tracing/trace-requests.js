'use strict'
// Turns the messages on unode-rs's diagnostics channels into OpenTelemetry spans.

const { AsyncLocalStorage } = require('node:async_hooks')
const diagnostics = require('node:diagnostics_channel')
const { ROOT_CONTEXT, SpanKind, SpanStatusCode, context, propagation, trace } = require('@opentelemetry/api')

/** @typedef {import('unode-rs').RequestTrace} RequestTrace */

const tracer = trace.getTracer('unode-rs')
/** @type {WeakMap<RequestTrace, import('@opentelemetry/api').Span>} */
const spans = new WeakMap()
/** @type {AsyncLocalStorage<import('@opentelemetry/api').Context>} */
const requestContext = new AsyncLocalStorage()

/** @param {RequestTrace} request */
function startSpan(request) {
  const { method, path, protocol, route } = request
  const caller = propagation.extract(ROOT_CONTEXT, request, { get: (from, name) => from.header(name), keys: () => [] })
  const attributes = { 'http.request.method': method, 'url.path': path, 'url.scheme': protocol, 'http.route': route }
  const span = tracer.startSpan(route ? `${method} ${route}` : method, { kind: SpanKind.SERVER, attributes }, caller)
  spans.set(request, span)
  return trace.setSpan(caller, span)
}

/** @param {RequestTrace} request */
function recordError(request) {
  const { error } = request
  spans.get(request)?.recordException(error instanceof Error ? error : String(error))
}

/** @param {RequestTrace} request */
function endSpan(request) {
  const span = spans.get(request)
  const { status } = request
  if (status !== undefined) span?.setAttribute('http.response.status_code', status)
  if (status !== undefined && status >= 500) span?.setStatus({ code: SpanStatusCode.ERROR })
  span?.end()
}

diagnostics.channel('unode.request.start').bindStore(requestContext, /** @type {any} */ (startSpan))
diagnostics.subscribe('unode.request.error', /** @type {any} */ (recordError))
diagnostics.subscribe('unode.request.end', /** @type {any} */ (endSpan))

/**
 * Middleware that makes the request's span the parent of those that later handlers start.
 * @type {import('unode-rs').Handler}
 */
const activateSpan = (_req, _res, next) => context.with(requestContext.getStore() ?? ROOT_CONTEXT, next)

module.exports = { activateSpan }
