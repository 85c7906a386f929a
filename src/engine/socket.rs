//! An accepted socket, under whichever protocol. It joins small writes and enforces the stall
//! timeout on writing.

use super::io_thread::Local;
use socket2::SockRef;
use std::cell::RefCell;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep};

/// Up to this size, copying a head and a body together is cheaper than `writev`.
const MAX_JOINED: usize = 16 * 1024;

thread_local!(static JOINED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

/// A byte stream that a protocol can run on: a [`Socket`], or a layer over one.
pub trait Transport: AsyncRead + AsyncWrite + Unpin + 'static {
    /// Makes the coming close a reset, which no client takes for the end of a body.
    fn reset_on_close(&self);
}

pub enum Stream {
    Tcp(TcpStream),
    #[cfg(unix)]
    Unix(tokio::net::UnixStream),
}

/// Evaluates one expression for either kind of stream, without dynamic dispatch.
macro_rules! either {
    ($stream:expr, $inner:ident => $action:expr) => {
        match $stream {
            Stream::Tcp($inner) => $action,
            #[cfg(unix)]
            Stream::Unix($inner) => $action,
        }
    };
}

impl Stream {
    /// Registers a non-blocking socket with this thread's runtime.
    pub(super) fn attach(socket: socket2::Socket, is_tcp: bool) -> io::Result<Self> {
        match is_tcp {
            #[cfg(unix)]
            false => tokio::net::UnixStream::from_std(socket.into()).map(Self::Unix),
            _ => TcpStream::from_std(socket.into()).map(Self::Tcp),
        }
    }

    pub(super) fn detach(self) -> io::Result<socket2::Socket> {
        either!(self, stream => stream.into_std().map(Into::into))
    }

    pub fn socket(&self) -> SockRef<'_> {
        either!(self, stream => stream.into())
    }
}

pub struct Socket {
    stream: Stream,
    local: Rc<Local>,
    stall: Option<Pin<Box<Sleep>>>,
}

impl Socket {
    pub fn new(stream: Stream, local: Rc<Local>) -> Self {
        Self { stream, local, stall: None }
    }

    fn watch_stall(
        &mut self,
        cx: &mut Context,
        outcome: Poll<io::Result<usize>>,
        data: &[u8],
    ) -> Poll<io::Result<usize>> {
        if outcome.is_ready() {
            self.stall = None;
            return outcome;
        }
        let Some(timeout) = self.local.server.config.limits.stall_timeout.duration() else { return Poll::Pending };
        ready!(self.stall.get_or_insert_with(|| Box::pin(sleep(timeout))).as_mut().poll(cx));
        self.stall = None;
        // The kernel reports room only when a third of its buffer is free. A slow reader has
        // made less than that, and is not stalled.
        Poll::Ready(self.stream.socket().send(data).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => io::ErrorKind::TimedOut.into(),
            _ => error,
        }))
    }
}

impl Transport for Socket {
    fn reset_on_close(&self) {
        _ = self.stream.socket().set_linger(Some(std::time::Duration::ZERO));
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        either!(&mut self.stream, stream => Pin::new(stream).poll_read(cx, buffer))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        let outcome = either!(&mut self.stream, stream => Pin::new(stream).poll_write(cx, data));
        self.watch_stall(cx, outcome, data)
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        if let [only] = parts {
            return self.poll_write(cx, only);
        }
        if parts.iter().map(|part| part.len()).sum::<usize>() <= MAX_JOINED {
            return JOINED.with_borrow_mut(|joined| {
                joined.clear();
                parts.iter().for_each(|part| joined.extend_from_slice(part));
                self.poll_write(cx, joined)
            });
        }
        let outcome = either!(&mut self.stream, stream => Pin::new(stream).poll_write_vectored(cx, parts));
        let first = parts.iter().find(|part| !part.is_empty()).map_or(&[][..], |part| part);
        self.watch_stall(cx, outcome, first)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        either!(&mut self.stream, stream => Pin::new(stream).poll_shutdown(cx))
    }
}
