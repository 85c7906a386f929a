//! Bytes that JavaScript writes to a connection itself: beside HTTP/1, or through a tunnel.
//! JavaScript bounds the queue, since it hears how much has been written.

use crate::engine::channel::record::Kind;
use crate::engine::proto::connection::Connection;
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
    /// No more will be written.
    ShutDown,
    /// Nor read.
    Close,
}

#[derive(Default)]
pub struct RawOutput {
    pieces: RefCell<VecDeque<Bytes>>,
    unreported: Cell<usize>,
    is_midway: Cell<bool>,
    pub(super) end: Cell<End>,
    pub(super) is_tunnel: Cell<bool>,
    /// What a tunnel has read and JavaScript has not yet consumed.
    pub(super) unconsumed: Cell<usize>,
}

impl RawOutput {
    pub(super) fn is_empty(&self) -> bool {
        self.pieces.borrow().is_empty()
    }

    /// Nothing else may be written until the queue is empty.
    pub(super) fn is_midway(&self) -> bool {
        self.is_midway.get()
    }

    /// Queues bytes of which JavaScript does not know.
    pub(super) fn push_own(&self, piece: Bytes) {
        self.pieces.borrow_mut().extend((!piece.is_empty()).then_some(piece));
    }

    /// As `push_own`, for bytes that hyper's next ones must not overtake.
    pub(super) fn push_urgent(&self, piece: Bytes) {
        self.push_own(piece);
        self.is_midway.set(true);
    }

    /// Ready once the transport has taken the whole queue.
    pub(super) fn poll_write(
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

impl Connection {
    /// Whether JavaScript has been given both of its directions.
    pub fn is_tunnel(&self) -> bool {
        self.http1.bridge().is_some_and(|bridge| bridge.raw.is_tunnel.get())
    }

    /// Only HTTP/1 has room for raw bytes. On any other protocol they are dropped.
    pub fn write_raw(&self, piece: Bytes) {
        let Some(bridge) = self.http1.bridge() else {
            return self.emit(Kind::RawWritten, piece.len() as u32, Bytes::new());
        };
        bridge.raw.unreported.update(|bytes| bytes + piece.len());
        bridge.raw.push_own(piece);
        self.wake();
    }

    /// Takes effect after what is queued, for which `Close` waits only a moment.
    pub fn end_raw(self: &Rc<Self>, end: End) {
        let Some(bridge) = self.http1.bridge() else { return self.destroy() };
        bridge.raw.end.update(|before| before.max(end));
        self.wake();
        if end == End::Close {
            let connection = Rc::downgrade(self);
            tokio::task::spawn_local(async move {
                tokio::time::sleep(super::LINGER).await;
                connection.upgrade().inspect(|connection| connection.destroy());
            });
        }
    }

    /// JavaScript has consumed `bytes` of a tunnel's input.
    pub fn grant_raw(&self, bytes: usize) {
        if let Some(bridge) = self.http1.bridge() {
            bridge.raw.unconsumed.update(|unconsumed| unconsumed.saturating_sub(bytes));
            self.wake();
        }
    }
}
