//! Gathers what h2 writes in one turn. It flushes after every DATA frame of more than a few
//! hundred bytes, which would cost each reply its own TLS record and system call.
//!
//! It also hands h2 its input in rounds, between which the streams can take their frames.

use crate::engine::net::Transport;
use bytes::{Buf, BytesMut};
use std::cell::RefCell;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// No more is accepted until this much has been passed on.
const MAX_GATHERED: usize = 48 * 1024;
/// The input of one round.
pub(super) const MAX_ROUND: usize = 64 * 1024;

#[derive(Clone)]
pub(super) struct Cork(Rc<RefCell<Inner>>);

struct Inner {
    transport: Box<dyn Transport>,
    gathered: BytesMut,
    read_in_round: usize,
}

impl Cork {
    pub fn new(transport: Box<dyn Transport>) -> Self {
        Self(Rc::new(RefCell::new(Inner { transport, gathered: BytesMut::new(), read_in_round: 0 })))
    }

    /// For reading on once h2 has gone.
    pub fn end_round(&self) {
        self.0.borrow_mut().read_in_round = 0;
    }

    /// Polls h2, and then sends what it wrote. `None` if the socket has failed.
    pub fn around<T>(&self, cx: &mut Context, poll: impl FnOnce(&mut Context) -> Poll<T>) -> Poll<Option<T>> {
        let outcome = poll(cx);
        let inner = &mut *self.0.borrow_mut();
        inner.read_in_round = 0;
        let flushed = inner.poll_pass_on(cx).map_ok(|()| {
            // An idle connection holds no buffer.
            inner.gathered = BytesMut::new();
        });
        match (outcome, flushed) {
            (Poll::Pending, Poll::Ready(Err(_))) => Poll::Ready(None),
            (outcome, _) => outcome.map(Some),
        }
    }
}

impl Inner {
    fn poll_pass_on(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        while !self.gathered.is_empty() {
            match ready!(Pin::new(&mut self.transport).poll_write(cx, &self.gathered))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.gathered.advance(written),
            }
        }
        Pin::new(&mut self.transport).poll_flush(cx)
    }
}

impl AsyncRead for Cork {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let inner = &mut *self.0.borrow_mut();
        if inner.read_in_round >= MAX_ROUND {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        let room = buffer.remaining();
        ready!(Pin::new(&mut inner.transport).poll_read(cx, buffer))?;
        inner.read_in_round += room - buffer.remaining();
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Cork {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(data)])
    }

    fn poll_write_vectored(self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        let inner = &mut *self.0.borrow_mut();
        if inner.gathered.len() >= MAX_GATHERED {
            ready!(inner.poll_pass_on(cx))?;
        }
        let before = inner.gathered.len();
        for part in parts {
            inner.gathered.extend_from_slice(&part[..part.len().min(MAX_GATHERED)]);
            if part.len() > MAX_GATHERED {
                break;
            }
        }
        Poll::Ready(Ok(inner.gathered.len() - before))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// `around` flushes.
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        let inner = &mut *self.0.borrow_mut();
        ready!(inner.poll_pass_on(cx))?;
        Pin::new(&mut inner.transport).poll_shutdown(cx)
    }
}
