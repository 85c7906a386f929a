//! The numbers that the engine and JavaScript must agree on.
//!
//! `npm run generate` translates this file into `lib/native/protocol.js`. It reads enums, and constants that
//! are plain arithmetic or lists of strings, alone or grouped in a `mod` or an `impl`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Request = 0,
    /// A piece of a request body.
    Data = 1,
    /// The end of a request body; the payload holds its trailers.
    DataEnd = 2,
    /// `value` bytes of a streamed reply have left the engine's queue.
    Written = 3,
    /// The client sends no more, and may have left. If `value` is 1, it was waiting for `100 Continue`;
    /// should its body be asked for after all, the event comes again behind that.
    InputEnded = 4,
    /// The operating system has the whole reply.
    Finished = 5,
    /// `value` is an [`AbortCause`].
    Aborted = 6,
    /// The payload holds the connection's facts. `value` has the bits of [`opened`].
    ConnectionOpened = 7,
    /// `value` is a [`CloseCause`].
    ConnectionClosed = 8,
    /// A closing server has no connection left.
    Drained = 9,
    /// `value` is its opcode.
    WebSocketMessage = 20,
    /// A publication that a slow subscriber has missed; `value` is its opcode.
    WebSocketDropped = 21,
    /// The operating system has all that was sent.
    WebSocketDrain = 22,
    /// `value` is the close code, and the payload its reason.
    WebSocketClosed = 23,
    /// The engine's HTTP has ended on a connection, and the payload is what it had read and not parsed.
    /// `value` is 1 if that is the start of a request, and 0 after an upgrade.
    TunnelOpened = 30,
    TunnelData = 31,
    TunnelInputEnded = 32,
    /// `value` raw bytes have been written.
    RawWritten = 33,
    RawShutDown = 34,
    /// A request body is malformed or cut short, and nothing has been answered. The payload is the parser's reason.
    BodyRefused = 35,
    /// `value` is a [`Refusal`], and the payload holds facts. It has no handle.
    ClientRefused = 36,
    /// A fault for the server's log. The payload is its message. It has no handle.
    Fault = 37,
    /// More of a head that is not yet whole.
    HeadProgress = 38,
    /// A head has not come in time. The connection stays open.
    HeadOverdue = 39,
    /// Nor has the next request.
    KeepAliveExpired = 40,
    /// A request has waited long for the reply before it.
    PipelineBlocked = 41,
    /// The engine has let go of a tunnel's socket, and the payload is the last that it read.
    SocketDetached = 42,
    /// `value` is the milliseconds since the socket took output, times two, plus one if a reply is due.
    OutputReport = 43,
    /// A handshake waits for an answer to the number `value`. The payload holds facts. It has no handle.
    ServerName = 50,
    /// A socket can be taken under the number `value`. The payload is what has been read from it. It has no handle.
    HandshakeReleased = 51,
}

/// Set in the kind word when the payload travels beside the record.
pub const ATTACHED: u32 = 1 << 8;
/// The route word of a request that matched nothing.
pub const NO_ROUTE: u32 = 0x3fff_ffff;

/// Bits of the value of `ConnectionOpened`.
pub mod opened {
    pub const SECURE: u32 = 1;
    /// Nothing is read from it until JavaScript has said who is to parse it.
    pub const HELD: u32 = 1 << 1;
}

/// Bits of the flags word of a request.
pub mod flag {
    pub const BODY_FOLLOWS: u32 = 1;
    pub const BODY_INLINE: u32 = 1 << 1;
    pub const BODY_ASCII: u32 = 1 << 2;
    pub const REPEATED_HEADERS: u32 = 1 << 3;
    pub const EXPECTS_CONTINUE: u32 = 1 << 4;
    pub const SECURE: u32 = 1 << 5;
    /// The record ends with the time by which its reply must begin.
    pub const HAS_DEADLINE: u32 = 1 << 6;
}

