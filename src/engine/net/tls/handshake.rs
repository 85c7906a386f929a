//! The handshake. Its reads and writes are made in the loop, and its signatures are not made on a
//! JavaScript thread.

use super::stream::{TlsStream, poll_send};
use super::{Context, Facts, Session};
use crate::engine::net::SocketTransport;
use crate::engine::runtime::offload;
use rustls::{HandshakeKind, ServerConnection};
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use tokio::io::AsyncReadExt;

/// Below what rustls holds of decrypted input, so a request behind the last message always fits.
const READ_SIZE: usize = 4096;

pub struct Established {
    pub stream: TlsStream,
    pub is_http2: bool,
    /// `None` if the client may not stay.
    pub facts: Option<Facts>,
}

/// The error is `InvalidData` if the handshake itself has failed, and not its socket.
pub async fn accept(mut socket: SocketTransport, context: Arc<Context>) -> io::Result<Established> {
    let mut session = Box::new(ServerConnection::new(context.config.clone()).map_err(io::Error::other)?);
    while session.is_handshaking() {
        let mut input = Vec::with_capacity(READ_SIZE);
        if socket.read_buf(&mut input).await? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let outcome;
        (outcome, session) =
            offload::handshake(move || (advance(&mut session, &input), session)).await.ok_or(ErrorKind::Other)?;
        // After a failure too, since an alert tells the client why.
        let sent = poll_fn(|cx| poll_send(&mut session, &mut socket, cx)).await;
        outcome.and(sent)?;
    }
    let settled = Session {
        version: session.protocol_version().ok_or(ErrorKind::InvalidData)?,
        cipher: session.negotiated_cipher_suite().map(|suite| suite.suite()),
        protocol: session.alpn_protocol(),
        server_name: session.server_name(),
        resumed: session.handshake_kind() == Some(HandshakeKind::Resumed),
        chain: session.peer_certificates().unwrap_or_default(),
    };
    let (is_http2, facts) = (settled.protocol == Some(b"h2"), settled.admit(&context));
    Ok(Established { stream: TlsStream::new(socket, session), is_http2, facts })
}

fn advance(session: &mut ServerConnection, mut input: &[u8]) -> io::Result<()> {
    while !input.is_empty() && session.read_tls(&mut input)? > 0 {
        session.process_new_packets().map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
    }
    Ok(())
}
