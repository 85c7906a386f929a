// Generated from src/engine/channel/protocol.rs by `npm run generate`. Do not edit.
'use strict'

const Kind = Object.freeze({
  REQUEST: 0,
  /** A piece of a request body. */
  DATA: 1,
  /** The end of a request body; the payload holds its trailers. */
  DATA_END: 2,
  /** `value` bytes of a streamed reply have left the engine's queue. */
  WRITTEN: 3,
  /**
   * The client sends no more, and may have left. If `value` is 1, it was waiting for `100 Continue`;
   * should its body be asked for after all, the event comes again behind that.
   */
  INPUT_ENDED: 4,
  /** The operating system has the whole reply. */
  FINISHED: 5,
  /** `value` is an `AbortCause`. */
  ABORTED: 6,
  /** The payload holds the connection's facts. `value` has the bits of `opened`. */
  CONNECTION_OPENED: 7,
  /** `value` is a `CloseCause`. */
  CONNECTION_CLOSED: 8,
  /** A closing server has no connection left. */
  DRAINED: 9,
  /** `value` is its opcode. */
  WEBSOCKET_MESSAGE: 20,
  /** A publication that a slow subscriber has missed; `value` is its opcode. */
  WEBSOCKET_DROPPED: 21,
  /** The operating system has all that was sent. */
  WEBSOCKET_DRAIN: 22,
  /** `value` is the close code, and the payload its reason. */
  WEBSOCKET_CLOSED: 23,
  /**
   * The engine's HTTP has ended on a connection, and the payload is what it had read and not parsed.
   * `value` is 1 if that is the start of a request, and 0 after an upgrade.
   */
  TUNNEL_OPENED: 30,
  TUNNEL_DATA: 31,
  TUNNEL_INPUT_ENDED: 32,
  /** `value` raw bytes have been written. */
  RAW_WRITTEN: 33,
  RAW_SHUT_DOWN: 34,
  /** A request body is malformed or cut short, and nothing has been answered. The payload is the parser's reason. */
  BODY_REFUSED: 35,
  /** `value` is a `Refusal`, and the payload holds facts. It has no handle. */
  CLIENT_REFUSED: 36,
  /** A fault for the server's log. The payload is its message. It has no handle. */
  FAULT: 37,
  /** More of a head that is not yet whole. */
  HEAD_PROGRESS: 38,
  /** A head has not come in time. The connection stays open. */
  HEAD_OVERDUE: 39,
  /** Nor has the next request. */
  KEEP_ALIVE_EXPIRED: 40,
  /** A request has waited long for the reply before it. */
  PIPELINE_BLOCKED: 41,
  /** The engine has let go of a tunnel's socket, and the payload is the last that it read. */
  SOCKET_DETACHED: 42,
  /** `value` is the milliseconds since the socket took output, times two, plus one if a reply is due. */
  OUTPUT_REPORT: 43,
  /** A handshake waits for an answer to the number `value`. The payload holds facts. It has no handle. */
  SERVER_NAME: 50,
  /** A socket can be taken under the number `value`. The payload is what has been read from it. It has no handle. */
  HANDSHAKE_RELEASED: 51,
})

/** Set in the kind word when the payload travels beside the record. */
const ATTACHED = 256

/** The route word of a request that matched nothing. */
const NO_ROUTE = 1073741823

/** Bits of the value of `ConnectionOpened`. */
const Opened = Object.freeze({
  SECURE: 1,
  /** Nothing is read from it until JavaScript has said who is to parse it. */
  HELD: 2,
})

/** Bits of the flags word of a request. */
const Flag = Object.freeze({
  BODY_FOLLOWS: 1,
  BODY_INLINE: 2,
  BODY_ASCII: 4,
  REPEATED_HEADERS: 8,
  EXPECTS_CONTINUE: 16,
  SECURE: 32,
  /** The record ends with the time by which its reply must begin. */
  HAS_DEADLINE: 64,
})

/** Where the flags word has the position of the request's version in `VERSIONS`. */
const VERSION_SHIFT = 8

const VERSIONS = /** @type {const} */ (['1.0', '1.1', '2.0', '3.0'])

/** The same for its method. Position 0 means that the name is among the facts. */
const METHOD_SHIFT = 16

const METHODS = /** @type {const} */ (['', 'GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'])

/** Where the payload of an event starts, in words. */
const PAYLOAD_WORD = 6

/** Where a record has its handle, and a request its connection's, in 64-bit numbers. */
const HANDLE_NUMBER = 1

const CONNECTION_NUMBER = 2

/**
 * Positions, in words from the start of a record. From `Flags` on they are a request's, and offsets count
 * from its text.
 */
const Word = Object.freeze({
  SIZE: 1,
  VALUE: 4,
  PAYLOAD_LENGTH: 5,
  FLAGS: 6,
  ROUTE: 7,
  PATH_START: 8,
  PATH_END: 9,
  TARGET_END: 10,
  HEADERS_START: 11,
  TEXT_LENGTH: 12,
  BODY_LENGTH: 13,
  /** A bit for the length of each header's name, modulo 32. It settles most searches for one that is absent. */
  NAME_LENGTHS: 14,
  PARAM_COUNT: 15,
  PARAMS: 16,
})

