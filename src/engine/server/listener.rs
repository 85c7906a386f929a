//! Binding a port or a Unix socket, and dealing its connections out in turn.

use crate::engine::channel::record::push_address;
use crate::engine::net::socket::Stream;
use crate::engine::proto::connection;
use crate::engine::proto::refusal::Refusal;
use crate::engine::server::io_thread::Local;
use socket2::{Domain, SockAddr, Socket, Type};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::oneshot;

/// The wait after a failed accept. Out of descriptors, trying again at once would only spin.
const BACK_OFF: Duration = Duration::from_millis(50);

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
            Endpoint::Unix(_) if cfg!(not(unix)) => return Err(io::ErrorKind::Unsupported.into()),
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

/// A listener that is registered with this thread's runtime.
enum Acceptor {
    Tcp(tokio::net::TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener),
}

impl Acceptor {
    fn new(socket: Socket) -> io::Result<Self> {
        #[cfg(unix)]
        if socket.local_addr()?.is_unix() {
            return tokio::net::UnixListener::from_std(socket.into()).map(Self::Unix);
        }
        tokio::net::TcpListener::from_std(socket.into()).map(Self::Tcp)
    }

    async fn accept(&self) -> io::Result<(Stream, Option<SocketAddr>)> {
        match self {
            Self::Tcp(listener) => {
                let (stream, peer) = listener.accept().await?;
                // Linux hands the listener's setting down.
                if cfg!(not(target_os = "linux")) {
                    _ = stream.set_nodelay(true);
                }
                Ok((Stream::Tcp(stream), Some(peer)))
            }
            #[cfg(unix)]
            Self::Unix(listener) => Ok((Stream::Unix(listener.accept().await?.0), None)),
        }
    }

    fn socket(&self) -> socket2::SockRef<'_> {
        match self {
            Self::Tcp(listener) => listener.into(),
            #[cfg(unix)]
            Self::Unix(listener) => listener.into(),
        }
    }
}

pub async fn accept_until(listener: Listener, local: Rc<Local>, mut stop: oneshot::Receiver<()>) {
    let Listener { socket, file: _file, datagrams } = listener;
    let _quic = datagrams.map(|socket| crate::engine::proto::h3::Port::open(socket, local.clone()));
    let Ok(acceptor) = Acceptor::new(socket) else { return };
    let mut dealer = Dealer { local, turn: 0 };
    loop {
        let accepted = tokio::select! {
            biased;
            _ = &mut stop => break,
            accepted = acceptor.accept() => accepted,
        };
        match accepted {
            Ok((stream, peer)) => dealer.deal(stream, peer),
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(_) => tokio::time::sleep(BACK_OFF).await,
        }
    }
    // Clients in the backlog believe that they are connected; closing would reset them.
    let stop_at = std::time::Instant::now() + BACK_OFF;
    while std::time::Instant::now() < stop_at
        && let Ok((socket, peer)) = acceptor.socket().accept()
    {
        if let Ok(stream) =
            socket.set_nonblocking(true).and_then(|()| Stream::attach(socket, peer.as_socket().is_some()))
        {
            dealer.deal(stream, peer.as_socket());
        }
    }
}

struct Dealer {
    local: Rc<Local>,
    turn: usize,
}

impl Dealer {
    fn deal(&mut self, stream: Stream, peer: Option<SocketAddr>) {
        let server = &self.local.server;
        let Some(lane) = server.lane(self.turn) else { return };
        let Some(admission) = server.admit() else {
            let mut facts = Vec::new();
            let own = stream.socket().local_addr().ok().and_then(|address| address.as_socket());
            if let (Some(peer), Some(own)) = (peer, own) {
                push_address(&mut facts, "peer", peer);
                push_address(&mut facts, "local", own);
            }
            return Refusal::TooManyConnections.report(&self.local, &lane, facts, "");
        };
        let thread = self.turn % server.io_threads.len();
        self.turn = self.turn.wrapping_add(1);
        if thread == self.local.index {
            connection::serve(&self.local, stream, peer, lane, admission);
        } else if let Ok(socket) = stream.detach() {
            server.io_threads[thread].mailbox.run(move |local| {
                if let Ok(stream) = Stream::attach(socket, peer.is_some()) {
                    connection::serve(local, stream, peer, lane, admission);
                }
            });
        }
    }
}
