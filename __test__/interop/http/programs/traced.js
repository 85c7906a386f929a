'use strict'
// An Express application under OpenTelemetry's HTTP and Express instrumentation. Spans stay in memory.

const { registerInstrumentations } = require('@opentelemetry/instrumentation')
const { ExpressInstrumentation } = require('@opentelemetry/instrumentation-express')
const { HttpInstrumentation } = require('@opentelemetry/instrumentation-http')
const { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } = require('@opentelemetry/sdk-trace-node')
const { given, tell } = require('../../../support/program')

const exporter = new InMemorySpanExporter()
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] })
provider.register()
const http = new HttpInstrumentation({ ignoreIncomingRequestHook: ({ url }) => url === '/spans' })
registerInstrumentations({ instrumentations: [http, new ExpressInstrumentation()] })

const { entry } = given()
const express = require(entry === 'express' ? '../../../../lib/express' : 'express')
const app = express().use(express.json())

app.post('/notes/:id', async (req, res) => {
  await new Promise(setImmediate)
  provider.getTracer('notes').startSpan('save').end()
  res.status(201).json(req.body)
})

app.get('/spans', (_, res) => {
  const spans = exporter.getFinishedSpans()
  const nameOf = (id) => spans.find((span) => span.spanContext().spanId === id)?.name ?? id
  const describe = (span) => ({
    name: span.name,
    trace: span.spanContext().traceId,
    parent: nameOf(span.parentSpanContext?.spanId),
    attributes: Object.fromEntries(Object.entries(span.attributes).filter(([name]) => !name.endsWith('port'))),
  })
  res.json({ spans: spans.map(describe), replies: server.stats?.().responses['2xx'] })
})

const server = (entry === 'http' ? require('../../../../lib/http').createServer(app) : app).listen(0, '127.0.0.1', () =>
  tell('listening', { port: server.address().port }),
)
