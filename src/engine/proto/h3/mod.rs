//! HTTP/3: the UDP port, and the settings of its connections. quinn runs on tokio's thread.

mod bind;
mod frames;
mod quic;
mod session;
mod stream;
mod upload;

pub use bind::bind;
pub use session::serve;

use crate::engine::net::tls;
use crate::engine::proto::ServerState;
use crate::engine::proto::multiplexed::{CONNECTION_WINDOW, MAX_STREAMS, STREAM_WINDOW};
use crate::engine::runtime::{enter_tokio, yield_now};
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, EndpointConfig, ServerConfig, TokioRuntime, TransportConfig, VarInt};
use std::cell::RefCell;
use std::io;
use std::net::UdpSocket;
use std::sync::Arc;
use std::time::Duration;

/// A client that answers no ping for this long has gone. Idle ones are timed as over TCP.
const SILENCE_MILLIS: u32 = 30_000;
const PING_INTERVAL: Duration = Duration::from_secs(10);
/// What one connection may have sent and not had acknowledged.
const SEND_WINDOW: u64 = 2 * 1024 * 1024;
/// Past this many handshakes at a time, a client must first prove its address, which a sender
/// of UDP can forge.
const MAX_UNPROVEN: usize = 256;

/// QUIC's settings for the same certificates and clients. No request is accepted as early data.
fn configure(tls: &rustls::ServerConfig) -> Result<Arc<ServerConfig>, String> {
    let mut tls = tls.clone();
    tls.alpn_protocols = vec![b"h3".into()];
    let crypto = QuicServerConfig::try_from(tls).map_err(|error| error.to_string())?;
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(MAX_STREAMS.into())
        .max_concurrent_uni_streams(16u32.into())
        .stream_receive_window(STREAM_WINDOW.into())
        .receive_window(CONNECTION_WINDOW.into())
        .send_window(SEND_WINDOW)
        .max_idle_timeout(Some(VarInt::from_u32(SILENCE_MILLIS).into()))
        .keep_alive_interval(Some(PING_INTERVAL))
        .datagram_receive_buffer_size(None);
    let mut config = ServerConfig::with_crypto(Arc::new(crypto));
    config.transport_config(Arc::new(transport)).max_incoming(4 * MAX_UNPROVEN);
    config.incoming_buffer_size(64 * 1024).incoming_buffer_size_total(16 * 1024 * 1024);
    Ok(Arc::new(config))
}

/// The UDP port. Once it is dropped it takes no new client, and the socket closes after the last connection.
pub struct Port {
    endpoint: Endpoint,
    server: Arc<ServerState>,
    /// The settings for the latest certificates.
    latest: RefCell<(Arc<tls::Context>, Arc<ServerConfig>)>,
    /// Each handshake under way holds a clone.
    handshakes: Arc<()>,
}

/// A client that asks for a connection. Dropping it refuses that.
pub struct Client {
    incoming: quinn::Incoming,
    context: Arc<tls::Context>,
    config: Arc<ServerConfig>,
    handshake: Arc<()>,
}

impl Port {
    pub fn open(socket: UdpSocket, server: &Arc<ServerState>) -> io::Result<Self> {
        let context = server.config.transports.tls.as_ref().ok_or(io::ErrorKind::InvalidInput)?.context();
        let config = configure(&context.config).map_err(io::Error::other)?;
        let first = Some(ServerConfig::clone(&config));
        let endpoint = enter_tokio(|| Endpoint::new(EndpointConfig::default(), first, socket, Arc::new(TokioRuntime)))?;
        Ok(Self { endpoint, server: server.clone(), latest: RefCell::new((context, config)), handshakes: Arc::new(()) })
    }

    /// `None` if the socket has failed.
    pub async fn accept(&self) -> Option<Client> {
        loop {
            let incoming = self.endpoint.accept().await?;
            if Arc::strong_count(&self.handshakes) > MAX_UNPROVEN && !incoming.remote_address_validated() {
                _ = incoming.retry();
            } else if let Some((context, config)) = self.current_settings() {
                return Some(Client { incoming, context, config, handshake: self.handshakes.clone() });
            }
            yield_now().await;
        }
    }

    fn current_settings(&self) -> Option<(Arc<tls::Context>, Arc<ServerConfig>)> {
        let (context, latest) = (self.server.config.transports.tls.as_ref()?.context(), &mut *self.latest.borrow_mut());
        if !Arc::ptr_eq(&context, &latest.0) {
            let log = |error: &String| self.server.queues.log("HTTP/3 cannot use the new TLS settings", error);
            *latest = (context.clone(), configure(&context.config).inspect_err(log).ok()?);
        }
        Some(latest.clone())
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.endpoint.set_server_config(None);
    }
}
