//! TLS: the context that a server's next handshake uses, and the handshake itself.
//!
//! A connection keeps the context that it began with, so renewing one drops nothing.

mod clients;
mod context;
mod names;
mod session;
mod stream;
mod tickets;

pub use context::{ClientPolicy, Context, Identity, Material};
pub use session::Session;
pub use tickets::TicketKey;

use crate::engine::net::socket::Socket;
use crate::engine::proto::connection::Connection;
use crate::engine::proto::refusal::Refusal;
use crate::engine::proto::transports::Opened;
use parking_lot::RwLock;
use rustls::HandshakeKind;
use std::future::{pending, poll_fn};
use std::io;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use stream::Secured;
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;

/// How long a closing server waits for a handshake under way.
const CLOSING_GRACE: Duration = Duration::from_secs(1);

pub struct Tls {
    context: RwLock<Arc<Context>>,
    offer: Offer,
}

/// The protocols beside HTTP/1 that handshakes agree to.
#[derive(Clone, Copy)]
pub struct Offer {
    pub http2: bool,
    pub http3: bool,
}

impl Tls {
    /// The error says what is wrong with the material.
    pub fn new(material: Material, offer: Offer) -> Result<Self, String> {
        Ok(Self { context: RwLock::new(Arc::new(Context::new(material, offer)?)), offer })
    }

    /// Sessions from before cannot be resumed, since they were admitted under the old rules.
    pub fn renew(&self, material: Material) -> Result<(), String> {
        let context = Arc::new(Context::new(material, self.offer)?);
        *self.context.write() = context;
        Ok(())
    }

    pub fn context(&self) -> Arc<Context> {
        self.context.read().clone()
    }

    pub async fn accept(&self, socket: Socket, connection: &Connection) -> Option<Opened> {
        let context = self.context();
        let handshake = TlsAcceptor::from(context.config.clone()).accept(socket);
        let stream = match context.in_time(connection, handshake).await {
            Some(Ok(stream)) => stream,
            failure => {
                report_failure(connection, failure.and_then(Result::err));
                return None;
            }
        };
        let (_, state) = stream.get_ref();
        let session = Session {
            version: state.protocol_version()?,
            cipher: state.negotiated_cipher_suite().map(|suite| suite.suite()),
            protocol: state.alpn_protocol(),
            server_name: state.server_name(),
            resumed: state.handshake_kind() == Some(HandshakeKind::Resumed),
            chain: state.peer_certificates().unwrap_or_default(),
        };
        let is_http2 = session.protocol == Some(b"h2");
        session.admit(&context, connection).then(|| Opened { transport: Box::new(Secured::new(stream)), is_http2 })
    }
}

/// Without an error, the handshake took too long.
fn report_failure(connection: &Connection, error: Option<io::Error>) {
    let (refusal, reason) = match error {
        None => (Refusal::HandshakeTimeout, String::new()),
        Some(error) if error.kind() == io::ErrorKind::InvalidData => (Refusal::HandshakeFailed, error.to_string()),
        Some(_) => (Refusal::HandshakeAbandoned, String::new()),
    };
    if let Some(lane) = connection.local.server.lane(0) {
        refusal.report(&connection.local, &lane, connection.facts().clone(), &reason);
    }
}

impl Context {
    /// `None` if the handshake takes too long. Call it from the connection's task.
    pub async fn in_time<T>(&self, connection: &Connection, handshake: impl Future<Output = T>) -> Option<T> {
        let timeout = async {
            match self.handshake_timeout {
                Some(timeout) => sleep(timeout).await,
                None => pending().await,
            }
        };
        let closing = async {
            // A server that begins to close wakes every connection's task.
            poll_fn(|_| if connection.local.server.is_closing() { Poll::Ready(()) } else { Poll::Pending }).await;
            sleep(CLOSING_GRACE).await;
        };
        tokio::select! {
            biased;
            outcome = handshake => Some(outcome),
            () = timeout => None,
            () = closing => None,
        }
    }
}
