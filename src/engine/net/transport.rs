//! The byte streams that protocols run on.

use super::socket::{BufferedSocket, StallTimer};
use crate::engine::runtime::timeout;
use std::cell::RefCell;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};

/// How long unread input is discarded before closing.
pub const LINGER: Duration = Duration::from_secs(2);
/// Up to this size, copying a head and a body together is cheaper than `writev`.
const MAX_JOINED: usize = 16 * 1024;

thread_local!(static JOINED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

/// A [`SocketTransport`], or a layer over one.
pub trait Transport: AsyncRead + AsyncWrite + Unpin + 'static {
    /// Makes the coming close a reset, which no client takes for the end of a body.
    fn reset_on_close(&self);
}

impl Transport for Box<dyn Transport> {
    fn reset_on_close(&self) {
        (**self).reset_on_close();
    }
}

/// Closes gently: closing on unread input sends a reset, which can cost the client its reply.
pub async fn linger(mut transport: impl AsyncRead + AsyncWrite + Unpin, last_bytes: &[u8]) {
    _ = timeout(LINGER, async {
        transport.write_all(last_bytes).await?;
        transport.shutdown().await?;
        tokio::io::copy(&mut transport, &mut tokio::io::sink()).await
    })
    .await;
}

/// Owns a socket. A small write counts as flushed while the socket holds it for the end of the turn.
pub struct SocketTransport {
    socket: Rc<BufferedSocket>,
    stall: StallTimer,
}

impl SocketTransport {
    pub fn new(socket: Rc<BufferedSocket>) -> Self {
        Self { socket, stall: None }
    }

    /// Must follow a read at once. The next read gives `data` first.
    pub fn unread(&self, data: Vec<u8>) {
        self.socket.unread(data);
    }
}

impl Drop for SocketTransport {
    fn drop(&mut self) {
        self.socket.abandon();
    }
}

impl Transport for SocketTransport {
    fn reset_on_close(&self) {
        self.socket.reset_on_close();
    }
}

impl AsyncRead for SocketTransport {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.socket.poll_read(cx, buffer)
    }
}

impl AsyncWrite for SocketTransport {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(data)])
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        let Self { socket, stall } = &mut *self;
        let size = parts.iter().map(|part| part.len()).sum();
        if socket.hold(parts, size) {
            return Poll::Ready(Ok(size));
        }
        socket.release(false);
        ready!(socket.poll_uncongested(cx));
        if parts.len() == 1 || size > MAX_JOINED {
            return socket.poll_write(cx, parts, stall);
        }
        JOINED.with_borrow_mut(|joined| {
            joined.clear();
            parts.iter().for_each(|part| joined.extend_from_slice(part));
            socket.poll_write(cx, &[IoSlice::new(joined)], stall)
        })
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.socket.poll_uncongested(cx).map(Ok)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.socket.release(true);
        ready!(self.socket.poll_uncongested(cx));
        Poll::Ready(self.socket.stream.socket().shutdown(std::net::Shutdown::Write))
    }
}
