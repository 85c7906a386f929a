'use strict'
// Sends what a `FileSite` has answered, together with the headers that handlers have set.

const { isOverload } = require('../../core/content/files')
const { forEachField } = require('../../core/exchange/fields')
const { refusal } = require('../http-error')

/** Here a handler's value stands. The rest describe the file's bytes, so the file's values do. */
const OVERRIDABLE = new Set(['content-type', 'cache-control', 'x-content-type-options'])

/**
 * @typedef {import('../../core/content/files').FileAnswer} FileAnswer
 * @typedef {import('../request-context').RequestContext} RequestContext
 */

const fileNotFound = () => refusal(404, 'UNODE_FILE_NOT_FOUND', 'Not Found')

/**
 * @param {RequestContext} context
 * @param {import('../../core/content/files').Lookup<FileAnswer>} lookup
 * @param {(answer: FileAnswer | null) => void} use is not called if the reply has been given meanwhile
 */
function whenLookedUp(context, lookup, use) {
  if (!(lookup instanceof Promise)) return use(lookup)
  context.isPiping = true
  lookup
    .then((answer) => {
      context.isPiping = false
      if (!context.exchange.started && !context.exchange.ended) use(answer)
    })
    .catch((error) => context.fail(isOverload(error) ? refusal(503, error.code, error.message) : error))
}

/**
 * @param {RequestContext} context
 * @param {FileAnswer} answer
 * @param {number} [status]
 */
function sendAnswer({ exchange, head }, answer, status = answer.status) {
  if (answer.status >= 400) head.resetForError(status)
  else if (head.status !== status) head.setStatus(status)
  let lines = answer.head
  if (head.serialize('') !== '') {
    forEachField(`\n${lines.slice(0, -1)}`, lines === '' ? 1 : 0, (name, value) => {
      const own = head.get(name)
      if (own === undefined) head.add(name, value, false)
      else if (!OVERRIDABLE.has(name)) head.add(name, name === 'vary' ? `${own}, ${value}` : value, true)
    })
    lines = head.serialize('')
  }
  if (answer.body) exchange.replyWithFile(status, lines, answer.body)
  else exchange.reply(status, lines, '')
}

module.exports = { whenLookedUp, sendAnswer, fileNotFound }
