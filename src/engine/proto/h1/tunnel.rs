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

/// A socket, and the last bytes that were read from it.
type Detached = (socket2::Socket, Vec<u8>);

// Shared, so that an idle tunnel holds no buffer.
thread_local!(static INPUT: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_SIZE]));

/// Gives both directions of an exchange's connection to JavaScript, or closes it if that is too late.
pub fn open_tunnel(loop_state: &LoopState, exchange: &Exchange) {
    let Some(connection) = loop_state.connection(exchange.protocol.origin().connection) else { return };
    let takeover =
        |state| -> Takeover { Box::new(move |transport, head| Box::pin(carry(transport, head, state, false))) };
    if !H1State::of(&connection).is_some_and(|state| exchange.take_over(takeover(state))) {
        connection.destroy();
    }
}

/// Gives a connection between two requests to JavaScript, for Node's own parser.
pub(super) fn parsed_by_node(state: Rc<H1State>) -> Takeover {
    state.connection.mark_taken_over();
    state.connection.end_if_orphan();
    Box::new(move |transport, head| Box::pin(carry(transport, head, state, true)))
}

async fn carry(transport: Box<dyn Transport>, head: Bytes, state: Rc<H1State>, is_http: bool) {
    let (connection, Some(raw)) = (&state.connection, state.raw()) else { return };
    raw.is_tunnel.set(true);
    // So nothing is read before JavaScript has chosen between this and the socket itself.
    raw.unconsumed.set(TUNNEL_WINDOW);
    connection.emit(Kind::TunnelOpened, is_http.into(), head);
    let mut tunnel = Tunnel::new(transport, connection, raw);
    match poll_fn(|cx| tunnel.poll_both(cx)).await {
        // Node's parser has refused a head, and closing on the rest of it would cost the client the answer.
        Ok(None) if is_http && !tunnel.is_read => linger(tunnel.transport, b"").await,
        Ok(None) => {}
        Ok(Some(socket)) => {
            drop(tunnel);
            stand_for(socket, connection, raw).await;
        }
        Err(_) => connection.close_cause.set(CloseCause::Failed),
    }
}

/// Leaves a socket for JavaScript to take. Until that has closed it, the connection still counts against
/// its server's limit, and holds up its close.
async fn stand_for((socket, read_ahead): Detached, connection: &Connection, raw: &RawOutput) {
    /// Closes the socket if JavaScript never takes it.
    struct Unclaimed<'a>(&'a Connection);

    impl Drop for Unclaimed<'_> {
        fn drop(&mut self) {
            self.0.server().take_detached(self.0.origin.connection);
        }
    }

    connection.server().detached.lock().push((connection.origin.connection, socket));
    let _unclaimed = Unclaimed(connection);
    connection.emit(Kind::SocketDetached, 0, read_ahead.into());
    poll_fn(|_| if raw.end.get() == End::Close { Poll::Ready(()) } else { Poll::Pending }).await;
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

    /// Ready once both directions have ended, or with the socket if JavaScript has asked for it.
    fn poll_both(&mut self, cx: &mut Context) -> Poll<io::Result<Option<Detached>>> {
        let is_shut = self.poll_output(cx)?.is_ready();
        if self.raw.end.get() == End::Detach && self.raw.is_empty() {
            let socket = self.connection.socket().ok_or(io::ErrorKind::NotConnected)?;
            socket.release(false);
            ready!(socket.poll_uncongested(cx));
            if let Ok(detached) = socket.detach() {
                return Poll::Ready(Ok(Some(detached)));
            }
            // JavaScript finds nothing to take, and goes on with the tunnel.
            self.raw.end.set(End::Open);
            self.connection.emit(Kind::SocketDetached, 0, Bytes::new());
        }
        let is_read = self.raw.end.get() == End::Close || self.poll_input(cx)?.is_ready();
        if is_shut && is_read { Poll::Ready(Ok(None)) } else { Poll::Pending }
    }

    /// Ready once the output has been shut down.
    fn poll_output(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        if !self.is_shut {
            ready!(self.raw.poll_write(&mut self.transport, self.connection, cx))?;
            ready!(Pin::new(&mut *self.transport).poll_flush(cx))?;
            if self.raw.end.get() < End::ShutDown {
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
