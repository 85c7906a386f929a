// Generated from src/binding/ by `npm run generate`. Do not edit.

export function take(attachment: number, buffer: Uint8Array): number

export type Encoding = typeof import('./protocol').ENCODINGS[number]

export function sha1(body: Source): string

export function reply(attachment: number, exchange: number, word: number, head: string, body: Source): void

type Waiting<T> = Promise<T>

type Source = string | Uint8Array

export function websocketSend(attachment: number, socket: number, data: Source | ArrayBuffer, flags: number): 0 | 1 | 2

/**
 * Attaches this thread to a server. `on_ring` is called for events of another thread's turn, and
 * `on_turn` for those of its own. Neither keeps the event loop alive.
 */
export function join(serverId: number, isOwner: boolean, onRing: () => void, onTurn: () => void): number

export function leave(attachment: number): void

/** The time by the clock of requests' deadlines. */
export function now(): number

/** The payload of the next record that is marked as attached. */
export function takePayload(attachment: number): Buffer

/** True if nothing is waiting, in which case the doorbell rings for whatever comes next. */
export function rest(attachment: number): boolean

/** Ends a batch for which the doorbell rang, and sees to its commands. */
export function endBatch(attachment: number): void

export interface CacheOptions {
  maxSize: number
  maxEntrySize: number
}

export interface CacheStats {
  hits: number
  misses: number
  entries: number
  size: number
}

export function cacheStats(attachment: number): CacheStats | null

/** By a target, or else by a tag, or else everything. */
export function purge(attachment: number, target?: string | undefined | null, tag?: string | undefined | null): void

/** Says that a reply's `header` holds its request's id, which is the request's own if its peer is `trusted`. */
export function declareRequestId(attachment: number, header: string, trusted: Array<string>): void

export interface CompressionOptions {
  encodings: Encoding[]
  threshold: number
  types?: Array<string>
}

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

/** Asks for the socket of a tunnel without TLS. `SocketDetached` follows. */
export function detachSocket(attachment: number, connection: number): void

/** Follows `SocketDetached`. The caller must close the descriptor. */
export function takeSocket(attachment: number, connection: number): number | null

/** Serves a connected socket, under a descriptor of the engine's own. False if it cannot. */
export function adoptSocket(attachment: number, descriptor: number): boolean

export function streamSubscribe(attachment: number, exchange: number, topic: Source): void

export function streamUnsubscribe(attachment: number, exchange: number, topic: Source): void

/** Must follow the end of a stream that has subscribed. */
export function streamForget(attachment: number, exchange: number): void

/** Gives the size of the piece. */
export function write(attachment: number, exchange: number, piece: Source): number

export function end(attachment: number, exchange: number, options: number, trailers: Source): void

export function abort(attachment: number, exchange: number): void

export function grant(attachment: number, exchange: number, bytes: number): void

/** Has a long body of known length cross as one piece, without credit. It comes before the first `grant`. */
export function gatherUpload(attachment: number, exchange: number): void

export function discardUpload(attachment: number, exchange: number): void

export interface SiteOptions {
  root?: string
  prefix?: string
  index: Array<string>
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
  keep?: KeepOptions
}

export interface KeepOptions {
  files: number
  size: number
}

export interface FileBody {
  key: string
  version: number
  start: number
  length: number
  /** What the site has negotiated, if it compresses by itself. */
  compression: number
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
  answerNow(isUrl: boolean, target: Source, fields: Source): FileAnswer | null | false
  answer(isUrl: boolean, target: Source, fields: Source): Promise<FileAnswer | null>
}

/** False if the disk must be asked. */
export function statFileNow(key: string, out: Source): boolean

export function statFile(key: string): Waiting<Array<number>>

export function readFile(key: string, version: number, start: number, length: number): Waiting<Buffer>

export function contentTypeOf(name: string): string

/** The first four arguments are those of `reply`, and the rest a `FileBody`. */
export function replyWithFile(
  attachment: number,
  exchange: number,
  statusAndOptions: number,
  head: Source,
  key: string,
  version: number,
  start: number,
  length: number,
  compression: number,
): void

/** A share in a monitor, for `bind` to take. */
export class MonitorShare {
  /** Gives it up, unless a server has taken it. */
  release(): void
}

export interface MonitorAddress {
  host: string
  port: number
}

export interface StartedWatch {
  watch: number
  /** The thread's name in the metrics. */
  label: number
}

