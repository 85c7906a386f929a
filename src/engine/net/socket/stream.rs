//! A TCP or Unix stream, without dynamic dispatch.

use socket2::SockRef;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use tokio::net::TcpStream;

pub enum Stream {
    Tcp(TcpStream),
    #[cfg(unix)]
    Unix(tokio::net::UnixStream),
}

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
    pub fn attach(socket: socket2::Socket, is_tcp: bool) -> io::Result<Self> {
        match is_tcp {
            #[cfg(unix)]
            false => tokio::net::UnixStream::from_std(socket.into()).map(Self::Unix),
            _ => TcpStream::from_std(socket.into()).map(Self::Tcp),
        }
    }

    pub fn detach(self) -> io::Result<socket2::Socket> {
        either!(self, stream => stream.into_std().map(Into::into))
    }

    pub fn socket(&self) -> SockRef<'_> {
        either!(self, stream => stream.into())
    }

    pub(super) fn poll_read(&mut self, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        either!(self, stream => Pin::new(stream).poll_read(cx, buffer))
    }

    /// Tells the runtime that a read which it did not make has emptied the socket.
    pub(super) fn note_drained(&self) {
        _ = either!(self, stream => stream.try_io::<()>(Interest::READABLE, || Err(io::ErrorKind::WouldBlock.into())));
    }

    pub(super) fn poll_write(&mut self, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        match parts {
            [only] => either!(self, stream => Pin::new(stream).poll_write(cx, only)),
            _ => either!(self, stream => Pin::new(stream).poll_write_vectored(cx, parts)),
        }
    }

    pub(super) fn poll_shutdown(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        either!(self, stream => Pin::new(stream).poll_shutdown(cx))
    }

    /// Writes whether or not the runtime believes that there is room. If the bytes are the last,
    /// the end of the stream will share their packet.
    #[cfg(target_os = "linux")]
    pub(super) fn send(&self, data: &[u8], are_last: bool) -> io::Result<usize> {
        use rustix::net::{SendFlags, send};
        let flags = if are_last { SendFlags::NOSIGNAL | SendFlags::MORE } else { SendFlags::NOSIGNAL };
        Ok(either!(self, stream => send(stream, data, flags))?)
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn send(&self, data: &[u8], _are_last: bool) -> io::Result<usize> {
        self.socket().send(data)
    }
}
