'use strict'
// An App that is traced with OpenTelemetry, and prints each span as a line of JSON.
//
//   node examples/tracing/server.js
//   curl localhost:3000/orders/7

const { setTimeout: sleep } = require('node:timers/promises')
const { context, propagation, trace } = require('@opentelemetry/api')
const { AsyncLocalStorageContextManager } = require('@opentelemetry/context-async-hooks')
const { ExportResultCode, W3CTraceContextPropagator } = require('@opentelemetry/core')
const { BasicTracerProvider, BatchSpanProcessor } = require('@opentelemetry/sdk-trace-base')
const { App } = require('unode-rs')
const { activateSpan } = require('./trace-requests')

/** Put an OTLP exporter in its place to send spans to a collector. @type {import('@opentelemetry/sdk-trace-base').SpanExporter} */
const printer = {
  export(spans, done) {
    for (const span of spans) {
      const { name, attributes, status, events, parentSpanContext } = span
      console.log(
        JSON.stringify({
          name,
          ...span.spanContext(),
          parentId: parentSpanContext?.spanId,
          attributes,
          status,
          events,
        }),
      )
    }
    done({ code: ExportResultCode.SUCCESS })
  },
  async shutdown() {},
}

const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(printer)] })
trace.setGlobalTracerProvider(provider)
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable())
propagation.setGlobalPropagator(new W3CTraceContextPropagator())

/** @param {string} id */
const loadOrder = (id) =>
  trace.getTracer('orders').startActiveSpan('load order', async (span) => {
    await sleep(5)
    span.end()
    if (!/^\d+$/.test(id)) throw new Error('The store refused the query')
    return { id }
  })

// Each thread has a provider of its own, and the hook flushes each.
new App({ threads: 2, shutdown: { hooks: [() => provider.shutdown()] } })
  .use(activateSpan)
  .get('/orders/:id', (req) => loadOrder(req.params.id))
  .listen({ port: process.env.PORT ?? 3000, host: '127.0.0.1' }, ({ url }) => console.log(`Listening on ${url}`))
