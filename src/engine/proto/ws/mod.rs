//! WebSockets: the frames of one connection, and the fan-out of topics.
//!
//! A JavaScript thread acts on sockets through its [`WebSocketHandles`], and never waits. Each
//! socket is a `Session` on the I/O thread that has its connection, and `yawc` reads its
//! frames. A message that `send` accepts is never skipped later, and a publication that a subscriber
//! cannot take is either reported or closes that subscriber.

mod burst;
mod codec;
mod deflate_queue;
mod deflater;
mod driver;
mod event_streams;
mod flush_queue;
mod frame_heads;
mod frames;
mod handles;
mod outbox;
mod outgoing;
mod series;
mod session;
mod throttle;
mod topics;
mod wire;

pub use event_streams::EventStreams;
pub use handles::WebSocketHandles;
pub use topics::{Registry, TopicCounts};

use crate::engine::channel::protocol::{Opcode, Part, close_code as code};
use bytes::Bytes;
use std::time::Duration;

/// How one socket behaves. Defaults and validation belong to the caller.
pub struct Settings {
    pub max_payload: usize,
    pub max_backpressure: usize,
    pub idle_timeout: Option<Duration>,
    pub lifetime: Option<Duration>,
    pub sends_pings: bool,
    pub reports_pings: bool,
    pub reports_pongs: bool,
    /// A publication past `max_backpressure` is reported. Otherwise it closes the socket.
    pub reports_drops: bool,
    /// The `Sec-WebSocket-Extensions` of the reply, if it agrees on permessage-deflate.
    pub deflate: Option<String>,
}

impl Part {
    fn begins_message(self) -> bool {
        matches!(self, Self::Whole | Self::First)
    }

    fn ends_message(self) -> bool {
        matches!(self, Self::Whole | Self::Last)
    }
}

/// A message, or a fragment of one.
#[derive(Clone)]
pub struct Message {
    pub opcode: Opcode,
    pub part: Part,
    /// Compress it for the sockets that have agreed to that. All fragments of a message must agree.
    pub compress: bool,
    pub data: Bytes,
}

impl Message {
    fn is_compressible(&self) -> bool {
        self.compress && (self.part != Part::Whole || !self.data.is_empty())
    }

    /// The most that it takes on the wire.
    fn size(&self) -> usize {
        frames::LONGEST_HEAD + self.data.len()
    }
}
