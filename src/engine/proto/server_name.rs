//! A handshake's question to JavaScript, between the client's hello and the answer to it.

use super::Connection;
use crate::engine::channel::protocol::Kind;
use crate::engine::channel::record::push_field;
use crate::engine::net::SocketTransport;
use crate::engine::net::tls::{self, Answer, Context, Established, Hello, Terms, Tls};
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::task::Poll;

/// The whole handshake. `None` if JavaScript has taken the client off the engine's hands.
pub(super) async fn accept(
    tls: &Tls,
    context: Arc<Context>,
    mut socket: SocketTransport,
    connection: &Connection,
) -> io::Result<Option<Established>> {
    let hello = Hello::read(&mut socket).await?;
    if hello.has_odd_name() && connection.server().config.node_compat && cfg!(unix) {
        return release(tls, hello, connection).await.map(|()| None);
    }
    let identities = match hello.server_name().filter(|_| context.looks_up_names) {
        Some(name) => match ask(tls, &name, connection).await? {
            Answer::Serve(identities) => identities,
            Answer::Refuse => return Ok(None),
            Answer::Release => return release(tls, hello, connection).await.map(|()| None),
        },
        None => Vec::new(),
    };
    let terms = Terms { identities, keeps_exporter: connection.server().config.node_compat };
    tls::accept(socket, hello, context, terms).await.map(Some)
}

async fn ask(tls: &Tls, name: &str, connection: &Connection) -> io::Result<Answer> {
    let (mut lookup, mut facts) = (tls.lookups.begin(None), connection.origin.facts.borrow().clone());
    push_field(&mut facts, "name", name.as_bytes());
    if !connection.server().queues.send_notice(Kind::ServerName, lookup.number, facts.into()) {
        return Err(overloaded());
    }
    let departure = poll_fn(|cx| connection.socket().map_or(Poll::Ready(()), |socket| socket.poll_peer_closed(cx)));
    tokio::select! {
        biased;
        answer = &mut lookup.answer => answer.map_err(io::Error::other),
        () = departure => Err(ErrorKind::UnexpectedEof.into()),
    }
}

/// Offers JavaScript the socket, with all that has been read from it. Nothing has been written.
async fn release(tls: &Tls, hello: Box<Hello>, connection: &Connection) -> io::Result<()> {
    let (socket, read_ahead) = connection.socket().ok_or(ErrorKind::NotConnected)?.detach()?;
    let (mut lookup, input) = (tls.lookups.begin(Some(socket)), [hello.input, read_ahead].concat());
    if !connection.server().queues.send_notice(Kind::HandshakeReleased, lookup.number, input.into()) {
        return Err(overloaded());
    }
    // Until it is taken, the connection holds up its server's close.
    _ = (&mut lookup.answer).await;
    Ok(())
}

fn overloaded() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "too many handshakes wait for JavaScript")
}
