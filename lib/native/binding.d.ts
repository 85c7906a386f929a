// What `src/binding/` exports. Attachments, exchanges and connections are handles; a stale one does nothing.

export function version(): string

// server.rs

export interface EndpointOptions {
  host?: string
  port?: number
  path?: string
  reusePort: boolean
  ipv6Only: boolean
  backlog: number
}
export interface ServerOptions {
  threads: number
  ioThreads: number
  inlineIo: boolean
  maxHeaderSize: number
  maxHeadersCount: number
  requireHost: boolean
  connectionEvents: boolean
  nodeCompat: boolean
  transports: TransportOptions
  compression?: CompressionOptions
}
export interface LimitOptions {
  headersTimeout?: number
  keepAliveTimeout?: number
  stallTimeout?: number
  handlerTimeout?: number
  maxConnections?: number
  maxPendingRequests?: number
}
export interface Bound {
  id: number
  host?: string
  port?: number
}
export interface Stats {
  connections: number
  pending: number
  inFlight: number
  handles: number
  aborted: number
  byClass: number[]
  jsTurns: number
  ioTurns: number
}
export function bind(endpoint: EndpointOptions, options: ServerOptions, routes?: RouteTable): Bound
export function setLimits(attachment: number, limits: LimitOptions): void
export function accept(attachment: number): void
export function close(attachment: number): void
export function settle(attachment: number): void
export function destroyConnections(attachment: number, onlyIdle: boolean, sparesTunnels: boolean): void
export function destroyConnection(attachment: number, connection: number): void
export function stats(attachment: number): Stats | null

// transports.rs

/** Keys, certificates and lists are DER. */
export interface TlsMaterial {
  identities: { name?: string; key: Uint8Array; chain: Uint8Array[] }[]
  clients?: {
    authorities: Uint8Array[]
    defaultAuthorities: Uint8Array[]
    revocationLists: Uint8Array[]
    required: boolean
  }
  tls12: boolean
  tls13: boolean
  cipherSuites?: number[]
  groups?: number[]
  prefersOwnOrder: boolean
  ticketKey?: { secret: Uint8Array; lifetime: number }
  handshakeTimeout: number
}
export interface TransportOptions {
  tls?: TlsMaterial
  http2: boolean
  http3: boolean
}
export function renewTls(attachment: number, material: TlsMaterial): void

// attachment.rs

export function join(serverId: number, isOwner: boolean, onRing: () => void, onTurn: () => void): number
export function leave(attachment: number): void
export function take(attachment: number, buffer: Uint8Array): number
export function now(): number
export function takePayload(attachment: number): Buffer
export function rest(attachment: number): boolean
export function endBatch(attachment: number): void

// threading.rs

export function setLeaderPolicy(policy: 'load' | 'javascript' | 'io' | 'random', seed: number): void

// exchange.rs

export function reply(
  attachment: number,
  exchange: number,
  statusAndOptions: number,
  head: string,
  body: string | Uint8Array,
): void
/** The SHA-1 of bytes or of UTF-8, in base64 without padding. */
export function sha1(body: string | Uint8Array): string
export function write(attachment: number, exchange: number, piece: string | Uint8Array): number
export function end(attachment: number, exchange: number, options: number, trailers: string): void
export function abort(attachment: number, exchange: number): void
export function grant(attachment: number, exchange: number, bytes: number): void
export function discardUpload(attachment: number, exchange: number): void

// compression.rs

export interface CompressionOptions {
  encodings: Encoding[]
  threshold: number
  types?: string[]
}

// files.rs

