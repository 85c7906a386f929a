//! A socket after its handshake, which begins and ends as a plain one does.

use crate::engine::socket::{Socket, Transport};
use std::cell::Cell;
use std::io::{self, ErrorKind, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_rustls::server::TlsStream;

pub(super) struct Secured {
    stream: TlsStream<Socket>,
    /// It has been shut down, or must end without saying that all was sent.
    ended: Cell<bool>,
}

impl Secured {
    pub fn new(stream: TlsStream<Socket>) -> Self {
        Self { stream, ended: Cell::new(false) }
    }
}

impl Transport for Secured {
    fn reset_on_close(&self) {
        self.ended.set(true);
        self.stream.get_ref().0.reset_on_close();
    }
}

impl Drop for Secured {
    /// Sends `close_notify` if the socket takes it at once.
    fn drop(&mut self) {
        if !self.ended.get() && !self.stream.get_ref().1.wants_write() && !std::thread::panicking() {
            _ = Pin::new(&mut self.stream).poll_shutdown(&mut Context::from_waker(Waker::noop()));
        }
    }
}

impl AsyncRead for Secured {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        // Many clients leave without `close_notify`. A request's own framing shows a truncation.
        Pin::new(&mut self.stream).poll_read(cx, buffer).map(|outcome| match outcome {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(()),
            other => other,
        })
    }
}

impl AsyncWrite for Secured {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, data)
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, parts)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.ended.set(true);
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
