//! HTTP/1 on one connection: hyper, the timeouts round it, and the ways in which it ends.

mod bridge;
mod dormant;
mod gate;
mod head_text;
mod raw;
mod rendered;
mod sent_head;
mod spelling;
mod tunnel;

pub use head_text::HeadText;
pub use raw::End;
pub use rendered::{Rendered, STAND_IN};
pub use sent_head::SentHead;

use crate::engine::channel::record::Kind;
use crate::engine::exchange::{self, Ticket};
use crate::engine::net::socket::Transport;
use crate::engine::proto::connection::{CloseCause, Connection, IdleTimer, Wait};
use crate::engine::runtime::table::Handle;
use bridge::Bridge;
use bytes::Bytes;
use dormant::Hyper;
use gate::Gate;
use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use std::cell::{Cell, OnceCell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

/// How long unread input is discarded before closing. Closing on unread input sends a reset,
/// which can cost the client the reply.
const LINGER: Duration = Duration::from_secs(2);
/// Bounds hyper's read buffer, and what it queues of a streamed reply.
const MAX_BUFFER: usize = 128 * 1024;
const REQUEST_TIMEOUT: &[u8] = b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

/// Another protocol for the connection. It gets the transport and the bytes already read past
/// the request, and runs in the connection's task.
pub type Takeover = Box<dyn FnOnce(Box<dyn Transport>, Bytes) -> Pin<Box<dyn Future<Output = ()>>>>;

/// What the exchanges of an HTTP/1 connection share with its socket.
#[derive(Default)]
pub struct State {
    /// Replies not yet handed to the operating system.
    replies_due: Cell<u32>,
    latest: Cell<Handle>,
    /// A reply that hyper has taken whole, but may still hold in its buffer.
    unflushed: RefCell<Option<Ticket>>,
    /// What takes the place of hyper's next write.
    rendered: RefCell<Option<Rendered>>,
    /// Output has been offered to the socket, and not yet flushed.
    is_writing: Cell<bool>,
    unread_input: Cell<bool>,
    reset: Cell<bool>,
    takeover: RefCell<Option<Takeover>>,
    bridge: OnceCell<Box<Bridge>>,
}

impl State {
    fn bridge(&self) -> Option<&Bridge> {
        self.bridge.get().map(Box::as_ref)
    }

    /// The head of the request that is being dispatched, on a connection with a bridge.
    pub fn take_sent_head(&self) -> Option<SentHead> {
        self.bridge().map(|bridge| bridge.sent_head.take())
    }

    /// The coming reply's names are to be spelt as in `lines`.
    pub fn spell_as(&self, lines: &Bytes) {
        self.bridge().inspect(|bridge| bridge.spelling.set(lines.clone()));
    }

    /// hyper is being given a reply, or the stand-in for one that is `rendered`.
    pub fn head_follows(&self, rendered: Option<Rendered>) {
        match rendered {
            Some(_) => *self.rendered.borrow_mut() = rendered,
            None => _ = self.bridge().inspect(|bridge| bridge.head_follows.set(true)),
        }
    }

    /// False if the trailers of a chunked reply are left to hyper.
    pub fn end_with(&self, trailers: &http::HeaderMap) -> bool {
        self.bridge().inspect(|bridge| bridge.end_with(trailers)).is_some()
    }

    /// Whether something must be written before the next reply may begin.
    pub fn holds_replies(&self) -> bool {
        self.has_unflushed_reply() || self.bridge().is_some_and(|bridge| !bridge.raw.is_empty())
    }

    pub fn reply_due(&self, exchange: Handle) {
        self.replies_due.update(|count| count + 1);
        self.latest.set(exchange);
    }

    pub fn reply_settled(&self) {
        self.replies_due.update(|count| count - 1);
    }

    pub fn finish_on_flush(&self, ticket: Ticket) {
        self.unflushed.replace(Some(ticket));
    }

    fn has_unflushed_reply(&self) -> bool {
        self.unflushed.borrow().is_some()
    }

    pub fn note_unread_input(&self) {
        self.unread_input.set(true);
    }

    pub fn reset_on_close(&self) {
        self.reset.set(true);
    }

    pub fn request_takeover(&self, takeover: Takeover) {
        self.takeover.replace(Some(takeover));
    }

    /// Drops what would otherwise keep a closed connection alive.
    pub fn abandon(&self) {
        drop((self.unflushed.take(), self.takeover.take()));
    }
}

enum Ending {
    Hyper(hyper::Result<()>),
    Expired(Wait),
    TakenOver(Takeover),
}

impl Ending {
    /// Over a bridge, JavaScript answers a head that is malformed or late.
    #[cold]
    fn offered_to(self, connection: &Rc<Connection>) -> Self {
        let Some(bridge) = connection.http1.bridge() else { return self };
        let (cause, reason) = match &self {
            Self::Expired(Wait::RestOfHead) => (CloseCause::HeadTimeout, String::new()),
            Self::Hyper(Err(error)) if bridge.has_refused.get() => (parse_failure(error), error.to_string()),
            _ => return self,
        };
        connection.close_cause.set(cause);
        connection.emit(Kind::HeadRefused, cause as u32, reason.into());
        Self::TakenOver(tunnel::farewell(connection.clone()))
    }
}

fn parse_failure(error: &hyper::Error) -> CloseCause {
    if error.is_parse_too_large() { CloseCause::HeadTooLarge } else { CloseCause::Malformed }
}

pub async fn serve<T: Transport>(transport: T, connection: Rc<Connection>) {
    let config = &connection.local.server.config;
    let state = &connection.http1;
    if config.bridges {
        state.bridge.get_or_init(Box::default);
    }
    let service = service_fn(|request| exchange::begin(request, &connection));
    let mut hyper = Hyper::new(Gate::new(transport, connection.clone()), service, || {
        let mut builder = Builder::new();
        builder
            .max_header_size(config.max_header_size)
            .max_headers(config.max_headers_count)
            .max_buf_size(MAX_BUFFER.max(config.max_header_size))
            .writev(true);
        builder
    });

    let mut timer = IdleTimer::default();
    let ending = poll_fn(|cx| {
        if !state.has_unflushed_reply()
            && let Some(takeover) = state.takeover.take()
        {
            return Poll::Ready(Ending::TakenOver(takeover));
        }
        if let Poll::Ready(result) = hyper.poll(&connection, cx) {
            return Poll::Ready(Ending::Hyper(result).offered_to(&connection));
        }
        if state.bridge().is_some_and(|bridge| bridge.raw.end.get() != End::Open && bridge.is_flushed.get()) {
            return Poll::Ready(Ending::TakenOver(tunnel::farewell(connection.clone())));
        }
        timer.poll_expired(&connection, cx).map(|wait| Ending::Expired(wait).offered_to(&connection))
    })
    .await;

    drop(timer);
    let (gate, unparsed) = hyper.finish();
    let mut transport = gate.into_transport();
    state.abandon();
    // Boxed, because these endings are rare and would enlarge every connection's task.
    match ending {
        Ending::TakenOver(takeover) => takeover(Box::new(transport), unparsed).await,
        Ending::Expired(Wait::RestOfHead) => {
            connection.close_cause.set(CloseCause::HeadTimeout);
            Box::pin(linger(transport, REQUEST_TIMEOUT)).await;
        }
        Ending::Expired(_) => _ = transport.flush().await,
        Ending::Hyper(Ok(())) if state.unread_input.get() || !unparsed.is_empty() => {
            Box::pin(linger(transport, b"")).await
        }
        Ending::Hyper(Ok(())) => {}
        Ending::Hyper(Err(error)) if error.is_parse() => {
            connection.close_cause.set(parse_failure(&error));
            Box::pin(linger(transport, b"")).await;
        }
        Ending::Hyper(Err(error)) => {
            if !error.is_user() {
                connection.close_cause.set(CloseCause::Failed);
            }
            if state.reset.get() {
                transport.reset_on_close();
            }
        }
    }
}

pub async fn linger(mut transport: impl AsyncRead + AsyncWrite + Unpin, last_words: &[u8]) {
    _ = timeout(LINGER, async {
        transport.write_all(last_words).await?;
        transport.shutdown().await?;
        tokio::io::copy(&mut transport, &mut tokio::io::sink()).await
    })
    .await;
}
