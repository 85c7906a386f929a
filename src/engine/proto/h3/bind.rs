//! Binding one port for both TCP and UDP.

use crate::engine::net::listener::{Endpoint, Listener};
use socket2::{Domain, Socket, Type};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

const ATTEMPTS: u32 = 20;
const PAUSE: Duration = Duration::from_millis(10);
/// A burst from many clients waits here. The system may grant less.
const RECEIVE_BUFFER: usize = 2 * 1024 * 1024;

/// A busy UDP port is tried again: port 0 gives another each time, and a server that has just
/// closed frees its own as its threads end.
pub fn bind(endpoint: &Endpoint, backlog: i32) -> io::Result<Listener> {
    let Endpoint::Tcp { reuse_port, ipv6_only, .. } = *endpoint else {
        return Err(io::Error::new(ErrorKind::Unsupported, "HTTP/3 needs a port and cannot use the Unix socket"));
    };
    let mut attempts = 1..ATTEMPTS;
    loop {
        let mut listener = Listener::bind(endpoint, backlog)?;
        match bind_udp(listener.address().ok_or(ErrorKind::AddrNotAvailable)?, reuse_port, ipv6_only) {
            Ok(socket) => {
                listener.datagrams = Some(socket);
                return Ok(listener);
            }
            Err(error) if error.kind() != ErrorKind::AddrInUse => return Err(error),
            Err(_) if attempts.next().is_some() => std::thread::sleep(PAUSE),
            Err(_) => return Err(io::Error::new(ErrorKind::AddrInUse, "UDP address already in use")),
        }
    }
}

fn bind_udp(address: SocketAddr, reuse_port: bool, ipv6_only: bool) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(ipv6_only)?;
    }
    if reuse_port {
        // Elsewhere the listener has refused it.
        #[cfg(unix)]
        socket.set_reuse_port(true)?;
    }
    _ = socket.set_recv_buffer_size(RECEIVE_BUFFER);
    socket.bind(&address.into())?;
    Ok(socket.into())
}
