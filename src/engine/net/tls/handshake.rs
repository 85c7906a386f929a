//! The handshake. Its reads and writes are made in the loop, and its signatures are not made on a
//! JavaScript thread.

use super::exporter::Secrets;
use super::hello::{Hello, refuse};
use super::names::Names;
use super::stream::TlsStream;
use super::{Context, Facts, Identity, Session};
use crate::engine::net::SocketTransport;
use crate::engine::runtime::offload;
use rustls::{HandshakeKind, ServerConfig, ServerConnection};
use std::io::{self, ErrorKind};
use std::sync::Arc;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// Below what rustls holds of decrypted input, so a request behind the last message always fits.
const READ_SIZE: usize = 4096;

/// What one handshake has beyond its context.
pub struct Terms {
    /// Unless it is empty, these are served whatever the name.
    pub identities: Vec<Identity>,
    pub keeps_exporter: bool,
}

pub struct Established {
    pub stream: TlsStream,
    pub is_http2: bool,
    /// `None` if the client may not stay.
    pub facts: Option<Facts>,
    /// For `export_keying_material`.
    pub exporter: Option<Vec<u8>>,
}

/// The error is `InvalidData` if the handshake itself has failed, and not its socket.
pub async fn accept(
    mut socket: SocketTransport,
    hello: Box<Hello>,
    context: Arc<Context>,
    Terms { identities, keeps_exporter }: Terms,
) -> io::Result<Established> {
    let secrets = keeps_exporter.then(Arc::<Secrets>::default);
    let (config, key_log) = (context.config.clone(), secrets.clone());
    let first_step = move || {
        let (accepted, rest) = hello.into_parts();
        let config = adapted(config, identities, key_log).map_err(invalid)?;
        let begun = accepted.and_then(|accepted| accepted.into_connection(config)).map(Box::new);
        io::Result::Ok(begun.map(|mut session| (advance(&mut session, &rest), session)))
    };
    let (mut outcome, mut session) = match offload::handshake(first_step).await.ok_or(ErrorKind::Other)?? {
        Ok(begun) => begun,
        Err(failure) => return Err(refuse(&mut socket, failure).await),
    };
    loop {
        // After a failure too, since an alert tells the client why.
        let mut output = Vec::new();
        while session.wants_write() {
            session.write_tls(&mut output)?;
        }
        secrets.as_ref().inspect(|secrets| secrets.note_output(&output));
        outcome.and(socket.write_all(&output).await)?;
        drop(output);
        if !session.is_handshaking() {
            break;
        }
        let input = read_more(&mut socket).await?;
        (outcome, session) =
            offload::handshake(move || (advance(&mut session, &input), session)).await.ok_or(ErrorKind::Other)?;
    }
    let settled = Session {
        version: session.protocol_version().ok_or(ErrorKind::InvalidData)?,
        cipher: session.negotiated_cipher_suite().map(|suite| suite.suite()),
        protocol: session.alpn_protocol(),
        server_name: session.server_name(),
        resumed: session.handshake_kind() == Some(HandshakeKind::Resumed),
        chain: session.peer_certificates().unwrap_or_default(),
    };
    let exporter = secrets.and_then(|secrets| secrets.seal(settled.cipher?));
    let (is_http2, facts) = (settled.protocol == Some(b"h2"), settled.admit(&context));
    Ok(Established { stream: TlsStream::new(socket, session), is_http2, facts, exporter })
}

fn adapted(
    mut config: Arc<ServerConfig>,
    identities: Vec<Identity>,
    key_log: Option<Arc<Secrets>>,
) -> Result<Arc<ServerConfig>, String> {
    if !identities.is_empty() {
        let names = Names::new(identities, config.crypto_provider())?;
        Arc::make_mut(&mut config).cert_resolver = Arc::new(names);
    }
    if let Some(key_log) = key_log {
        Arc::make_mut(&mut config).key_log = key_log;
    }
    Ok(config)
}

pub(super) async fn read_more(socket: &mut SocketTransport) -> io::Result<Vec<u8>> {
    let mut input = Vec::with_capacity(READ_SIZE);
    match socket.read_buf(&mut input).await? {
        0 => Err(ErrorKind::UnexpectedEof.into()),
        _ => Ok(input),
    }
}

pub(super) fn invalid(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, error)
}

/// First come the records that arrived with the hello.
fn advance(session: &mut ServerConnection, mut input: &[u8]) -> io::Result<()> {
    loop {
        session.process_new_packets().map_err(invalid)?;
        if input.is_empty() || session.read_tls(&mut input)? == 0 {
            return Ok(());
        }
    }
}