export interface Ping {
  wantsMetrics: boolean
  /** Node's numbers for them. */
  stuckWorkers: Array<number>
}

export interface MetricFamily {
  name: string
  head: string
  samples: string
}

/** A host name is looked up before this returns. A `stallTimeout` of zero is none. */
export function openMonitor(host: string, port: number, stallTimeout: number): MonitorShare

export function monitorAddress(attachment: number): MonitorAddress | null

/** Has the server's monitor watch this thread, which must `answerPing` when it is called. That keeps no event loop alive. */
export function startWatch(
  attachment: number,
  threadId: number,
  workerNumber: number,
  onPing: () => void,
): StartedWatch | null

export function endWatch(watch: number): void

export function answerPing(watch: number): Ping | null

/** From now on, a scrape asks this thread for its metrics. */
export function expectMetrics(watch: number): void

export function giveMetrics(watch: number, families: Array<MetricFamily>): void

export function countWorkerRestart(watch: number): void

/** The number that stands for a pattern in `labelRoute`, on every thread. */
export function routeLabel(pattern: string): number

export function labelRoute(attachment: number, exchange: number, label: number): void

export class MultipartParser {
  constructor(boundary: string)
  feed(piece: Source): void
  end(): void
  /**
   * A part's packed headers, a piece of its content, `false` at its end, `true` at the end of
   * all, or `null` for more input.
   */
  next(): string | Buffer | boolean | null
}

/** Gives 0 if the request is within the limit, and otherwise the milliseconds until its key's window ends. */
export function countRequest(attachment: number, limiter: string, key: Source, limit: number, window: number): number

/** For the monitor. */
export function noteRateLimited(attachment: number): void

export function openTunnel(attachment: number, exchange: number): void

/** Gives the size of the piece. */
export function writeRaw(attachment: number, connection: number, piece: Source): number

export function endRaw(attachment: number, connection: number, closes: boolean): void

export function grantRaw(attachment: number, connection: number, bytes: number): void

/** Says whether Node or the engine parses the connection's next request. */
export function claimConnection(attachment: number, connection: number, forNode: boolean): void

export function readPipelined(attachment: number, connection: number): void

export function reportOutput(attachment: number, connection: number): void

export function resetConnection(attachment: number, connection: number): void

export function setKeepAlive(attachment: number, connection: number, isOn: boolean, seconds: number): void

export class RouteTable {
  constructor()
  /** False if the method already has a route of this shape. No method means every method. */
  add(
    method: string | undefined | null,
    pattern: string,
    id: number,
    handlerTimeout?: number | undefined | null,
  ): boolean
  /** Gives the number of a list of how guarded paths start. It is valid until `forget_answers`. */
  addGuarded(starts: Array<string>): number
  /** Has the engine give this reply for a route, but for the paths in the lists of `guarded`. */
  answerFixed(id: number, guarded: Array<number>, status: number, head: Source, body: Source): void
  /** The same for the files of a site. */
  answerFiles(id: number, guarded: Array<number>, site: Site): void
  /** Leaves every route to JavaScript again. */
  forgetAnswers(): void
  /** The route that such a request would reach. */
  find(method: string, path: string): number | null
  /** The number of the route that serves GET for a path, then the start and end of each parameter. */
  locate(path: Source): Array<number> | null
}

/** The names of a pattern's parameters. Throws what is wrong with a bad pattern. */
export function parsePattern(pattern: string): Array<string>

export interface EndpointOptions {
  /** An IP address, not a name. */
  host?: string
  port?: number
  path?: string
  reusePort: boolean
  ipv6Only: boolean
  backlog: number
  /** Give a second descriptor for the listener. */
  wantsTwin: boolean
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
  /** The peers that send a PROXY header, as ranges with a prefix length. */
  proxies?: Array<string>
  compression?: CompressionOptions
  cache?: CacheOptions
}

export interface LimitOptions {
  headersTimeout?: number
  keepAliveTimeout?: number
  stallTimeout?: number
  handlerTimeout?: number
  maxConnections?: number
  maxPendingRequests?: number
  holdsConnections?: boolean
}

export interface Bound {
  id: number
  /** The caller must close it. */
  twin?: number
  host?: string
  port?: number
}

export interface Stats {
  connections: number
  pending: number
  inFlight: number
  handles: number
  aborted: number
  byClass: Array<number>
  jsTurns: number
  ioTurns: number
}

