//! HTTP/1 on one connection, and the ways in which it ends. hyper does the protocol, through `adapter`.
//!
//! A connection has one request at a time: the next is not parsed until the last reply has left.

mod adapter;
mod raw;
mod state;
mod tunnel;

pub use adapter::{Framer, Framing, HeadText, Step};
pub use raw::{Claim, End, claim, end_raw, grant_raw, is_tunnel, read_pipelined, write_raw};
pub use tunnel::open_tunnel;

use super::connection::{Connection, Wait};
use crate::engine::channel::protocol::CloseCause;
use crate::engine::exchange::Takeover;
use crate::engine::net::{Transport, linger};
use crate::engine::runtime::LazyTimer;
use adapter::{Adapter, Stop};
use raw::RawOutput;
use state::{Close, H1State, Phase};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Context, Poll};
use tokio::io::AsyncWriteExt;

const BAD_REQUEST: &[u8] = b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";
const REQUEST_TIMEOUT: &[u8] = b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

enum Ending {
    /// The client or a reply has closed it.
    Closed,
    Broken,
    /// A head is refused. What is still to be written is given.
    Refused(CloseCause, &'static [u8]),
    IdleTooLong,
    TakenOver(Takeover),
}

impl From<Stop> for Ending {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Closed => Self::Closed,
            Stop::Broken => Self::Broken,
            Stop::Refused { cause, is_answered } => Self::Refused(cause, if is_answered { b"" } else { BAD_REQUEST }),
        }
    }
}

impl From<Wait> for Ending {
    fn from(wait: Wait) -> Self {
        match wait {
            Wait::RestOfHead => Self::Refused(CloseCause::HeadTimeout, REQUEST_TIMEOUT),
            Wait::FirstRequest | Wait::NextRequest => Self::IdleTooLong,
        }
    }
}

/// Drops what would otherwise keep the state alive through its own exchange.
struct Abandon<'a>(&'a H1State);

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

pub(super) async fn serve<T: Transport>(transport: T, connection: Rc<Connection>, is_held: bool) {
    let state = H1State::new(connection);
    state.raw().filter(|_| is_held).inspect(|raw| raw.claim.set(Claim::Undecided));
    let (abandon, mut timer) = (Abandon(&state), LazyTimer::default());
    let mut adapter = Adapter::new(transport, state.clone());
    let ending = poll_fn(|cx| {
        if let Some(takeover) = state.take_takeover() {
            return Poll::Ready(Ending::TakenOver(takeover));
        }
        match state.raw() {
            Some(raw) => poll_for_node(&mut adapter, &state, raw, &mut timer, cx),
            None => match adapter.poll(cx) {
                Poll::Ready(stop) => Poll::Ready(stop.into()),
                Poll::Pending => state.connection.poll_expired(&mut timer, cx).map(Ending::from),
            },
        }
    })
    .await;

    let (transport, unparsed) = adapter.finish();
    drop((abandon, timer));
    let needs_work = !matches!(ending, Ending::Closed) || state.close.get() != Close::Plain || !unparsed.is_empty();
    if needs_work {
        // Boxed, because it is rare and would enlarge every connection's task.
        Box::pin(end(ending, transport, unparsed, &state)).await;
    }
}

/// With `node_compat`. JavaScript decides what follows a timeout, and gets the connection for Node's own
/// parser when it asks for that, or when a head is not one that the engine takes.
fn poll_for_node<T: Transport>(
    adapter: &mut Adapter<T>,
    state: &Rc<H1State>,
    raw: &RawOutput,
    timer: &mut LazyTimer,
    cx: &mut Context,
) -> Poll<Ending> {
    let connection = &state.connection;
    let is_due_to_node = || raw.claim.get() == Claim::Node && state.phase.get() == Phase::Idle && !connection.is_busy();
    let leave_to_node = || Poll::Ready(Ending::TakenOver(tunnel::parsed_by_node(state.clone())));
    match raw.claim.get() {
        Claim::Undecided if !connection.is_orphan() => return Poll::Pending,
        Claim::Node if is_due_to_node() => return leave_to_node(),
        _ => {}
    }
    match adapter.poll(cx) {
        Poll::Ready(Stop::Refused { .. }) if raw.end.get() == End::Open => return leave_to_node(),
        Poll::Ready(Stop::Refused { .. }) => {
            return Poll::Ready(Ending::TakenOver(tunnel::closing_by_js(state.clone())));
        }
        Poll::Ready(stop) => return Poll::Ready(stop.into()),
        Poll::Pending => {}
    }
    if raw.end.get() != End::Open && adapter.has_written_all() {
        return Poll::Ready(Ending::TakenOver(tunnel::closing_by_js(state.clone())));
    }
    if is_due_to_node() {
        return leave_to_node();
    }
    adapter.report_blocked_pipeline(timer, cx);
    match connection.poll_expired(timer, cx) {
        Poll::Ready(wait) if !connection.refer_expiry(wait) => Poll::Ready(wait.into()),
        _ => Poll::Pending,
    }
}

async fn end<T: Transport>(ending: Ending, mut transport: T, unparsed: bytes::Bytes, state: &Rc<H1State>) {
    match ending {
        Ending::TakenOver(takeover) => takeover(Box::new(transport), unparsed).await,
        Ending::Refused(cause, answer) => {
            state.connection.close_cause.set(cause);
            linger(transport, answer).await;
        }
        Ending::IdleTooLong => _ = transport.flush().await,
        Ending::Closed => linger(transport, b"").await,
        Ending::Broken if state.close.get() == Close::Reset => transport.reset_on_close(),
        Ending::Broken => {}
    }
}
