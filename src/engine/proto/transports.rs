//! What a server speaks beside plain HTTP/1, and the choice among it for one connection.

use crate::engine::net::replayed::Replayed;
use crate::engine::net::socket::{Socket, Transport};
use crate::engine::net::tls::Tls;
use crate::engine::proto::connection::{Connection, IdleTimer};
use crate::engine::proto::h1 as http1;
use crate::engine::proto::h2 as http2;
use bytes::Bytes;
use http::HeaderValue;
use std::future::poll_fn;
use std::rc::Rc;
use tokio::io::AsyncReadExt;

/// How an HTTP/2 client begins. No HTTP/1 request does.
const PREFACE_START: &[u8] = b"PRI * HTTP/2";

#[derive(Default)]
pub struct Transports {
    pub tls: Option<Tls>,
    /// Without TLS, accept HTTP/2 from clients that begin with it.
    pub cleartext_http2: bool,
    /// Announces HTTP/3.
    pub alt_svc: Option<HeaderValue>,
}

impl Transports {
    pub fn announce_http3(&mut self, port: u16) {
        self.alt_svc = format!("h3=\":{port}\"; ma=86400").try_into().ok();
    }

    pub fn is_plain(&self) -> bool {
        self.tls.is_none() && !self.cleartext_http2
    }
}

/// Serves a connection that is not known to be plain HTTP/1. Each stage is boxed, so that the
/// task holds only the one that it is in.
pub async fn serve(socket: Socket, connection: Rc<Connection>) {
    let opened = match &connection.local.server.config.transports.tls {
        Some(tls) => Box::pin(tls.accept(socket, &connection)).await,
        None => Box::pin(sniff(socket, &connection)).await,
    };
    match opened {
        Some(Opened { transport, is_http2: true }) => Box::pin(http2::serve(transport, connection)).await,
        Some(Opened { transport, is_http2: false }) => Box::pin(http1::serve(transport, connection)).await,
        None => {}
    }
}

pub struct Opened {
    pub transport: Box<dyn Transport>,
    pub is_http2: bool,
}

impl Transport for Box<dyn Transport> {
    fn reset_on_close(&self) {
        (**self).reset_on_close();
    }
}

/// Reads just enough to tell the two protocols apart.
async fn sniff(mut socket: Socket, connection: &Connection) -> Option<Opened> {
    connection.announce();
    let (mut start, mut length) = ([0; PREFACE_START.len()], 0);
    let mut timer = IdleTimer::default();
    while length < start.len() && PREFACE_START.starts_with(&start[..length]) {
        length += tokio::select! {
            biased;
            read = socket.read(&mut start[length..]) => read.ok().filter(|read| *read > 0)?,
            _ = poll_fn(|cx| timer.poll_expired(connection, cx)) => return None,
        };
    }
    let transport = Box::new(Replayed { start: Bytes::copy_from_slice(&start[..length]), socket });
    Some(Opened { transport, is_http2: start == PREFACE_START })
}
