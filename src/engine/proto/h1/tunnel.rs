//! A connection on which HTTP has ended, and whose bytes are JavaScript's.

use super::raw::{End, RawOutput};
use super::state::H1State;
use crate::engine::channel::protocol::{CloseCause, Kind, PIECE_OVERHEAD, TUNNEL_WINDOW};
use crate::engine::exchange::{Exchange, Takeover};
use crate::engine::net::{Transport, linger};
use crate::engine::proto::{Connection, LoopState};
use bytes::Bytes;
use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::ReadBuf;

const READ_SIZE: usize = 64 * 1024;

// Shared, so that an idle tunnel holds no buffer.
thread_local!(static INPUT: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_SIZE]));

/// Gives both directions of an exchange's connection to JavaScript, or closes it if that is too late.
pub fn open_tunnel(loop_state: &LoopState, exchange: &Exchange) {
    let Some(connection) = loop_state.connection(exchange.protocol.origin().connection) else { return };
    let takeover = |state| -> Takeover { Box::new(move |transport, head| Box::pin(carry(transport, head, state))) };
    if !H1State::of(&connection).is_some_and(|state| exchange.take_over(takeover(state))) {
        connection.destroy();
    }
}

async fn carry(transport: Box<dyn Transport>, head: Bytes, state: Rc<H1State>) {
    let (connection, Some(raw)) = (&state.connection, state.raw()) else { return };
    raw.is_tunnel.set(true);
    connection.emit(Kind::TunnelOpened, 0, head);
    let mut tunnel = Tunnel::new(transport, connection, raw);
    let outcome = poll_fn(|cx| {
        let is_shut = tunnel.poll_output(cx)?.is_ready();
        let is_read = raw.end.get() == End::Close || tunnel.poll_input(cx)?.is_ready();
        if is_shut && is_read { Poll::Ready(io::Result::Ok(())) } else { Poll::Pending }
    });
    if outcome.await.is_err() {
        connection.close_cause.set(CloseCause::Failed);
    }
}

/// Lets JavaScript write the last bytes of a connection, and end it.
pub(super) fn closing_by_js(state: Rc<H1State>) -> Takeover {
    state.connection.mark_taken_over();
    state.connection.end_if_orphan();
    Box::new(move |transport, _| {
        Box::pin(async move {
            let Some(raw) = state.raw() else { return };
            let mut tunnel = Tunnel::new(transport, &state.connection, raw);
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
            if self.raw.unconsumed.get() >= TUNNEL_WINDOW {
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
            self.raw.unconsumed.update(|bytes| bytes + PIECE_OVERHEAD + piece.len());
            self.connection.emit(if self.is_read { Kind::TunnelInputEnded } else { Kind::TunnelData }, 0, piece);
        }
        Poll::Ready(Ok(()))
    }
}
