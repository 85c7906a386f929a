//! A connection on which HTTP has ended, and whose bytes are JavaScript's.

use super::raw::{End, RawOutput};
use super::{Takeover, linger};
use crate::engine::channel::record::Kind;
use crate::engine::exchange::Exchange;
use crate::engine::net::socket::Transport;
use crate::engine::proto::connection::{CloseCause, Connection};
use bytes::Bytes;
use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::ReadBuf;

/// How far reading runs ahead of JavaScript. `lib/core/raw-connection.js` has the same number.
const READ_WINDOW: usize = 128 * 1024;
const READ_SIZE: usize = 64 * 1024;

// Shared, so that an idle tunnel holds no buffer.
thread_local!(static INPUT: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_SIZE]));

impl Exchange {
    /// Gives both directions of the connection to JavaScript, or closes it if that is too late.
    pub fn open_tunnel(&self) {
        let connection = self.connection.clone();
        if !self.take_over(Box::new(move |transport, head| Box::pin(carry(transport, head, connection)))) {
            self.connection.destroy();
        }
    }
}

async fn carry(transport: Box<dyn Transport>, head: Bytes, connection: Rc<Connection>) {
    let Some(bridge) = connection.http1.bridge() else { return };
    bridge.raw.is_tunnel.set(true);
    connection.emit(Kind::TunnelOpened, 0, head);
    let mut tunnel = Tunnel::new(transport, &connection, &bridge.raw);
    let outcome = poll_fn(|cx| {
        let is_shut = tunnel.poll_output(cx)?.is_ready();
        let is_read = bridge.raw.end.get() == End::Close || tunnel.poll_input(cx)?.is_ready();
        if is_shut && is_read { Poll::Ready(io::Result::Ok(())) } else { Poll::Pending }
    });
    if outcome.await.is_err() {
        connection.close_cause.set(CloseCause::Failed);
    }
}

/// Lets JavaScript write the last words on a connection, and end it.
pub(super) fn farewell(connection: Rc<Connection>) -> Takeover {
    connection.mark_taken_over();
    connection.end_if_orphan();
    Box::new(move |transport, _| {
        Box::pin(async move {
            let Some(bridge) = connection.http1.bridge() else { return };
            let mut tunnel = Tunnel::new(transport, &connection, &bridge.raw);
            if poll_fn(|cx| tunnel.poll_output(cx)).await.is_ok() {
                linger(tunnel.transport, b"").await;
            }
        })
    })
}

struct Tunnel<'a> {
    transport: Box<dyn Transport>,
    connection: &'a Connection,
    raw: &'a RawOutput,
    is_shut: bool,
    is_read: bool,
}

impl<'a> Tunnel<'a> {
    fn new(transport: Box<dyn Transport>, connection: &'a Connection, raw: &'a RawOutput) -> Self {
        Self { transport, connection, raw, is_shut: false, is_read: false }
    }

    /// Ready once the output has been shut down.
    fn poll_output(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        if !self.is_shut {
            ready!(self.raw.poll_write(&mut self.transport, self.connection, cx))?;
            ready!(Pin::new(&mut *self.transport).poll_flush(cx))?;
            if self.raw.end.get() == End::Open {
                return Poll::Pending;
            }
            ready!(Pin::new(&mut *self.transport).poll_shutdown(cx))?;
            self.is_shut = true;
            self.connection.emit(Kind::RawShutDown, 0, Bytes::new());
        }
        Poll::Ready(Ok(()))
    }

    /// Ready once the input has ended.
    fn poll_input(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        while !self.is_read {
            if self.raw.unconsumed.get() >= READ_WINDOW {
                return Poll::Pending;
            }
            let piece = ready!(INPUT.with_borrow_mut(|input| {
                let mut buffer = ReadBuf::new(input);
                match ready!(Pin::new(&mut *self.transport).poll_read(cx, &mut buffer)) {
                    // Many TLS clients close without saying so, which Node takes for an end.
                    Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Poll::Ready(Err(error)),
                    _ => Poll::Ready(Ok(Bytes::copy_from_slice(buffer.filled()))),
                }
            }))?;
            self.is_read = piece.is_empty();
            self.raw.unconsumed.update(|bytes| bytes + piece.len());
            self.connection.emit(if self.is_read { Kind::TunnelInputEnded } else { Kind::TunnelData }, 0, piece);
        }
        Poll::Ready(Ok(()))
    }
}
