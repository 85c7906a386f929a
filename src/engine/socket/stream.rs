//! A TCP or Unix stream, without dynamic dispatch.

use socket2::SockRef;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

#[cfg(target_os = "linux")]
const LAST_FLAGS: i32 = libc::MSG_MORE;
#[cfg(not(target_os = "linux"))]
const LAST_FLAGS: i32 = 0;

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
    /// Linux sends the end of the stream in the same packet. Node ignores SIGPIPE.
    pub(super) fn send(&self, data: &[u8], are_last: bool) -> io::Result<usize> {
        self.socket().send_with_flags(data, if are_last { LAST_FLAGS } else { 0 })
    }
}
