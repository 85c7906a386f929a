'use strict'
// Keying material, from the sealed secret that the engine announces a connection with.

const native = require('../../native')

/**
 * `null` if the connection's version of TLS does not allow the arguments.
 * @param {string} exporter the connection's fact
 * @param {number} length
 * @param {string} label
 * @param {ArrayBufferView} [context]
 */
function exportKeyingMaterial(exporter, length, label, context) {
  // A copy, since the context may be shared with another thread.
  const bytes = context && new Uint8Array(context.buffer, context.byteOffset, context.byteLength).slice()
  return native.exportKeyingMaterial(Buffer.from(exporter, 'hex'), length, label, bytes)
}

module.exports = { exportKeyingMaterial }
