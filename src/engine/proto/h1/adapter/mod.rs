//! hyper's HTTP/1 server, and everything that works around it. The rest of the engine sees only [`Adapter`].
//!
//! | File | Why |
//! |---|---|
//! | `framer`, `head_scan`, `chunk_scan` | hyper takes bare line feeds, a length beside a coding, and targets without a slash, and its request no longer shows them. It refuses a few characters that clients leave unescaped. And it stops looking for the client's departure once it holds a pipelined byte. |
//! | `io` | hyper must take every end of input either for a departure or for a half-close, and does not say when a reply has left. |
//! | `rendered`, `head_text` | A header map for the usual reply costs more than the rest of writing it. |
//! | `node_compat`, `spelling` | hyper lower-cases names, sends no interim replies but its own, sends only declared trailers, mends odd replies, and answers a malformed head by itself. |
//! | `bypass` | hyper takes a body only from memory, and `sendfile` never brings it there. |
//! | `dormant` | hyper keeps 16 KiB of buffers for an idle connection. |

mod bypass;
mod chunk_scan;
mod dormant;
mod framer;
mod head_scan;
mod head_text;
mod io;
mod node_compat;
mod rendered;
mod service;
mod spelling;

pub use framer::{Framer, Framing, Step};
pub use head_text::HeadText;

use super::raw::RawOutput;
use super::state::H1State;
use crate::engine::channel::protocol::{CloseCause, Kind};
use crate::engine::channel::record::SentHead;
use crate::engine::net::Transport;
use crate::engine::runtime::LazyTimer;
use bypass::Bypass;
use bytes::Bytes;
use dormant::Hyper;
use http::HeaderMap;
use io::H1Io;
use node_compat::{NodeCompat, Pipeline};
use rendered::Rendered;
use std::cell::{Cell, Ref};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

/// How long a pipelined request waits for the reply before it, until JavaScript is told.
const PIPELINE_PATIENCE: Duration = Duration::from_millis(100);

/// What hyper's service and its socket tell each other.
pub(super) struct AdapterState {
    /// What takes the place of hyper's next write.
    rendered: Cell<Option<Rendered>>,
    /// Output has been offered to the socket, and not yet flushed.
    is_writing: Cell<bool>,
    /// Why the framer has kept a head from hyper.
    refusal: Cell<Option<&'static str>>,
    bypass: Bypass,
    compat: Option<Box<NodeCompat>>,
}

impl AdapterState {
    pub fn new(node_compat: bool) -> Self {
        let compat = node_compat.then(Box::default);
        Self {
            rendered: Cell::new(None),
            is_writing: Cell::new(false),
            refusal: Cell::new(None),
            bypass: Bypass::default(),
            compat,
        }
    }

    pub fn raw(&self) -> Option<&RawOutput> {
        self.compat.as_ref().map(|compat| &compat.raw)
    }

    pub fn sent_head(&self) -> Option<Ref<'_, SentHead>> {
        self.compat.as_ref().map(|compat| compat.sent_head.borrow())
    }

    /// False if the trailers of a chunked reply are left to hyper.
    pub fn send_trailers(&self, trailers: &HeaderMap) -> bool {
        self.compat.as_ref().inspect(|compat| compat.end_with(trailers)).is_some()
    }
}

/// Why HTTP/1 has ended on a connection.
pub(super) enum Stop {
    Closed,
    /// The socket has failed, or a reply was broken off.
    Broken,
    /// A head is malformed. With `node_compat`, hyper's answer to it has not been sent.
    Refused {
        cause: CloseCause,
        is_answered: bool,
    },
}

pub(super) struct Adapter<T> {
    hyper: Hyper<T>,
    state: Rc<H1State>,
}

impl<T: Transport> Adapter<T> {
    pub fn new(transport: T, state: Rc<H1State>) -> Self {
        Self { hyper: Hyper::new(H1Io::new(transport, state.clone())), state }
    }

    pub fn poll(&mut self, cx: &mut Context) -> Poll<Stop> {
        let state = &self.state;
        match self.hyper.poll(state, cx) {
            Poll::Ready(Ok(())) => Poll::Ready(Stop::Closed),
            Poll::Ready(Err(error)) => Poll::Ready(self.stop_for(&error)),
            Poll::Pending if state.adapter.refusal.get().is_some() => {
                Poll::Ready(Stop::Refused { cause: CloseCause::Malformed, is_answered: false })
            }
            Poll::Pending => {
                self.watch_uninvited_client(cx);
                Poll::Pending
            }
        }
    }

    /// hyper reads nothing until it has sent `100 Continue`, and so would miss a departure.
    fn watch_uninvited_client(&self, cx: &Context) {
        if let Some(exchange) = self.state.exchange().filter(|exchange| exchange.has_uninvited_body())
            && self.state.connection.socket().is_some_and(|socket| socket.poll_peer_closed(cx).is_ready())
        {
            exchange.input_ended_uninvited();
        }
    }

    #[cold]
    fn stop_for(&self, error: &hyper::Error) -> Stop {
        if error.is_parse() {
            let cause = if error.is_parse_too_large() { CloseCause::HeadTooLarge } else { CloseCause::Malformed };
            return Stop::Refused { cause, is_answered: true };
        }
        if !error.is_user() && !matches!(self.state.connection.close_cause.get(), CloseCause::InputEnded) {
            self.state.connection.close_cause.set(CloseCause::Failed);
        }
        Stop::Broken
    }

    /// Only known with `node_compat`.
    pub fn has_written_all(&self) -> bool {
        self.state.adapter.compat.as_ref().is_some_and(|compat| compat.is_flushed.get())
            && !self.state.exchange().is_some_and(|exchange| exchange.has_queued_pieces())
    }

    /// Node gives a handler each request as it comes, so one may be waiting for the next.
    pub fn report_blocked_pipeline(&self, timer: &mut LazyTimer, cx: &mut Context) {
        if let Some(compat) = &self.state.adapter.compat
            && let Pipeline::Since(since) = compat.pipeline.get()
            && self.state.is_reply_due()
            && timer.poll_until(since + PIPELINE_PATIENCE, cx).is_ready()
        {
            compat.pipeline.set(Pipeline::Reported);
            self.state.connection.emit(Kind::PipelineBlocked, 0, Bytes::new());
        }
    }

    /// The transport, and what has been read from it but not parsed.
    pub fn finish(self) -> (T, Bytes) {
        let (io, buffered) = self.hyper.finish();
        io.finish(buffered)
    }
}
