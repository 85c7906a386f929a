import type { AnyData, UpgradeData } from './upgrade-data.js'

/** Text, or any binary data. It is copied during the call. */
export type WebSocketData = string | ArrayBufferLike | ArrayBufferView

/** 1: sent. 0: sent, but wait for `drain` before sending more. 2: dropped, past `maxBackpressure` or after the close. */
export type SendStatus = 0 | 1 | 2

/** An open WebSocket. After its close, the methods do nothing. */
export interface WebSocket<UserData = unknown> {
  /** `compress` takes effect if the route has `compression` and the client has agreed to it. */
  send(message: WebSocketData, isBinary?: boolean, compress?: boolean): SendStatus
  /** Begins a message in fragments. Until its last, `send` throws and publications wait. A dropped one can be sent again. */
  sendFirstFragment(fragment: WebSocketData, isBinary?: boolean, compress?: boolean): SendStatus
  /** `compress` is there for uWebSockets.js's programs: the first fragment decides it for the message. */
  sendFragment(fragment: WebSocketData, compress?: boolean): SendStatus
  sendLastFragment(fragment: WebSocketData, compress?: boolean): SendStatus
  /** Sends a ping of at most 125 bytes. */
  ping(message?: WebSocketData): SendStatus
  /** Bytes that the operating system has not yet taken. After any answer but 0, `drain` follows. */
  getBufferedAmount(): number
  /** Sends what is queued and then a close frame, and calls `close` at once. `reason` is cut to 123 bytes. */
  end(code?: number, reason?: WebSocketData): void
  /** Drops the connection without a close frame, and calls `close` at once with 1006. */
  close(): void
  /** Topics match exactly; there are no wildcards. False only after the close. */
  subscribe(topic: WebSocketData): boolean
  /** False if it was not subscribed. */
  unsubscribe(topic: WebSocketData): boolean
  isSubscribed(topic: WebSocketData): boolean
  getTopics(): string[]
  /** Sends to the topic's other subscribers, on every thread. False if there is none. */
  publish(topic: WebSocketData, message: WebSocketData, isBinary?: boolean, compress?: boolean): boolean
  /** Calls `sends`. The sends of one turn are joined with or without it. */
  cork(sends: () => void): this
  /** The peer's IP address, in 4 or 16 bytes. For `trustProxy`, keep `req.ip` in the user data. */
  getRemoteAddress(): ArrayBuffer
  /** The peer's IP address, as the bytes of its text. */
  getRemoteAddressAsText(): ArrayBuffer
  /** What `res.upgrade()` was given. Without an `upgrade` handler it is `req.locals` in an App, and otherwise `{}`. */
  getUserData(): UserData
}

/** Stands for one handshake, between an `upgrade` handler and `res.upgrade()`. */
export interface UpgradeContext {
  readonly __handshake?: never
}

/** What an `upgrade` handler can read, in every entry point. */
export interface UpgradeRequest {
  /** `''` for a missing header. */
  getHeader(name: string): string
  /** The path, without its query. */
  getUrl(): string
  getMethod(): string
  getCaseSensitiveMethod(): string
  getQuery(): string
  getQuery(name: string): string | undefined
  /** A parameter of the route, by its position or name. */
  getParameter(key: number | string): string | undefined
  forEach(visitor: (name: string, value: string) => void): void
}

/** What completes a handshake. */
export interface Upgradable<UserData = AnyData> {
  /**
   * Switches protocols and calls `open`; it does nothing if the client has left. The first of `protocols` is chosen,
   * and `extensions` are the offers to choose from: both default to the client's. The reply always proves the
   * request's own key.
   */
  upgrade(
    userData: UserData,
    key?: WebSocketData,
    protocols?: WebSocketData,
    extensions?: WebSocketData,
    context?: UpgradeContext,
  ): void
}

/** How an `upgrade` handler accepts or refuses, in every entry point. */
export interface UpgradeResponse<UserData = AnyData> extends Upgradable<UserData> {
  /** As in `403 Forbidden`. */
  writeStatus(line: string): this
  /** Adds a header to the handshake's reply, or to the refusal. */
  writeHeader(name: string, value: string): this
  /** Refuses the upgrade with an ordinary reply. */
  end(body?: string | Uint8Array): this
  /** Drops the connection. */
  close(): this
  cork(writes: () => void): this
  /** Called if the client leaves before the answer. */
  onAborted(listener: () => unknown): this
  getRemoteAddressAsText(): ArrayBuffer
}

/**
 * The settings and handlers of a WebSocket route, as in uWebSockets.js. Every `ArrayBuffer` is the handler's to keep.
 * Handlers run in the async context of the upgrade. One that throws or rejects is logged, and its socket closes with 1011.
 */
export interface WebSocketBehavior<
  UserData = unknown,
  Req = UpgradeRequest,
  Res = UpgradeResponse<UpgradeData<UserData>>,
