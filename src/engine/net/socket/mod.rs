//! An accepted socket, under whichever protocol.

mod batch;
mod line;
mod rounds;
mod stall;
mod stream;

pub use batch::{Batcher, Call, MAX_BATCH, OpenBatcher};
pub use line::Line;
pub use rounds::Rounds;
pub use stream::Stream;

use stall::StallTimer;
use std::cell::RefCell;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// Up to this size, copying a head and a body together is cheaper than `writev`.
const MAX_JOINED: usize = 16 * 1024;

thread_local!(static JOINED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

/// A byte stream that a protocol can run on: a [`Socket`], or a layer over one.
pub trait Transport: AsyncRead + AsyncWrite + Unpin + 'static {
    /// Makes the coming close a reset, which no client takes for the end of a body.
    fn reset_on_close(&self);
}

/// A small write counts as flushed while its [`Line`] holds it for the end of the turn.
pub struct Socket {
    line: Rc<Line>,
    stall: StallTimer,
}

impl Socket {
    pub fn new(line: Rc<Line>) -> Self {
        Self { line, stall: StallTimer::default() }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.line.abandon();
    }
}

impl Transport for Socket {
    fn reset_on_close(&self) {
        _ = self.line.stream.borrow().socket().set_linger(Some(std::time::Duration::ZERO));
    }
}

impl AsyncRead for Socket {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.line.poll_read(cx, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(data)])
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        let Self { line, stall } = &mut *self;
        let size = parts.iter().map(|part| part.len()).sum();
        if line.hold(parts, size) {
            return Poll::Ready(Ok(size));
        }
        line.release(false);
        ready!(line.poll_uncongested(cx));
        if parts.len() == 1 || size > MAX_JOINED {
            return stall.poll_write(line, cx, parts);
        }
        JOINED.with_borrow_mut(|joined| {
            joined.clear();
            parts.iter().for_each(|part| joined.extend_from_slice(part));
            stall.poll_write(line, cx, &[IoSlice::new(joined)])
        })
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.line.poll_uncongested(cx).map(Ok)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.line.release(true);
        ready!(self.line.poll_uncongested(cx));
        self.line.stream.borrow_mut().poll_shutdown(cx)
    }
}
