//! Bytes that JavaScript writes to a connection itself: beside HTTP/1, or through a tunnel.
//! JavaScript bounds the queue, since it hears how much has been written.

use super::state::H1State;
use crate::engine::channel::protocol::Kind;
use crate::engine::net::LINGER;
use crate::engine::proto::Connection;
use crate::engine::runtime::{self, sleep};
use bytes::{Buf, Bytes};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::AsyncWrite;

/// Smaller amounts wait for more before they are reported. It must stay below the level at which
/// JavaScript stops writing.
const REPORT_STEP: usize = 16 * 1024;
const MAX_PARTS: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    #[default]
    Open,
    /// No more will be written or read here: JavaScript wants the tunnel's socket.
    Detach,
    /// No more will be written.
    ShutDown,
    /// Nor read.
    Close,
}

/// Who parses a connection's next request.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Claim {
    #[default]
    Engine,
    /// JavaScript has yet to say, and nothing is read until it has.
    Undecided,
    /// Node's own code, from when the request in progress is over.
    Node,
}

#[derive(Default)]
pub(super) struct RawOutput {
    pieces: RefCell<VecDeque<Bytes>>,
    /// Pieces that must follow some or all of the reply in progress.
    waiting: RefCell<VecDeque<Bytes>>,
    pub claim: Cell<Claim>,
    /// Requests behind the one in progress go to JavaScript as they come.
    pub passes_pipelined: Cell<bool>,
    unreported: Cell<usize>,
    is_midway: Cell<bool>,
    pub end: Cell<End>,
    pub is_tunnel: Cell<bool>,
    /// What a tunnel has read and JavaScript has not yet consumed.
    pub unconsumed: Cell<usize>,
}

impl RawOutput {
    pub fn is_empty(&self) -> bool {
        self.pieces.borrow().is_empty()
    }

    /// Nothing else may be written until the queue is empty.
    pub fn is_midway(&self) -> bool {
        self.is_midway.get()
    }

    /// Queues bytes of which JavaScript does not know.
    pub fn push_own(&self, piece: Bytes) {
        self.pieces.borrow_mut().extend((!piece.is_empty()).then_some(piece));
    }

    /// As `push_own`, for bytes that hyper's next ones must not overtake.
    pub fn push_urgent(&self, piece: Bytes) {
        self.push_own(piece);
        self.is_midway.set(true);
    }

    pub fn release_next(&self) {
        self.pieces.borrow_mut().extend(self.waiting.borrow_mut().pop_front());
    }

    /// True if any were waiting.
    pub fn release_all(&self) -> bool {
        let waiting = &mut *self.waiting.borrow_mut();
        let has_any = !waiting.is_empty();
        if has_any {
            self.pieces.borrow_mut().append(waiting);
        }
        has_any
    }

    /// Ready once the transport has taken the whole queue.
    pub fn poll_write(
        &self,
        transport: &mut (impl AsyncWrite + Unpin),
        connection: &Connection,
        cx: &mut Context,
    ) -> Poll<io::Result<()>> {
        let mut pieces = self.pieces.borrow_mut();
        while !pieces.is_empty() {
            let parts: Vec<_> = pieces.iter().take(MAX_PARTS).map(|piece| IoSlice::new(piece)).collect();
            let mut written = ready!(Pin::new(&mut *transport).poll_write_vectored(cx, &parts))?;
            if written == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
            self.is_midway.set(true);
            while let Some(piece) = pieces.pop_front_if(|piece| piece.len() <= written) {
                written -= piece.len();
            }
            pieces.iter_mut().take(1).for_each(|piece| piece.advance(written));
        }
        self.is_midway.set(false);
        if self.unreported.get() >= REPORT_STEP {
            connection.emit(Kind::RawWritten, self.unreported.take() as u32, Bytes::new());
        }
        Poll::Ready(Ok(()))
    }
}

/// `None` on a connection that has no room for raw bytes.
fn with_raw<T>(connection: &Connection, action: impl FnOnce(&RawOutput) -> T) -> Option<T> {
    H1State::of(connection)?.raw().map(action)
}

/// Whether JavaScript has been given both of its directions.
pub fn is_tunnel(connection: &Connection) -> bool {
    with_raw(connection, |raw| raw.is_tunnel.get()) == Some(true)
}

/// Once it is Node's, it stays so.
pub fn claim(connection: &Connection, claim: Claim) {
    with_raw(connection, |raw| {
        raw.claim.update(|before| if before == Claim::Node { before } else { claim });
        // At once, so that no later command takes it for an idle one.
        if claim == Claim::Node && !connection.is_busy() {
            connection.mark_taken_over();
        }
    });
    connection.wake();
}

/// Gives the connection to Node's parser, which need not wait for the reply in progress.
pub fn read_pipelined(connection: &Connection) {
    with_raw(connection, |raw| raw.passes_pipelined.set(true));
    claim(connection, Claim::Node);
}

/// The piece follows all that JavaScript has given of a reply. Only HTTP/1 has room for raw bytes; on any
/// other protocol they are dropped.
pub fn write_raw(connection: &Connection, piece: Bytes) {
    let size = piece.len();
    let exchange = H1State::of(connection).and_then(|state| state.exchange());
    let queued = with_raw(connection, |raw| {
        raw.unreported.update(|bytes| bytes + size);
        match exchange.is_some_and(|exchange| size > 0 && exchange.mark_aside()) {
            true => raw.waiting.borrow_mut().push_back(piece),
            false => raw.push_own(piece),
        }
    });
    match queued {
        Some(()) => connection.wake(),
        None => connection.emit(Kind::RawWritten, size as u32, Bytes::new()),
    }
}

/// Takes effect after what is queued, for which `Close` waits only a moment.
pub fn end_raw(connection: &Rc<Connection>, end: End) {
    if with_raw(connection, |raw| raw.end.update(|before| before.max(end))).is_none() {
        return connection.destroy();
    }
    connection.wake();
    if end == End::Close {
        let connection = Rc::downgrade(connection);
        runtime::spawn(async move {
            sleep(LINGER).await;
            connection.upgrade().inspect(|connection| connection.destroy());
        });
    }
}

/// JavaScript has consumed `bytes` of a tunnel's input. A new tunnel counts as having sent a whole window.
pub fn grant_raw(connection: &Connection, bytes: usize) {
    with_raw(connection, |raw| raw.unconsumed.update(|unconsumed| unconsumed.saturating_sub(bytes)));
    connection.wake();
}