> {
  /** The largest message, also after inflating; a larger one closes with 1009. Default: 16 KiB. */
  maxPayloadLength?: number
  /** The bytes that may wait for a slow client; 0 stands for 64 MiB. Default: 64 KiB. */
  maxBackpressure?: number
  /** Closes with 1013 at the first message past `maxBackpressure`. Default: false. */
  closeOnBackpressureLimit?: boolean
  /** Seconds that a client may stay silent. 0 lifts the limit. Default: 120. */
  idleTimeout?: number
  /** Pings a silent client halfway through `idleTimeout`, or 16 s before its end if that is later. Default: true. */
  sendPingsAutomatically?: boolean
  /** Minutes after which a socket closes with 1000. Default: 0, for never. */
  maxLifetime?: number
  /** A compressor and a decompressor constant, joined with `|`. Default: `DISABLED`. */
  compression?: number
  /** Accepts with `res.upgrade()`, or refuses with a reply. Without it, every sound handshake is accepted. */
  upgrade?(res: Res, req: Req, context: UpgradeContext): unknown
  /** Called inside `res.upgrade()`. */
  open?(ws: WebSocket<UserData>): unknown
  /** Called for each message, without waiting for the promise of the one before. */
  message?(ws: WebSocket<UserData>, message: ArrayBuffer, isBinary: boolean): unknown
  /** Gets each message past `maxBackpressure`. Without it, a subscriber that would miss a publication is closed. */
  dropped?(ws: WebSocket<UserData>, message: ArrayBuffer, isBinary: boolean): unknown
  /** The backlog has been written. */
  drain?(ws: WebSocket<UserData>): unknown
  /** The pong has been sent already. */
  ping?(ws: WebSocket<UserData>, message: ArrayBuffer): unknown
  pong?(ws: WebSocket<UserData>, message: ArrayBuffer): unknown
  /** This socket has joined or left a topic, also by closing. The counts cover every thread. */
  subscription?(ws: WebSocket<UserData>, topic: ArrayBuffer, newCount: number, oldCount: number): unknown
  /** Called once for each socket that opened, unless its thread dies. */
  close?(ws: WebSocket<UserData>, code: number, reason: ArrayBuffer): unknown
}

/** The topics of one server, over all its threads. */
export interface Publisher {
  /** Sends to every subscriber of the topic. False if there is none. */
  publish(topic: WebSocketData, message: WebSocketData, isBinary?: boolean, compress?: boolean): boolean
  numSubscribers(topic: WebSocketData): number
}

/** No permessage-deflate. */
export const DISABLED: number
/** Compresses each message by itself: no memory for a socket, and a publication is compressed once. */
export const SHARED_COMPRESSOR: number
/** Has the client compress each message by itself. It is implied unless a dedicated decompressor is named. */
export const SHARED_DECOMPRESSOR: number
/** Refers to the last 32 KiB of a socket's messages. */
export const DEDICATED_COMPRESSOR: number
/** Refers to the last 512 bytes of a socket's messages. */
export const DEDICATED_COMPRESSOR_3KB: number
/** Refers to the last 512 bytes of a socket's messages. */
export const DEDICATED_COMPRESSOR_4KB: number
/** Refers to the last 1 KiB of a socket's messages. */
export const DEDICATED_COMPRESSOR_8KB: number
/** Refers to the last 2 KiB of a socket's messages. */
export const DEDICATED_COMPRESSOR_16KB: number
/** Refers to the last 4 KiB of a socket's messages. */
export const DEDICATED_COMPRESSOR_32KB: number
/** Refers to the last 8 KiB of a socket's messages. */
export const DEDICATED_COMPRESSOR_64KB: number
/** Refers to the last 16 KiB of a socket's messages. */
export const DEDICATED_COMPRESSOR_128KB: number
/** Refers to the last 32 KiB of a socket's messages. */
export const DEDICATED_COMPRESSOR_256KB: number
/** Lets the client refer to the last 32 KiB of a socket's messages. */
export const DEDICATED_DECOMPRESSOR: number
/** Lets the client refer to the last 512 bytes of a socket's messages. */
export const DEDICATED_DECOMPRESSOR_512B: number
/** Lets the client refer to the last 1 KiB of a socket's messages. */
export const DEDICATED_DECOMPRESSOR_1KB: number
/** Lets the client refer to the last 2 KiB of a socket's messages. */
export const DEDICATED_DECOMPRESSOR_2KB: number
/** Lets the client refer to the last 4 KiB of a socket's messages. */
export const DEDICATED_DECOMPRESSOR_4KB: number
/** Lets the client refer to the last 8 KiB of a socket's messages. */
export const DEDICATED_DECOMPRESSOR_8KB: number
/** Lets the client refer to the last 16 KiB of a socket's messages. */
export const DEDICATED_DECOMPRESSOR_16KB: number
/** Lets the client refer to the last 32 KiB of a socket's messages. */
export const DEDICATED_DECOMPRESSOR_32KB: number
