//! What HTTP/2 and HTTP/3 share: heads that look to a handler as they do over HTTP/1, and the
//! limits of a connection with many streams.

mod reply;
mod request;

#[cfg(feature = "http3")]
pub use reply::Undelivered;
pub use reply::{bare_head, finish_head, trailers_of};
pub use request::{Fault, declared_length, normalise};

use crate::engine::content::PendingReply;
use crate::engine::exchange::{BackgroundJob, Origin, Protocol, UploadBody, UploadBudget};
use crate::engine::net::Limit;
use crate::engine::proto::connection::Dismissal;
use crate::engine::proto::{Connection, background};
use crate::engine::runtime;
use http::Request;
use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Requests at a time on one connection.
pub const MAX_STREAMS: u32 = 128;
/// How much of a request body a client may send before it is read.
pub const STREAM_WINDOW: u32 = 256 * 1024;
/// The same, for all the bodies of a connection.
pub const CONNECTION_WINDOW: u32 = 4 * 1024 * 1024;

/// A cancelled request frees its stream while its handler runs on, so the limit on streams does
/// not bound the work that a client can cause. This does.
const MAX_RESETS: u32 = 1000;
const RESET_PERIOD: Duration = Duration::from_secs(10);

/// What the streams of one connection share.
pub struct Streams {
    pub connection: Rc<Connection>,
    uploads: UploadBudget,
    resets: Cell<u32>,
    counted_since: Cell<Instant>,
}

impl Streams {
    pub fn new(connection: Rc<Connection>) -> Rc<Self> {
        connection.dismissal.set(Dismissal::GoAway);
        Rc::new(Self {
            connection,
            uploads: UploadBudget::default(),
            resets: Cell::new(0),
            counted_since: Cell::new(Instant::now()),
        })
    }

    /// Makes a stream's request an exchange.
    pub fn begin<B: UploadBody>(self: &Rc<Self>, request: Request<B>) -> PendingReply<B> {
        self.connection.dispatch(request, self.connection.open_exchange(self.clone()))
    }

    /// It is to take no more requests.
    pub fn is_dismissed(&self) -> bool {
        self.connection.server().is_closing() || self.connection.dismissal.get() == Dismissal::GoAwayRequested
    }

    /// For a request that its client has cancelled.
    pub fn count_reset(&self) {
        if !self.has_excessive_resets() && self.counted_since.get().elapsed() > RESET_PERIOD {
            self.counted_since.set(Instant::now());
            self.resets.set(0);
        }
        self.resets.update(|count| count + 1);
    }

    pub fn has_excessive_resets(&self) -> bool {
        self.resets.get() > MAX_RESETS
    }
}

impl Protocol for Streams {
    fn origin(&self) -> &Origin {
        &self.connection.origin
    }

    fn upload_budget(&self) -> Option<&UploadBudget> {
        Some(&self.uploads)
    }

    fn run_without_client(&self, job: BackgroundJob) {
        background::spawn(&self.connection, job);
    }

    /// A stream ends outside the task that times the connection.
    fn exchange_ended(&self) {
        self.connection.exchange_ended();
        self.connection.wake();
    }
}

/// `None` if `work` takes longer than `limit`.
pub async fn within<T>(limit: &Limit, work: impl Future<Output = T>) -> Option<T> {
    match limit.duration() {
        Some(patience) => runtime::timeout(patience, work).await.ok(),
        None => Some(work.await),
    }
}

/// Waits for a client to take more of a reply. `None` if it takes nothing for the stall timeout.
pub fn unless_stalled<T>(
    connection: &Connection,
    progress: impl Future<Output = T>,
) -> impl Future<Output = Option<T>> {
    within(&connection.server().limits.stall_timeout, progress)
}
