'use strict'
// Tells every open page of each change.

/** @type {Set<import('unode-rs').EventStream>} */
const listeners = new Set()

/**
 * @param {unknown} _req
 * @param {import('unode-rs').Response} res
 */
function subscribe(_req, res) {
  const stream = res.sse()
  listeners.add(stream)
  stream.onClose(() => listeners.delete(stream))
}

/** @param {string} message */
function announce(message) {
  // A page that has fallen behind is let go, and catches up when it reconnects.
  for (const stream of listeners) if (!stream.send(message, { event: 'change' })) stream.close()
}

module.exports = { subscribe, announce }
