//! The numbers that the engine and JavaScript must agree on.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Request = 0,
    /// A piece of a request body.
    Data = 1,
    /// The end of a request body; the payload holds its trailers.
    DataEnd = 2,
    /// `value` bytes of a streamed reply have left the engine's queue.
    Written = 3,
    /// The client sends no more, and may have left.
    InputEnded = 4,
    /// The operating system has the whole reply.
    Finished = 5,
    /// `value` is an [`AbortCause`].
    Aborted = 6,
    /// The payload holds the connection's facts.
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
    /// HTTP has ended on a connection; the payload is what had been read past the request.
    TunnelOpened = 30,
    TunnelData = 31,
    TunnelInputEnded = 32,
    /// `value` raw bytes have been written.
    RawWritten = 33,
    RawShutDown = 34,
    /// A head was malformed or late. `value` is the cause for closing, and the payload the parser's reason.
    HeadRefused = 35,
    /// `value` is a [`Refusal`], and the payload holds facts. It has no handle.
    ClientRefused = 36,
    /// A fault for the server's log. The payload is its message. It has no handle.
    Fault = 37,
}

/// Set in the kind word when the payload travels beside the record.
pub const ATTACHED: u32 = 1 << 8;
/// The route word of a request that matched nothing.
pub const NO_ROUTE: u32 = 0x3fff_ffff;

pub const BODY_FOLLOWS: u32 = 1;
pub const BODY_INLINE: u32 = 1 << 1;
pub const BODY_ASCII: u32 = 1 << 2;
pub const REPEATED_HEADERS: u32 = 1 << 3;
pub const EXPECTS_CONTINUE: u32 = 1 << 4;
pub const SECURE: u32 = 1 << 5;
/// The record ends with the time by which its reply must begin.
pub const HAS_DEADLINE: u32 = 1 << 6;
pub const VERSION_SHIFT: u32 = 8;
pub const METHOD_SHIFT: u32 = 16;

/// Positions, in words from the start of a request record. Offsets count from its text.
pub enum Word {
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
    /// More of the body follows through `write` and `end`.
    pub const STREAMS: u32 = 1;
    /// JavaScript wants to hear how a whole reply ends. It always hears of a stream.
    pub const WATCHED: u32 = 2;
    /// JavaScript is still reading the request body.
    pub const KEEPS_UPLOAD: u32 = 4;

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }
}

/// What a piece of a request body counts for beside its bytes, so that credit bounds their number too.
pub const PIECE_OVERHEAD: usize = 256;
/// How far the reading of a tunnel runs ahead of JavaScript.
pub const TUNNEL_WINDOW: usize = 128 * 1024;
