//! A socket after its handshake, which begins and ends as a plain one does.

use crate::engine::net::{SocketTransport, Transport};
use rustls::ServerConnection;
use std::cell::{Cell, RefCell};
use std::io::{self, BufRead, ErrorKind, IoSlice, Write};
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

const MAX_READ: usize = 64 * 1024;

thread_local!(static RECEIVED: RefCell<Box<[u8]>> = RefCell::new(vec![0; MAX_READ].into()));

pub struct TlsStream {
    socket: SocketTransport,
    session: Box<ServerConnection>,
    /// It has been shut down, or must end without saying that all was sent.
    has_ended: Cell<bool>,
}

impl TlsStream {
    pub(super) fn new(socket: SocketTransport, session: Box<ServerConnection>) -> Self {
        Self { socket, session, has_ended: Cell::new(false) }
    }

    fn poll_send(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        poll_send(&mut self.session, &mut self.socket, cx)
    }
}

impl Transport for TlsStream {
    fn reset_on_close(&self) {
        self.has_ended.set(true);
        self.socket.reset_on_close();
    }
}

impl Drop for TlsStream {
    /// Sends `close_notify` if the socket takes it at once.
    fn drop(&mut self) {
        if !self.has_ended.get() && !self.session.wants_write() && !std::thread::panicking() {
            _ = Pin::new(self).poll_shutdown(&mut Context::from_waker(Waker::noop()));
        }
    }
}

/// A client may leave without `close_notify`. Many do, and a request's own framing shows a truncation.
impl AsyncRead for TlsStream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let Self { socket, session, .. } = &mut *self;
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

/// The socket as rustls writes to it.
struct Output<'a, 'b>(&'a mut SocketTransport, &'a mut Context<'b>);

impl Write for Output<'_, '_> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(data)])
    }

    fn write_vectored(&mut self, parts: &[IoSlice]) -> io::Result<usize> {
        match Pin::new(&mut *self.0).poll_write_vectored(self.1, parts) {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => Err(ErrorKind::WouldBlock.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Ready once the socket has taken all the records that wait.
fn poll_send(session: &mut ServerConnection, socket: &mut SocketTransport, cx: &mut Context) -> Poll<io::Result<()>> {
    while session.wants_write() {
        match session.write_tls(&mut Output(socket, cx)) {
            Ok(0) => return Poll::Ready(Err(ErrorKind::WriteZero.into())),
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Poll::Pending,
            Err(error) => return Poll::Ready(Err(error)),
        }
    }
    Poll::Ready(Ok(()))
}

impl AsyncWrite for TlsStream {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(data)])
    }

    /// rustls takes at most 64 KiB at a time. What the socket has no room for leaves with the next call.
    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        ready!(self.poll_send(cx))?;
        let taken = self.session.writer().write_vectored(parts)?;
        _ = self.poll_send(cx)?;
        Poll::Ready(Ok(taken))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        ready!(self.poll_send(cx))?;
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        if !self.has_ended.replace(true) {
            self.session.send_close_notify();
        }
        ready!(self.poll_send(cx))?;
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}
