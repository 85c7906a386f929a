'use strict'
// The engine's numbers, also for the front ends, which do not import from lib/native.

<<<<<<< HEAD
module.exports = require('../../native/protocol')
=======
const Kind = Object.freeze({
  REQUEST: 0,
  DATA: 1,
  DATA_END: 2,
  WRITTEN: 3,
  INPUT_ENDED: 4,
  FINISHED: 5,
  ABORTED: 6,
  CONNECTION_OPENED: 7,
  CONNECTION_CLOSED: 8,
  DRAINED: 9,
  WEBSOCKET_MESSAGE: 20,
  WEBSOCKET_DROPPED: 21,
  WEBSOCKET_DRAIN: 22,
  WEBSOCKET_CLOSED: 23,
  TUNNEL_OPENED: 30,
  TUNNEL_DATA: 31,
  TUNNEL_INPUT_ENDED: 32,
  RAW_WRITTEN: 33,
  RAW_SHUT_DOWN: 34,
  HEAD_REFUSED: 35,
  CLIENT_REFUSED: 36,
  FAULT: 37,
})

/** Positions in a record, in 32-bit words. */
const Word = Object.freeze({
  SIZE: 1,
  VALUE: 4,
  PAYLOAD_LENGTH: 5,
  PAYLOAD: 6,
  FLAGS: 6,
  ROUTE: 7,
  PATH_START: 8,
  PATH_END: 9,
  TARGET_END: 10,
  HEADERS_START: 11,
  TEXT_LENGTH: 12,
  BODY_LENGTH: 13,
  NAME_LENGTHS: 14,
  PARAM_COUNT: 15,
  PARAMS: 16,
})

const Flag = Object.freeze({
  BODY_FOLLOWS: 1,
  BODY_INLINE: 2,
  BODY_ASCII: 4,
  REPEATED_HEADERS: 8,
  EXPECTS_CONTINUE: 16,
  SECURE: 32,
})

const AbortCause = Object.freeze({ CLIENT_LEFT: 0, MALFORMED_BODY: 1, STALLED_BODY: 2, UNATTENDED: 3 })
const CloseCause = Object.freeze({ ORDINARY: 0, FAILED: 1, MALFORMED: 2, HEAD_TOO_LARGE: 3, HEAD_TIMEOUT: 4 })
const Refusal = Object.freeze({
  TOO_MANY_CONNECTIONS: 0,
  HANDSHAKE_FAILED: 1,
  HANDSHAKE_ABANDONED: 2,
  HANDSHAKE_TIMEOUT: 3,
})

const ATTACHED = 256
const SHARED_GRANT_STEP = 8 * 1024
const PIECE_OVERHEAD = 256
const NO_ROUTE = 0x3fffffff
const METHODS = ['', 'GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS']
const VERSIONS = ['1.0', '1.1', '2.0', '3.0']

/** The memory into which a thread takes its records, in each of the shapes that reading needs. */
class Batch {
  /** @param {number} size */
  constructor(size) {
    const memory = new ArrayBuffer(size)
    this.bytes = /** @type {Buffer & { latin1Slice(start: number, end: number): string }} */ (Buffer.from(memory))
    this.words = new Int32Array(memory)
    this.numbers = new Float64Array(memory)
  }

  /**
   * @param {number} start
   * @param {number} length
   */
  copy(start, length) {
    const copy = Buffer.allocUnsafe(length)
    this.bytes.copy(copy, 0, start, start + length)
    return copy
  }

  /**
   * It is valid until the next batch is taken.
   * @param {number} start
   * @param {number} length
   */
  view(start, length) {
    return /** @type {Buffer<ArrayBuffer>} */ (this.bytes.subarray(start, start + length))
  }
}

module.exports = {
  Kind,
  Word,
  Flag,
  AbortCause,
  CloseCause,
  Refusal,
  ATTACHED,
  PIECE_OVERHEAD,
  SHARED_GRANT_STEP,
  NO_ROUTE,
  METHODS,
  VERSIONS,
  Batch,
}
>>>>>>> a384a99 (Give each HTTP/2 and HTTP/3 connection a budget for request bodies)
