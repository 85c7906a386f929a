//! HTTP/1 on one connection, and the ways in which it ends. hyper does the protocol, through `adapter`.
//!
//! A connection has one request at a time: the next is not parsed until the last reply has left.

mod adapter;
mod raw;
mod state;
mod tunnel;

pub use adapter::{Framer, Framing, HeadText, Step};
pub use raw::{End, end_raw, grant_raw, is_tunnel, write_raw};
pub use tunnel::open_tunnel;

use super::connection::{Connection, Wait};
use crate::engine::channel::protocol::{CloseCause, Kind};
use crate::engine::exchange::Takeover;
use crate::engine::net::{Transport, linger};
use crate::engine::runtime::LazyTimer;
use adapter::{Adapter, Stop};
use state::{Close, H1State};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use tokio::io::AsyncWriteExt;

const BAD_REQUEST: &[u8] = b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";
const REQUEST_TIMEOUT: &[u8] = b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

enum Ending {
    /// The client or a reply has closed it.
    Closed,
    Broken,
    /// A head is refused. What is still to be written is given.
    Refused(CloseCause, String, &'static [u8]),
    IdleTooLong,
    TakenOver(Takeover),
}

impl From<Stop> for Ending {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Closed => Self::Closed,
            Stop::Broken => Self::Broken,
            Stop::Refused { cause, reason, is_answered } => {
                Self::Refused(cause, reason, if is_answered { b"" } else { BAD_REQUEST })
            }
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

pub(super) async fn serve<T: Transport>(transport: T, connection: Rc<Connection>) {
    let state = H1State::new(connection);
    let (abandon, mut timer) = (Abandon(&state), LazyTimer::default());
    let mut adapter = Adapter::new(transport, state.clone());
    let ending = poll_fn(|cx| {
        if let Some(takeover) = state.take_takeover() {
            return Poll::Ready(Ending::TakenOver(takeover));
        }
        if let Poll::Ready(stop) = adapter.poll(cx) {
            return Poll::Ready(stop.into());
        }
        if state.raw().is_some_and(|raw| raw.end.get() != End::Open) && adapter.has_written_all() {
            return Poll::Ready(Ending::TakenOver(tunnel::closing_by_js(state.clone())));
        }
        state.connection.poll_expired(&mut timer, cx).map(|wait| match wait {
            Wait::RestOfHead => Ending::Refused(CloseCause::HeadTimeout, String::new(), REQUEST_TIMEOUT),
            Wait::FirstRequest | Wait::NextRequest => Ending::IdleTooLong,
        })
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

async fn end<T: Transport>(ending: Ending, mut transport: T, unparsed: bytes::Bytes, state: &Rc<H1State>) {
    let connection = &state.connection;
    match ending {
        Ending::TakenOver(takeover) => takeover(Box::new(transport), unparsed).await,
        Ending::Refused(cause, reason, answer) => {
            connection.close_cause.set(cause);
            if state.raw().is_none() {
                return linger(transport, answer).await;
            }
            // As in node:http, the application has a say in the answer.
            connection.emit(Kind::HeadRefused, cause as u32, reason.into());
            tunnel::closing_by_js(state.clone())(Box::new(transport), unparsed).await;
        }
        Ending::IdleTooLong => _ = transport.flush().await,
        Ending::Closed => linger(transport, b"").await,
        Ending::Broken if state.close.get() == Close::Reset => transport.reset_on_close(),
        Ending::Broken => {}
    }
}
