//! A socket after its handshake, which begins and ends as a plain one does.

use crate::engine::net::socket::{Socket, Transport};
use rustls::ServerConnection;
use std::cell::{Cell, RefCell};
use std::io::{self, BufRead, ErrorKind, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_rustls::server::TlsStream;

const MAX_READ: usize = 64 * 1024;

thread_local!(static RECEIVED: RefCell<Box<[u8]>> = RefCell::new(vec![0; MAX_READ].into()));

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

/// tokio-rustls would read 4 KiB a system call, and fail when a client leaves without
/// `close_notify`. Many do, and a request's own framing shows a truncation.
impl AsyncRead for Secured {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let (socket, session) = self.stream.get_mut();
        let room = buffer.remaining();
        let mut is_open = session.wants_read() || pass_on(session, buffer);
        while is_open && room > 0 && buffer.remaining() == room {
            is_open = ready!(RECEIVED.with_borrow_mut(|received| {
                // No more than the caller has room for, so that at most one record stays behind
                // in rustls, which holds no more.
                let mut input = ReadBuf::new(&mut received[..room.min(MAX_READ)]);
                Pin::new(&mut *socket)
                    .poll_read(cx, &mut input)
                    .map(|read| read.and_then(|()| decrypt(session, input.filled(), buffer)))
            }))?;
        }
        Poll::Ready(Ok(()))
    }
}

/// False at the end of the input.
fn decrypt(session: &mut ServerConnection, mut records: &[u8], buffer: &mut ReadBuf) -> io::Result<bool> {
    while !records.is_empty() && session.read_tls(&mut records)? > 0 {
        session.process_new_packets().map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
        let is_open = pass_on(session, buffer);
        if records.is_empty() {
            return Ok(is_open);
        }
    }
    Ok(false)
}

/// Moves what has been decrypted into `buffer`. False once the client has said that it is all.
fn pass_on(session: &mut ServerConnection, buffer: &mut ReadBuf) -> bool {
    let mut reader = session.reader();
    while buffer.remaining() > 0 {
        let length = match reader.fill_buf() {
            Ok([]) => return false,
            Ok(text) => {
                let length = text.len().min(buffer.remaining());
                buffer.put_slice(&text[..length]);
                length
            }
            Err(error) => return error.kind() == ErrorKind::WouldBlock,
        };
        reader.consume(length);
    }
    true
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