/**
 * Binds, and starts the I/O threads. The caller must `join` the server as its owner. Without an
 * endpoint, it serves only the sockets that it is given.
 */
export function bind(
  endpoint: EndpointOptions | undefined | null,
  options: ServerOptions,
  routes?: RouteTable | undefined | null,
  monitor?: MonitorShare | undefined | null,
): Bound

export function setLimits(attachment: number, options: LimitOptions): void

export function accept(attachment: number): void

export function close(attachment: number): void

/** Blocks until the replies given so far have been offered to their sockets. */
export function settle(attachment: number): void

export function destroyConnections(attachment: number, onlyIdle: boolean, sparesTunnels: boolean): void

export function destroyConnection(attachment: number, connection: number): void

export function stats(attachment: number): Stats | null

/** The error's message continues a sentence whose subject is the text. */
export function decodeText(source: Source, declared: string | undefined | null, readsBom: boolean): string

/** The name of the encoding that `decode_text` would use, if it has one. */
export function encodingOf(source: Source, declared?: string | undefined | null): string | null

/**
 * Overrides the choice of leader for the servers that start later, in the whole process. It serves
 * to show that a program behaves alike whoever leads.
 */
export function setLeaderPolicy(policy: string, seed: number): void

export interface TlsIdentity {
  name?: string
  key: Uint8Array
  chain: Array<Uint8Array>
}

export interface TlsClients {
  authorities: Array<Uint8Array>
  defaultAuthorities: Array<Uint8Array>
  revocationLists: Array<Uint8Array>
  required: boolean
}

export interface TlsTicketKey {
  secret: Uint8Array
  lifetime: number
}

/** Keys, certificates and lists are DER. */
export interface TlsMaterial {
  identities: Array<TlsIdentity>
  looksUpNames: boolean
  clients?: TlsClients
  tls12: boolean
  tls13: boolean
  cipherSuites?: Array<number>
  groups?: Array<number>
  prefersOwnOrder: boolean
  ticketKey?: TlsTicketKey
  handshakeTimeout: number
}

export interface TransportOptions {
  tls?: TlsMaterial
  http2: boolean
  http3: boolean
}

/** Without a server at `attachment`, it only checks the material. */
export function renewTls(attachment: number, material: TlsMaterial): void

/** Answers `ServerName`. Without identities, the server's own are served. */
export function serveName(attachment: number, lookup: number, identities: Array<TlsIdentity>): void

/** Answers `ServerName` by closing the connection. */
export function refuseName(attachment: number, lookup: number): void

/** Answers `ServerName` by asking for the socket. `HandshakeReleased` follows. */
export function releaseName(attachment: number, lookup: number): void

/** Follows `HandshakeReleased`. The caller must close the descriptor. */
export function takeReleased(attachment: number, lookup: number): number | null

/** `exporter` is a connection's fact of that name. Nothing if TLS does not allow the arguments. */
export function exportKeyingMaterial(
  exporter: Uint8Array,
  length: number,
  label: string,
  context?: Uint8Array | undefined | null,
): Buffer | null

/** Durations are seconds, and zero means none. */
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

/** Gives the socket's handle. `handshake` is the whole reply, as it goes on the wire. */
export function websocketUpgrade(
  attachment: number,
  exchange: number,
  connection: number,
  handshake: Source,
  deflate: string | undefined | null,
  settings: WebSocketSettings,
): number

export function websocketBuffered(attachment: number, socket: number): number

export function websocketRequestDrain(attachment: number, socket: number): void

export function websocketAcknowledge(attachment: number, socket: number, size: number): void

export function websocketEnd(attachment: number, socket: number, code: number, reason: Source): void

export function websocketTerminate(attachment: number, socket: number): void

export function websocketSubscribe(attachment: number, socket: number, topic: Source): number | null

export function websocketUnsubscribe(attachment: number, socket: number, topic: Source): number | null

export function websocketIsSubscribed(attachment: number, socket: number, topic: Source): boolean

export function websocketTopics(attachment: number, socket: number): Array<Buffer>

/** `sender` is a socket that is left out, or zero. */
export function websocketPublish(
  attachment: number,
  sender: number,
  topic: Source,
  data: Source,
  flags: number,
): boolean

export function websocketSubscribers(attachment: number, topic: Source): number

export function version(): string
