//! The bytes of one socket, in both directions, and the view of them that the codec gets.

use super::frame_heads::FrameHeads;
use super::outbox::Outbox;
use crate::engine::net::Transport;
use crate::engine::runtime::{self, Instant};
use bytes::{Buf, Bytes};
use std::cell::RefCell;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

const READ_SIZE: usize = 64 * 1024;
/// After this much input the task yields. Empty fragments and unreported pongs fill no window, so
/// nothing else would end a turn that a client keeps supplying with them.
const MAX_READ_IN_A_ROW: usize = 4 * READ_SIZE;

// One buffer for all the sockets of a thread lets each read much at once, and keep little.
thread_local!(static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_SIZE]));

pub struct Wire {
    /// `None` until HTTP has let go of the connection and the handshake is written.
    pub transport: Option<Box<dyn Transport>>,
    /// Read from the transport, but not yet by the codec.
    pub unread: Bytes,
    has_ended: bool,
    pub heads: FrameHeads,
    pub outbox: Outbox,
    read_in_a_row: usize,
    pub last_read_at: Instant,
    /// A layer such as TLS may hold bytes that it has taken.
    unflushed: bool,
}

impl Wire {
    pub fn new() -> Self {
        let outbox = Outbox::default();
        Self {
            transport: None,
            unread: Bytes::new(),
            has_ended: false,
            heads: FrameHeads::default(),
            outbox,
            read_in_a_row: 0,
            last_read_at: Instant::now(),
            unflushed: true,
        }
    }

    /// Ready once the operating system has everything.
    pub fn poll_flush(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        let Some(transport) = &mut self.transport else { return Poll::Pending };
        self.unflushed |= self.outbox.len() > 0;
        if self.unflushed {
            ready!(self.outbox.poll_write(Pin::new(transport), cx))?;
            ready!(Pin::new(transport).poll_flush(cx))?;
            self.unflushed = false;
        }
        Poll::Ready(Ok(()))
    }

    /// Throws input away. Ready at its end.
    pub fn poll_discard(&mut self, cx: &mut Context) -> Poll<()> {
        self.unread = Bytes::new();
        while ready!(self.poll_input(cx, |input| !input.is_empty())).unwrap_or(false) {}
        Poll::Ready(())
    }

    /// Ready once the codec has something to read: bytes, or their end.
    pub fn poll_fill(&mut self, cx: &mut Context) -> Poll<()> {
        if self.unread.is_empty() && !self.has_ended {
            // A failed connection is lost just as one that ends without a close frame.
            self.unread = ready!(self.poll_input(cx, Bytes::copy_from_slice)).unwrap_or_default();
            self.has_ended = self.unread.is_empty();
        }
        Poll::Ready(())
    }

    fn poll_input<T>(&mut self, cx: &mut Context, take: impl FnOnce(&[u8]) -> T) -> Poll<io::Result<T>> {
        let Some(transport) = &mut self.transport else { return Poll::Pending };
        let read_before = std::mem::take(&mut self.read_in_a_row);
        if read_before >= MAX_READ_IN_A_ROW {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        SCRATCH.with_borrow_mut(|scratch| {
            let mut input = ReadBuf::new(scratch);
            ready!(Pin::new(transport).poll_read(cx, &mut input))?;
            self.read_in_a_row = read_before + input.filled().len();
            self.last_read_at = runtime::now();
            Poll::Ready(Ok(take(input.filled())))
        })
    }
}

/// The codec's socket. Writing goes to the outbox, so it never waits.
pub struct CodecIo(pub Rc<RefCell<Wire>>);

impl AsyncRead for CodecIo {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let wire = &mut *self.0.borrow_mut();
        let start = buffer.filled().len();
        ready!(wire.poll_fill(cx));
        if wire.unread.len() <= buffer.remaining() {
            buffer.put_slice(&std::mem::take(&mut wire.unread));
        } else {
            let room = buffer.remaining();
            buffer.put_slice(&wire.unread[..room]);
            wire.unread.advance(room);
        }
        wire.heads.inspect(&mut buffer.filled_mut()[start..]);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for CodecIo {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        self.0.borrow_mut().outbox.tail().extend_from_slice(data);
        Poll::Ready(Ok(data.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
