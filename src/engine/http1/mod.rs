//! HTTP/1 on one connection: hyper, the timeouts round it, and the ways in which it ends.

mod gate;

use super::connection::{CloseCause, Connection, IdleTimer, Wait};
use super::exchange::{self, Ticket};
use super::socket::Transport;
use super::table::Handle;
use bytes::Bytes;
use gate::Gate;
use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use std::cell::{Cell, RefCell};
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
    unread_input: Cell<bool>,
    reset: Cell<bool>,
    takeover: RefCell<Option<Takeover>>,
}

impl State {
    pub(super) fn reply_due(&self, exchange: Handle) {
        self.replies_due.update(|count| count + 1);
        self.latest.set(exchange);
    }

    pub(super) fn reply_settled(&self) {
        self.replies_due.update(|count| count - 1);
    }

    pub(super) fn finish_on_flush(&self, ticket: Ticket) {
        self.unflushed.replace(Some(ticket));
    }

    pub(super) fn has_unflushed_reply(&self) -> bool {
        self.unflushed.borrow().is_some()
    }

    pub(super) fn note_unread_input(&self) {
        self.unread_input.set(true);
    }

    pub(super) fn reset_on_close(&self) {
        self.reset.set(true);
    }

    pub(super) fn request_takeover(&self, takeover: Takeover) {
        self.takeover.replace(Some(takeover));
    }

    /// Drops what would otherwise keep a closed connection alive.
    pub(super) fn abandon(&self) {
        drop((self.unflushed.take(), self.takeover.take()));
    }
}

enum Ending {
    Hyper(hyper::Result<()>),
    Expired(Wait),
    TakenOver(Takeover),
}

pub async fn serve<T: Transport>(transport: T, connection: Rc<Connection>) {
    let config = &connection.local.server.config;
    let state = &connection.http1;
    let service = service_fn(|request| exchange::begin(request, &connection));
    let mut hyper = Builder::new()
        .max_header_size(config.max_header_size)
        .max_headers(config.max_headers_count)
        .max_buf_size(MAX_BUFFER.max(config.max_header_size))
        .title_case_headers(config.title_case_headers)
        .writev(true)
        .serve_connection(TokioIo::new(Gate::new(transport, connection.clone())), service);

    let mut timer = IdleTimer::default();
    let ending = poll_fn(|cx| {
        if !state.has_unflushed_reply()
            && let Some(takeover) = state.takeover.take()
        {
            return Poll::Ready(Ending::TakenOver(takeover));
        }
        if let Poll::Ready(result) = Pin::new(&mut hyper).poll(cx) {
            return Poll::Ready(Ending::Hyper(result));
        }
        timer.poll_expired(&connection, cx).map(Ending::Expired)
    })
    .await;

    drop(timer);
    let parts = hyper.into_parts();
    let transport = parts.io.into_inner().into_transport();
    state.abandon();
    // Boxed, because these endings are rare and would enlarge every connection's task.
    match ending {
        Ending::TakenOver(takeover) => takeover(Box::new(transport), parts.read_buf).await,
        Ending::Expired(Wait::RestOfHead) => {
            connection.close_cause.set(CloseCause::HeadTimeout);
            Box::pin(linger(transport, REQUEST_TIMEOUT)).await;
        }
        Ending::Expired(_) => {}
        Ending::Hyper(Ok(())) if state.unread_input.get() || !parts.read_buf.is_empty() => {
            Box::pin(linger(transport, b"")).await
        }
        Ending::Hyper(Ok(())) => {}
        Ending::Hyper(Err(error)) if error.is_parse() => {
            let too_large = error.is_parse_too_large();
            connection.close_cause.set(if too_large { CloseCause::HeadTooLarge } else { CloseCause::Malformed });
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

pub(super) async fn linger(mut transport: impl AsyncRead + AsyncWrite + Unpin, last_words: &[u8]) {
    _ = timeout(LINGER, async {
        transport.write_all(last_words).await?;
        transport.shutdown().await?;
        tokio::io::copy(&mut transport, &mut tokio::io::sink()).await
    })
    .await;
}
