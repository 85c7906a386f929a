'use strict'
// A line for each request, written when its reply is over.

const { callable, checkOptions } = require('../../core/options')
const { escapeField, requestIdOf } = require('../log')
const { kContext } = require('../symbols')

/** @param {import('../../../index').AccessLogEntry} entry */
function formatLine({ time, ip, method, url, status, aborted, duration, requestId }) {
  const outcome = aborted ? 'aborted' : status
  const id = requestId ? ` ${escapeField(requestId)}` : ''
  return `${time.toISOString()} ${escapeField(ip) || '-'} ${method} ${escapeField(url)} ${outcome} ${duration.toFixed(1)}ms${id}`
}

/**
 * @param {import('../../../index').AccessLogOptions} [options]
 * @returns {import('../request-context').Handler}
 */
function accessLog(options = {}) {
  checkOptions(options, { write: callable })
  return (req, res, next) => {
    const { exchange, route, app } = req[kContext]
    const { ip, method } = req
    const [time, began] = [new Date(), performance.now()]
    res.onFinish((aborted) => {
      const duration = performance.now() - began
      const entry = {
        time,
        ip,
        method,
        url: exchange.target,
        route: route?.pattern,
        status: res.statusCode,
        aborted,
        duration,
        requestId: requestIdOf(req[kContext]),
      }
      return options.write ? options.write(formatLine(entry), entry) : app.log.info(formatLine(entry))
    })
    return next()
  }
}

module.exports = { accessLog }
