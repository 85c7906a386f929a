//! Binding a port or a Unix socket, and accepting from it in a loop.

use super::Stream;
use crate::engine::runtime::{Readiness, Registration, Source};
use mio::Interest;
use socket2::{Domain, SockAddr, Socket, Type};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::rc::Rc;
use std::task::{Context, Poll};

pub enum Endpoint {
    /// Without a host: every IPv6 and IPv4 address, or IPv4 alone where there is no IPv6.
    Tcp {
        host: Option<IpAddr>,
        port: u16,
        reuse_port: bool,
        ipv6_only: bool,
    },
    Unix(PathBuf),
}

pub struct Listener {
    socket: Socket,
    file: Option<SocketFile>,
    /// The same port over UDP, for HTTP/3.
    pub datagrams: Option<std::net::UdpSocket>,
}

/// Removes a Unix socket's file with its listener.
struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}

impl Listener {
    pub fn bind(endpoint: &Endpoint, backlog: i32) -> io::Result<Self> {
        let listener = match *endpoint {
            Endpoint::Tcp { host, port, reuse_port, ipv6_only } => {
                let bind = |host| bind_tcp(SocketAddr::new(host, port), reuse_port, ipv6_only);
                let socket = match bind(host.unwrap_or(Ipv6Addr::UNSPECIFIED.into())) {
                    Err(error) if host.is_none() && error.kind() != io::ErrorKind::AddrInUse => {
                        bind(Ipv4Addr::UNSPECIFIED.into())
                    }
                    result => result,
                }?;
                Self { socket, file: None, datagrams: None }
            }
            Endpoint::Unix(_) if cfg!(not(unix)) => {
                return Err(io::Error::new(
                    io::ErrorKind::Unsupported,
                    "this system needs a port in place of the path",
                ));
            }
            Endpoint::Unix(ref path) => {
                let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
                socket.bind(&SockAddr::unix(path)?)?;
                Self { socket, file: Some(SocketFile(path.clone())), datagrams: None }
            }
        };
        listener.socket.listen(backlog)?;
        listener.socket.set_nonblocking(true)?;
        Ok(listener)
    }

    /// The same socket under another descriptor. The port is free once both have closed.
    pub fn twin(&self) -> io::Result<Socket> {
        self.socket.try_clone()
    }

    pub fn into_tcp(self) -> std::net::TcpListener {
        self.socket.into()
    }

    /// `None` for a Unix socket.
    pub fn address(&self) -> Option<SocketAddr> {
        self.socket.local_addr().ok()?.as_socket()
    }
}

fn bind_tcp(address: SocketAddr, reuse_port: bool, ipv6_only: bool) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(ipv6_only)?;
    }
    // On Windows SO_REUSEADDR would let a second server take a busy port.
    #[cfg(unix)]
    {
        socket.set_reuse_address(true)?;
        if reuse_port {
            socket.set_reuse_port(true)?;
        }
    }
    if reuse_port && cfg!(not(unix)) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    socket.set_tcp_nodelay(true)?;
    socket.bind(&address.into())?;
    Ok(socket)
}

/// A stream, and its peer unless that is on a Unix socket.
pub type Accepted = (Stream, Option<SocketAddr>);

/// A listener in the current loop. Dropping it frees the port.
pub struct Acceptor {
    socket: Listening,
    readable: Rc<Readiness>,
    registration: Registration,
    _file: Option<SocketFile>,
}

enum Listening {
    Tcp(mio::net::TcpListener),
    #[cfg(unix)]
    Unix(mio::net::UnixListener),
}

impl Listening {
    fn as_source(&mut self) -> &mut dyn mio::event::Source {
        match self {
            Self::Tcp(listener) => listener,
            #[cfg(unix)]
            Self::Unix(listener) => listener,
        }
    }
}

impl Source for Readiness {
    fn on_event(self: Rc<Self>, _: &mio::event::Event) {
        self.set();
    }
}

impl Acceptor {
    pub fn new(Listener { socket, file, .. }: Listener) -> io::Result<Self> {
        let mut socket = match socket.local_addr()?.as_socket() {
            #[cfg(unix)]
            None => Listening::Unix(mio::net::UnixListener::from_std(socket.into())),
            _ => Listening::Tcp(mio::net::TcpListener::from_std(socket.into())),
        };
        let readable = Rc::new(Readiness::new(true));
        let registration = Registration::new(Rc::<Readiness>::downgrade(&readable));
        registration.watch(socket.as_source(), Interest::READABLE)?;
        Ok(Self { socket, readable, registration, _file: file })
    }

    pub fn poll_accept(&self, cx: &Context) -> Poll<io::Result<Accepted>> {
        self.readable.poll_io(cx, || self.accept())
    }

    /// Takes a client from the backlog, whether or not the poller has reported one.
    pub fn accept(&self) -> io::Result<Accepted> {
        match &self.socket {
            Listening::Tcp(listener) => {
                let (stream, peer) = listener.accept().map_err(name_lost_client)?;
                // Linux hands the listener's setting down.
                if cfg!(not(target_os = "linux")) {
                    _ = stream.set_nodelay(true);
                }
                Ok((Stream::Tcp(stream), Some(peer)))
            }
            #[cfg(unix)]
            Listening::Unix(listener) => Ok((Stream::Unix(listener.accept()?.0), None)),
        }
    }
}

/// A client that was reset while it waited is `ConnectionAborted` on every system, so that the
/// listener is not blamed and paused. Windows reports the reset itself. macOS hands over a socket
/// without an address, which mio refuses.
fn name_lost_client(error: io::Error) -> io::Error {
    match (error.kind(), error.raw_os_error()) {
        (io::ErrorKind::ConnectionReset, _) | (io::ErrorKind::InvalidInput, None) => {
            io::ErrorKind::ConnectionAborted.into()
        }
        _ => error,
    }
}

impl Drop for Acceptor {
    /// Another process may have the same socket, which would keep it in the poller.
    fn drop(&mut self) {
        _ = self.registration.unwatch(self.socket.as_source());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use io::ErrorKind::{ConnectionAborted, ConnectionReset, InvalidInput};

    #[test]
    fn a_lost_client_is_told_from_a_listener_that_fails() {
        for kind in [ConnectionReset, InvalidInput] {
            assert_eq!(name_lost_client(kind.into()).kind(), ConnectionAborted);
        }
        let not_listening = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap().accept().unwrap_err();
        assert_eq!(name_lost_client(not_listening).kind(), InvalidInput);
    }
}
