'use strict'
// A line for each request, written when its reply is over.

const { callable, checkOptions } = require('../../core/options')
const { kContext } = require('../symbols')

/** What could end a line, steer a terminal or imitate a field. */
const UNSAFE = /[^\x21-\x7e]|["\\]/g

/** @param {string} text */
const escapeField = (text) =>
  text.replace(UNSAFE, (unsafe) => `\\x${unsafe.charCodeAt(0).toString(16).padStart(2, '0')}`)

/** @param {import('../../../index').AccessLogEntry} entry */
function formatLine({ time, ip, method, url, status, aborted, duration }) {
  const outcome = aborted ? 'aborted' : status
  return `${time.toISOString()} ${escapeField(ip) || '-'} ${method} ${escapeField(url)} ${outcome} ${duration.toFixed(1)}ms`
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
      }
      return options.write ? options.write(formatLine(entry), entry) : app.inform(formatLine(entry))
    })
    return next()
  }
}

module.exports = { accessLog }
