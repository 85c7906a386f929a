//! A non-blocking TCP or Unix stream, without dynamic dispatch.

use crate::engine::runtime::Registration;
use mio::Interest;
use socket2::{SockRef, Socket};
use std::io::{self, IoSlice, Read, Write};
use std::sync::OnceLock;
use tokio::io::ReadBuf;

type Receive = fn(&Socket, &mut ReadBuf) -> io::Result<usize>;

static RECEIVE: OnceLock<Receive> = OnceLock::new();

/// Supplies a read that needs no cleared buffer, which safe code cannot make.
pub fn set_receive(receive: Receive) {
    _ = RECEIVE.set(receive);
}

pub enum Stream {
    Tcp(mio::net::TcpStream),
    #[cfg(unix)]
    Unix(mio::net::UnixStream),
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
    pub fn socket(&self) -> SockRef<'_> {
        either!(self, stream => stream.into())
    }

    pub fn local_address(&self) -> Option<std::net::SocketAddr> {
        self.socket().local_addr().ok()?.as_socket()
    }

    /// From a connected socket that another listener has accepted.
    pub fn adopt(socket: Socket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        #[cfg(unix)]
        if socket.local_addr()?.is_unix() {
            return Ok(Self::Unix(mio::net::UnixStream::from_std(socket.into())));
        }
        socket.set_tcp_nodelay(true)?;
        Ok(Self::Tcp(mio::net::TcpStream::from_std(socket.into())))
    }

    pub fn peer_address(&self) -> Option<std::net::SocketAddr> {
        self.socket().peer_addr().ok()?.as_socket()
    }

    /// The same socket under another descriptor, of which the poller reports nothing.
    #[cfg(unix)]
    pub(super) fn detach(&self, registration: &Registration) -> io::Result<Socket> {
        let (own, twin) = (std::os::fd::AsRawFd::as_raw_fd(&*self.socket()), self.socket().try_clone()?);
        registration.unwatch(&mut mio::unix::SourceFd(&own)).map(|()| twin)
    }

    #[cfg(not(unix))]
    pub(super) fn detach(&self, _registration: &Registration) -> io::Result<Socket> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn watch(&mut self, registration: &Registration) -> io::Result<()> {
        either!(self, stream => registration.watch(stream, Interest::READABLE | Interest::WRITABLE))
    }

    pub(super) fn unwatch(&mut self, registration: &Registration) -> io::Result<()> {
        either!(self, stream => registration.unwatch(stream))
    }

    pub(super) fn read(&self, room: &mut [u8]) -> io::Result<usize> {
        either!(self, stream => (&*stream).read(room))
    }

    /// Fills more of `buffer`, and gives how much.
    pub(super) fn read_into(&self, buffer: &mut ReadBuf) -> io::Result<usize> {
        match RECEIVE.get() {
            Some(receive) => receive(&self.socket(), buffer),
            None => self.read(buffer.initialize_unfilled()).inspect(|size| buffer.advance(*size)),
        }
    }

    pub(super) fn write(&self, parts: &[IoSlice]) -> io::Result<usize> {
        match parts {
            [only] => self.send(only, false),
            _ => either!(self, stream => (&*stream).write_vectored(parts)),
        }
    }

    /// If the bytes are the last, the end of the stream will share their packet.
    #[cfg(target_os = "linux")]
    pub(super) fn send(&self, data: &[u8], are_last: bool) -> io::Result<usize> {
        use rustix::net::{SendFlags, send};
        let flags = if are_last { SendFlags::NOSIGNAL | SendFlags::MORE } else { SendFlags::NOSIGNAL };
        Ok(either!(self, stream => send(stream, data, flags))?)
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn send(&self, data: &[u8], _are_last: bool) -> io::Result<usize> {
        either!(self, stream => (&*stream).write(data))
    }
}
