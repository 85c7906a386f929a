//! An accepted socket's way to its protocol: a PROXY header, and then the TLS handshake or a look at its first bytes.

use super::{Connection, ConnectionPermit, LoopState, h1, h2, proxy_protocol, server_name};
use crate::engine::channel::protocol::Refusal;
use crate::engine::channel::record::{push_address, push_field};
use crate::engine::net::listener::Accepted;
use crate::engine::net::tls::{self, Tls};
use crate::engine::net::{BufferedSocket, Replayed, SocketTransport, Transport};
use crate::engine::runtime::{LazyTimer, sleep};
use bytes::Bytes;
use std::future::{pending, poll_fn};
use std::io;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;
use tokio::io::AsyncReadExt;

/// How an HTTP/2 client begins. No HTTP/1 request does.
const PREFACE_START: &[u8] = b"PRI * HTTP/2";
/// How long a closing server waits for a handshake under way.
const CLOSING_GRACE: Duration = Duration::from_secs(1);

/// Serves an accepted socket until it closes.
pub fn serve(loop_state: &Rc<LoopState>, (stream, peer): Accepted, permit: ConnectionPermit) {
    let config = &loop_state.server.config;
    let own_address = config.connection_events.then(|| stream.local_address()).flatten();
    let socket = match BufferedSocket::new(stream, loop_state.io_batch.clone()) {
        Ok(socket) => socket,
        Err(error) => return loop_state.server.queues.log("A new connection could not be polled", error),
    };
    let (weak_socket, transport) = (Rc::downgrade(&socket), SocketTransport::new(socket));
    let connection = if config.transports.proxies.as_ref().is_some_and(|proxies| proxies.contains(peer)) {
        Connection::spawn(loop_state, peer, permit, move |connection| serve_proxied(transport, connection))
    } else if config.transports.is_plain() {
        Connection::spawn(loop_state, peer, permit, move |connection| serve_plain(transport, connection))
    } else {
        Connection::spawn(loop_state, peer, permit, move |connection| negotiate(transport, connection))
    };
    let Some(connection) = connection else { return };
    _ = connection.socket.set(weak_socket);
    own_address
        .into_iter()
        .for_each(|address| push_address(&mut connection.origin.facts.borrow_mut(), "local", address));
}

fn serve_plain(socket: SocketTransport, connection: Rc<Connection>) -> impl Future<Output = ()> {
    let is_held = connection.announce_or_hold();
    h1::serve(socket, connection, is_held)
}

async fn serve_proxied(mut socket: SocketTransport, connection: Rc<Connection>) {
    if !Box::pin(proxy_protocol::read_header(&mut socket, &connection)).await {
        return;
    }
    if connection.server().config.transports.is_plain() {
        Box::pin(serve_plain(socket, connection)).await;
    } else {
        negotiate(socket, connection).await;
    }
}

/// Each stage is boxed, so that the task holds only the one that it is in.
async fn negotiate(socket: SocketTransport, connection: Rc<Connection>) {
    let opened = match &connection.server().config.transports.tls {
        Some(tls) => Box::pin(shake_hands(tls, socket, &connection)).await,
        None => Box::pin(sniff(socket, &connection)).await,
    };
    match opened {
        Some(Opened { transport, is_http2: true }) => Box::pin(h2::serve(transport, connection)).await,
        Some(Opened { transport, is_http2: false }) => Box::pin(h1::serve(transport, connection, false)).await,
        None => {}
    }
}

struct Opened {
    transport: Box<dyn Transport>,
    is_http2: bool,
}

async fn shake_hands(tls: &Tls, socket: SocketTransport, connection: &Connection) -> Option<Opened> {
    let context = tls.context();
    let handshake = server_name::accept(tls, context.clone(), socket, connection);
    let (refusal, reason) = match in_time(&context, connection, handshake).await {
        Some(Ok(established)) => {
            let tls::Established { stream, is_http2, facts, exporter } = established?;
            connection.secure(facts?);
            announce_with_exporter(connection, exporter);
            return Some(Opened { transport: Box::new(stream), is_http2 });
        }
        Some(Err(error)) if error.kind() == io::ErrorKind::InvalidData => (Refusal::HandshakeFailed, error.to_string()),
        Some(Err(_)) => (Refusal::HandshakeAbandoned, String::new()),
        None => (Refusal::HandshakeTimeout, String::new()),
    };
    connection.server().report_refusal(refusal, connection.origin.facts.take(), &reason);
    None
}

/// It crosses once, and not with each request as the other facts do.
fn announce_with_exporter(connection: &Connection, exporter: Option<Vec<u8>>) {
    let lasting = connection.origin.facts.borrow().clone();
    exporter.inspect(|sealed| push_field(&mut connection.origin.facts.borrow_mut(), "exporter", sealed));
    connection.announce();
    connection.origin.facts.replace(lasting);
}

/// `None` if the handshake takes too long. Call it from the connection's task.
pub(super) async fn in_time<T>(
    context: &tls::Context,
    connection: &Connection,
    handshake: impl Future<Output = T>,
) -> Option<T> {
    let timeout = async {
        match context.handshake_timeout {
            Some(timeout) => sleep(timeout).await,
            None => pending().await,
        }
    };
    let closing = async {
        // A server that begins to close wakes every connection's task.
        poll_fn(|_| if connection.server().is_closing() { Poll::Ready(()) } else { Poll::Pending }).await;
        sleep(CLOSING_GRACE).await;
    };
    tokio::select! {
        biased;
        outcome = handshake => Some(outcome),
        () = timeout => None,
        () = closing => None,
    }
}

/// Reads just enough to tell the two protocols apart.
async fn sniff(mut socket: SocketTransport, connection: &Connection) -> Option<Opened> {
    connection.announce();
    let (mut start, mut length) = ([0; PREFACE_START.len()], 0);
    let mut timer = LazyTimer::default();
    while length < start.len() && PREFACE_START.starts_with(&start[..length]) {
        length += tokio::select! {
            biased;
            read = socket.read(&mut start[length..]) => read.ok().filter(|read| *read > 0)?,
            _ = poll_fn(|cx| connection.poll_expired(&mut timer, cx)) => return None,
        };
    }
    let transport = Box::new(Replayed { start: Bytes::copy_from_slice(&start[..length]), socket });
    Some(Opened { transport, is_http2: start == PREFACE_START })
}
