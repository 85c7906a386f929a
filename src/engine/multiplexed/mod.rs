//! What HTTP/2 and HTTP/3 share: heads that look to a handler as they do over HTTP/1, and the
//! limits of a connection with many streams.

mod reply;
mod request;

pub use reply::{finish_head, refusal, strip_connection_fields};
pub use request::{Fault, declared_length, normalise};

use super::connection::Connection;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// Requests at a time on one connection.
pub const MAX_STREAMS: u32 = 128;
/// How much of a request body a client may send before it is read.
pub const STREAM_WINDOW: u32 = 256 * 1024;
/// Enough for every stream, so that unread bodies never hold up another.
pub const CONNECTION_WINDOW: u32 = MAX_STREAMS * STREAM_WINDOW;

/// A cancelled request frees its stream while its handler runs on, so the limit on streams does
/// not bound the work that a client can cause. This does.
const MAX_RESETS: u32 = 1000;
const RESET_PERIOD: Duration = Duration::from_secs(10);

/// Counts the requests that one client has cancelled.
#[derive(Default)]
pub struct Resets {
    count: Cell<u32>,
    since: Cell<Option<Instant>>,
}

impl Resets {
    pub fn add(&self, connection: &Connection) {
        if !self.are_excessive() && self.since.get().is_none_or(|since| since.elapsed() > RESET_PERIOD) {
            self.since.set(Some(Instant::now()));
            self.count.set(0);
        }
        self.count.update(|count| count + 1);
        connection.wake();
    }

    pub fn are_excessive(&self) -> bool {
        self.count.get() > MAX_RESETS
    }
}

/// Waits for a client to take more of a reply. `None` if it takes nothing for the stall timeout.
pub async fn unless_stalled<T>(connection: &Connection, progress: impl Future<Output = T>) -> Option<T> {
    match connection.local.server.config.limits.stall_timeout.duration() {
        Some(patience) => tokio::time::timeout(patience, progress).await.ok(),
        None => Some(progress.await),
    }
}