/// Where the flags word has the position of the request's version in [`VERSIONS`].
pub const VERSION_SHIFT: u32 = 8;
pub const VERSIONS: [&str; 4] = ["1.0", "1.1", "2.0", "3.0"];
/// The same for its method. Position 0 means that the name is among the facts.
pub const METHOD_SHIFT: u32 = 16;
pub const METHODS: [&str; 8] = ["", "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// Where the payload of an event starts, in words.
pub const PAYLOAD_WORD: usize = 6;
/// Where a record has its handle, and a request its connection's, in 64-bit numbers.
pub const HANDLE_NUMBER: usize = 1;
pub const CONNECTION_NUMBER: usize = 2;

/// Positions, in words from the start of a record. From `Flags` on they are a request's, and offsets count
/// from its text.
pub enum Word {
    Size = 1,
    Value = 4,
    PayloadLength,
    Flags = 6,
    Route,
    PathStart,
    PathEnd,
    TargetEnd,
    HeadersStart,
    TextLength,
    BodyLength,
    /// A bit for the length of each header's name, modulo 32. It settles most searches for one that is absent.
    NameLengths,
    ParamCount,
    Params,
}

#[derive(Clone, Copy)]
pub enum AbortCause {
    ClientLeft = 0,
    MalformedBody = 1,
    StalledBody = 2,
    /// No JavaScript thread is there to answer.
    Unattended = 3,
    HandlerTimeout = 4,
}

#[derive(Clone, Copy)]
pub enum CloseCause {
    Ordinary = 0,
    Failed = 1,
    Malformed = 2,
    HeadTooLarge = 3,
    HeadTimeout = 4,
    /// The client has ended its input between two requests.
    InputEnded = 5,
}

/// Why a client never became a connection.
#[derive(Clone, Copy)]
pub enum Refusal {
    TooManyConnections = 0,
    HandshakeFailed = 1,
    HandshakeAbandoned = 2,
    HandshakeTimeout = 3,
}

/// Bits that JavaScript gives with a reply.
#[derive(Clone, Copy, Default)]
pub struct ReplyOptions(pub u32);

impl ReplyOptions {
    /// They cross in one word with the status, above it.
    pub const SHIFT: u32 = 16;
    /// More of the body follows through `write` and `end`.
    pub const STREAMS: u32 = 1;
    /// JavaScript wants to hear how a whole reply ends. It always hears of a stream.
    pub const WATCHED: u32 = 2;
    /// JavaScript is still reading the request body.
    pub const KEEPS_UPLOAD: u32 = 4;
    /// With `STREAMS`, over HTTP/1: the pieces are the reply as it is sent, with its head and its framing.
    pub const VERBATIM: u32 = 8;

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }
}

/// What a piece of a request body or a tunnel counts for beside its bytes, so that credit bounds their number too.
pub const PIECE_OVERHEAD: usize = 256;
/// Over HTTP/2 and HTTP/3, JavaScript grants credit each time that this much of a body has been read.
pub const SHARED_GRANT_STEP: usize = 8 * 1024;
/// How far the reading of a tunnel runs ahead of JavaScript.
pub const TUNNEL_WINDOW: usize = 128 * 1024;

/// The most loops that a server can have, since a handle names its loop.
pub const MAX_IO_THREADS: usize = 256;

/// The content codings, in the engine's order of preference.
pub const ENCODINGS: [&str; 4] = ["br", "zstd", "gzip", "deflate"];
/// The `compression` of a file's body for which no site has negotiated.
pub const NO_COMPRESSION: u32 = 0;

/// Positions in the numbers that describe a file.
pub enum FileFact {
    /// A [`FileKind`].
    Kind,
    Size,
    /// In milliseconds.
    Modified,
    Version,
    /// How many numbers there are.
    Count,
}

pub enum FileKind {
    Missing,
    File,
    Directory,
}

/// The kind of a WebSocket message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opcode {
    Text = 0,
    Binary = 1,
    Ping = 2,
    Pong = 3,
}

/// Set beside the opcode in the `flags` of a message that is to be compressed.
pub const COMPRESS: u32 = 4;

/// Which of its message's frames a WebSocket frame is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    First,
    Middle,
    Last,
}

/// Where the part stands in a message's `flags`.
pub const PART_SHIFT: u32 = 3;

/// What became of a WebSocket message. The numbers are those that uWebSockets.js returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SendStatus {
    Backpressure = 0,
    Success = 1,
    Dropped = 2,
}

/// The close codes of RFC 6455 that have a name here.
pub mod close_code {
    pub const NORMAL: u16 = 1000;
    pub const GOING_AWAY: u16 = 1001;
    pub const PROTOCOL_ERROR: u16 = 1002;
    pub const NO_STATUS: u16 = 1005;
    pub const ABNORMAL: u16 = 1006;
    pub const INVALID_DATA: u16 = 1007;
    pub const TOO_BIG: u16 = 1009;
    pub const INTERNAL_ERROR: u16 = 1011;
    pub const TRY_AGAIN_LATER: u16 = 1013;
    pub const BAD_GATEWAY: u16 = 1014;
}

/// The most that a ping, a pong or a close frame holds.
pub const MAX_CONTROL_PAYLOAD: usize = 125;
/// The windows with which the engine can compress a message. zlib cannot with one of 8 bits.
pub const MIN_WINDOW_BITS: u8 = 9;
pub const MAX_WINDOW_BITS: u8 = 15;
/// The engine stops reading a WebSocket whose events of this size JavaScript has not acknowledged.
pub const EVENT_WINDOW: usize = 128 * 1024;
/// What such an event counts for beside its payload.
pub const EVENT_OVERHEAD: usize = 64;
