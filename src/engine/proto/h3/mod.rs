//! HTTP/3: the UDP port, which deals its connections out as the listener does.

mod bind;
mod frames;
mod quic;
mod session;
mod stream;
mod upload;

pub use bind::bind;

use crate::engine::proto::multiplexed::{CONNECTION_WINDOW, MAX_STREAMS, STREAM_WINDOW};
use crate::engine::server::io_thread::Local;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, EndpointConfig, ServerConfig, TokioRuntime, TransportConfig, VarInt};
use std::io;
use std::net::UdpSocket;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::AbortHandle;

/// A client that answers no ping for this long has gone. Idle ones are timed as over TCP.
const SILENCE_MILLIS: u32 = 30_000;
const PING_INTERVAL: Duration = Duration::from_secs(10);
/// What one connection may have sent and not had acknowledged.
const SEND_WINDOW: u64 = 2 * 1024 * 1024;
/// Past this many handshakes at a time, a client must first prove its address, which a sender
/// of UDP can forge.
const MAX_UNPROVEN: usize = 256;

/// QUIC's settings for the same certificates and clients. No request is accepted as early data.
pub fn configure(tls: &rustls::ServerConfig) -> Result<Arc<ServerConfig>, String> {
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

/// Accepts connections until it is dropped. The socket closes after the last of them.
pub struct Port {
    endpoint: Endpoint,
    accepting: AbortHandle,
}

impl Port {
    pub fn open(socket: UdpSocket, local: Rc<Local>) -> io::Result<Self> {
        let config = current_config(&local).map(Arc::unwrap_or_clone);
        let endpoint = Endpoint::new(EndpointConfig::default(), config, socket, Arc::new(TokioRuntime))?;
        let accepting = tokio::task::spawn_local(accept(endpoint.clone(), local)).abort_handle();
        Ok(Self { endpoint, accepting })
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.endpoint.set_server_config(None);
        self.accepting.abort();
    }
}

fn current_config(local: &Local) -> Option<Arc<ServerConfig>> {
    local.server.config.transports.tls.as_ref()?.context().quic.clone()
}

/// Dropping an incoming connection refuses it.
async fn accept(endpoint: Endpoint, local: Rc<Local>) {
    let server = &local.server;
    let handshakes = Arc::new(());
    let mut turn = 0usize;
    while let Some(incoming) = endpoint.accept().await {
        if Arc::strong_count(&handshakes) > MAX_UNPROVEN && !incoming.remote_address_validated() {
            _ = incoming.retry();
        } else if let (Some(admission), Some(lane)) = (server.admit(), server.lane(turn)) {
            let handshake = handshakes.clone();
            let thread = &server.io_threads[turn % server.io_threads.len()];
            thread.mailbox.run(move |local| session::start(local, incoming, lane, admission, handshake));
            turn = turn.wrapping_add(1);
        }
    }
}
