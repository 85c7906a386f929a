'use strict'
// Server-sent events.

const { clearInterval, setInterval } = require('node:timers')
const { invalidArgument } = require('../../core/errors')
const { fromLatin1 } = require('../../core/exchange/text')
const { checkOptions, duration } = require('../../core/options')
const { changeStreamSubscription, forgetStream } = require('../../core/websocket/topics')

const RULES = { heartbeat: duration, retry: duration }
const DEFAULT_HEARTBEAT = 15_000
const LINE_BREAK = /\r\n|\r|\n/g

/**
 * @param {string} name
 * @param {string | number | undefined} value
 */
function singleLine(name, value) {
  if (value === undefined) return ''
  if (/[\r\n\0]/.test(String(value))) throw invalidArgument(`An event's ${name} cannot hold a line break or a null`)
  return `${name}: ${value}\n`
}

/**
 * Each line of the text under the field's name, so that none can pass for another field.
 * @param {string} name
 * @param {string} text
 */
const manyLines = (name, text) => `${name}: ${text.replace(LINE_BREAK, `\n${name}: `)}\n`

class EventStream {
  #res
  #exchange
  #hasSubscribed = false

  /**
   * Sends the head at once.
   * @param {import('../request-context').RequestContext} context
   * @param {import('../../../index').EventStreamOptions} [options]
   */
  constructor(context, options = {}) {
    checkOptions(options, RULES)
    const { heartbeat = DEFAULT_HEARTBEAT, retry } = options
    const { res, exchange, app } = context
    this.#res = res
    this.#exchange = exchange
    const lastId = exchange.header('last-event-id')
    /** What a reconnecting client saw last. EventSource sends it as UTF-8. */
    this.lastEventId = lastId && fromLatin1(lastId)
    this.signal = context.req.signal

    res.header('content-type', 'text/event-stream')
    if (res.getHeader('cache-control') === undefined) res.header('cache-control', 'no-cache')
    // Or nginx would hold the events back.
    res.header('x-accel-buffering', 'no').write(retry === undefined ? '' : `retry: ${retry}\n\n`)

    const beat = () => exchange.needsDrain || res.write(':\n\n')
    const timer = heartbeat > 0 ? setInterval(beat, heartbeat).unref() : undefined
    const forget = app.whenClosing(() => this.close())
    res.onFinish(() => {
      clearInterval(timer)
      forget()
      if (this.#hasSubscribed) forgetStream(exchange)
    })
  }

  get closed() {
    return this.#res.done
  }

  /**
   * @param {unknown} data
   * @param {{ event?: string, id?: string | number }} [fields]
   */
  send(data, { event, id } = {}) {
    const text = typeof data === 'string' ? data : (JSON.stringify(data) ?? '')
    return this.#res.write(`${singleLine('event', event)}${singleLine('id', id)}${manyLines('data', text)}\n`)
  }

  /** @param {string} text */
  comment(text) {
    return this.#res.write(`${manyLines('', String(text))}\n`)
  }

  /** @param {unknown} topic */
  subscribe(topic) {
    changeStreamSubscription(this.#exchange, topic, true)
    this.#hasSubscribed = true
    return this
  }

  /** @param {unknown} topic */
  unsubscribe(topic) {
    changeStreamSubscription(this.#exchange, topic, false)
    return this
  }

  drained() {
    return this.#res.drained()
  }

  /** @param {() => unknown} listener */
  onClose(listener) {
    this.#res.onFinish(listener)
    return this
  }

  close() {
    this.#res.end()
  }
}

module.exports = { EventStream }