export type Encoding = 'br' | 'zstd' | 'gzip' | 'deflate'
export interface FileBody {
  key: string
  version: number
  start: number
  length: number
  /** What the site has negotiated, if it compresses by itself. Otherwise 0. */
  compression: number
}
export interface SiteOptions {
  root?: string
  prefix?: string
  index: string[]
  redirect: boolean
  fallback?: string
  dotfiles: boolean
  cacheControl?: string
  etag: boolean
  lastModified: boolean
  nosniff: boolean
  range: boolean
  precompressed: Encoding[]
  compress: Encoding[]
  keep?: { files: number; size: number }
}
export interface FileAnswer {
  status: number
  head: string
  body?: FileBody
  path: string
}
export class Site {
  constructor(options: SiteOptions)
  /** False if the disk must be asked. */
  answerNow(isUrl: boolean, target: string, fields: string): FileAnswer | null | false
  answer(isUrl: boolean, target: string, fields: string): Promise<FileAnswer | null>
}
export function statFileNow(key: string, facts: Uint8Array): boolean
export function statFile(key: string): Promise<number[]>
export function readFile(key: string, version: number, start: number, length: number): Promise<Buffer>
export function contentTypeOf(name: string): string
export function replyWithFile(
  attachment: number,
  exchange: number,
  statusAndOptions: number,
  head: string,
  key: string,
  version: number,
  start: number,
  length: number,
  compression: number,
): void

// raw.rs

export function openTunnel(attachment: number, exchange: number): void
export function writeRaw(attachment: number, connection: number, piece: string | Uint8Array): number
export function endRaw(attachment: number, connection: number, closes: boolean): void
export function grantRaw(attachment: number, connection: number, bytes: number): void

// routes.rs

export class RouteTable {
  add(method: string | null, pattern: string, id: number, handlerTimeout?: number): boolean
  addGuarded(starts: string[]): number
  answerFixed(id: number, guarded: number[], status: number, head: string, body: string | Uint8Array): void
  answerFiles(id: number, guarded: number[], site: Site): void
  forgetAnswers(): void
  find(method: string, path: string): number | null
  locate(path: string): number[] | null
}
export function parsePattern(pattern: string): string[]

// multipart.rs

export class MultipartParser {
  constructor(boundary: string)
  feed(piece: Uint8Array): void
  end(): void
  next(): string | Buffer | boolean | null
}

// text.rs

export function decodeText(bytes: Uint8Array, declared: string | undefined, readsBom: boolean): string
export function encodingOf(bytes: Uint8Array, declared: string | undefined): string | null

// websocket.rs

type Data = string | Uint8Array
export interface WebSocketSettings {
  maxPayload: number
  maxBackpressure: number
  idleTimeout: number
  lifetime: number
  sendsPings: boolean
  reportsPings: boolean
  reportsPongs: boolean
  reportsDrops: boolean
}
export function websocketUpgrade(
  attachment: number,
  exchange: number,
  connection: number,
  handshake: string,
  deflate: string | undefined,
  settings: WebSocketSettings,
): number
export function websocketSend(attachment: number, socket: number, data: Data, flags: number): 0 | 1 | 2
export function websocketBuffered(attachment: number, socket: number): number
export function websocketRequestDrain(attachment: number, socket: number): void
export function websocketAcknowledge(attachment: number, socket: number, size: number): void
export function websocketEnd(attachment: number, socket: number, code: number, reason: Data): void
export function websocketTerminate(attachment: number, socket: number): void
export function websocketSubscribe(attachment: number, socket: number, topic: Data): number | null
export function websocketUnsubscribe(attachment: number, socket: number, topic: Data): number | null
export function websocketIsSubscribed(attachment: number, socket: number, topic: Data): boolean
export function websocketTopics(attachment: number, socket: number): Buffer[]
export function websocketPublish(attachment: number, sender: number, topic: Data, data: Data, flags: number): boolean
export function websocketSubscribers(attachment: number, topic: Data): number

// cookies.rs

export interface CookieAttributes {
  path?: string
  domain?: string
  maxAge?: number
  expires?: number
  secure?: boolean
  httpOnly: boolean
  partitioned: boolean
  sameSite?: string
}
export function findCookie(header: string, name: string): string | null
export function formatCookie(name: string, value: string, attributes: CookieAttributes): string