const AbortCause = Object.freeze({
  CLIENT_LEFT: 0,
  MALFORMED_BODY: 1,
  STALLED_BODY: 2,
  /** No JavaScript thread is there to answer. */
  UNATTENDED: 3,
  HANDLER_TIMEOUT: 4,
})

const CloseCause = Object.freeze({
  ORDINARY: 0,
  FAILED: 1,
  MALFORMED: 2,
  HEAD_TOO_LARGE: 3,
  HEAD_TIMEOUT: 4,
  /** The client has ended its input between two requests. */
  INPUT_ENDED: 5,
})

/** Why a client never became a connection. */
const Refusal = Object.freeze({
  TOO_MANY_CONNECTIONS: 0,
  HANDSHAKE_FAILED: 1,
  HANDSHAKE_ABANDONED: 2,
  HANDSHAKE_TIMEOUT: 3,
})

const ReplyOptions = Object.freeze({
  /** They cross in one word with the status, above it. */
  SHIFT: 16,
  /** More of the body follows through `write` and `end`. */
  STREAMS: 1,
  /** JavaScript wants to hear how a whole reply ends. It always hears of a stream. */
  WATCHED: 2,
  /** JavaScript is still reading the request body. */
  KEEPS_UPLOAD: 4,
  /** With `STREAMS`, over HTTP/1: the pieces are the reply as it is sent, with its head and its framing. */
  VERBATIM: 8,
})

/** What a piece of a request body or a tunnel counts for beside its bytes, so that credit bounds their number too. */
const PIECE_OVERHEAD = 256

/** Over HTTP/2 and HTTP/3, JavaScript grants credit each time that this much of a body has been read. */
const SHARED_GRANT_STEP = 8192

/** How far the reading of a tunnel runs ahead of JavaScript. */
const TUNNEL_WINDOW = 131072

/** The most loops that a server can have, since a handle names its loop. */
const MAX_IO_THREADS = 256

/** The content codings, in the engine's order of preference. */
const ENCODINGS = /** @type {const} */ (['br', 'zstd', 'gzip', 'deflate'])

/** The `compression` of a file's body for which no site has negotiated. */
const NO_COMPRESSION = 0

/** Positions in the numbers that describe a file. */
const FileFact = Object.freeze({
  /** A `FileKind`. */
  KIND: 0,
  SIZE: 1,
  /** In milliseconds. */
  MODIFIED: 2,
  VERSION: 3,
  /** How many numbers there are. */
  COUNT: 4,
})

const FileKind = Object.freeze({
  MISSING: 0,
  FILE: 1,
  DIRECTORY: 2,
})

/** The kind of a WebSocket message. */
const Opcode = Object.freeze({
  TEXT: 0,
  BINARY: 1,
  PING: 2,
  PONG: 3,
})

/** Set beside the opcode in the `flags` of a message that is to be compressed. */
const COMPRESS = 4

/** Which of its message's frames a WebSocket frame is. */
const Part = Object.freeze({
  WHOLE: 0,
  FIRST: 1,
  MIDDLE: 2,
  LAST: 3,
})

/** Where the part stands in a message's `flags`. */
const PART_SHIFT = 3

/** What became of a WebSocket message. The numbers are those that uWebSockets.js returns. */
const SendStatus = Object.freeze({
  BACKPRESSURE: 0,
  SUCCESS: 1,
  DROPPED: 2,
})

/** The close codes of RFC 6455 that have a name here. */
const CloseCode = Object.freeze({
  NORMAL: 1000,
  GOING_AWAY: 1001,
  PROTOCOL_ERROR: 1002,
  NO_STATUS: 1005,
  ABNORMAL: 1006,
  INVALID_DATA: 1007,
  TOO_BIG: 1009,
  INTERNAL_ERROR: 1011,
  TRY_AGAIN_LATER: 1013,
  BAD_GATEWAY: 1014,
})

/** The most that a ping, a pong or a close frame holds. */
const MAX_CONTROL_PAYLOAD = 125

/** The windows with which the engine can compress a message. zlib cannot with one of 8 bits. */
const MIN_WINDOW_BITS = 9

const MAX_WINDOW_BITS = 15

/** The engine stops reading a WebSocket whose events of this size JavaScript has not acknowledged. */
const EVENT_WINDOW = 131072

/** What such an event counts for beside its payload. */
const EVENT_OVERHEAD = 64

module.exports = {
  ATTACHED,
  AbortCause,
  COMPRESS,
  CONNECTION_NUMBER,
  CloseCause,
  CloseCode,
  ENCODINGS,
  EVENT_OVERHEAD,
  EVENT_WINDOW,
  FileFact,
  FileKind,
  Flag,
  HANDLE_NUMBER,
  Kind,
  MAX_CONTROL_PAYLOAD,
  MAX_IO_THREADS,
  MAX_WINDOW_BITS,
  METHODS,
  METHOD_SHIFT,
  MIN_WINDOW_BITS,
  NO_COMPRESSION,
  NO_ROUTE,
  Opcode,
  Opened,
  PART_SHIFT,
  PAYLOAD_WORD,
  PIECE_OVERHEAD,
  Part,
  Refusal,
  ReplyOptions,
  SHARED_GRANT_STEP,
  SendStatus,
  TUNNEL_WINDOW,
  VERSIONS,
  VERSION_SHIFT,
  Word,
}
