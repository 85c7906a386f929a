//! Starting, steering and closing a server. Servers are registered for the whole process, so
//! that a worker thread can join one by its number.

use super::compression::CompressionOptions;
use super::routes::RouteTable;
use super::seat::{on_connection, with_seat};
use super::transports::TransportOptions;
use crate::engine::exchange::stats::{Counter, Counters};
use crate::engine::proto::h3 as http3;
use crate::engine::server::Server;
use crate::engine::server::config::{Config, Limits};
use crate::engine::server::listener::{Endpoint, Listener};
use napi::{Error, Result};
use napi_derive::napi;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static SERVERS: Mutex<BTreeMap<u32, Arc<Server>>> = Mutex::new(BTreeMap::new());
static NEXT_ID: AtomicU32 = AtomicU32::new(1);

pub(super) fn find_server(id: u32) -> Option<Arc<Server>> {
    SERVERS.lock().get(&id).cloned()
}

pub(super) fn forget_server(id: u32) {
    SERVERS.lock().remove(&id);
}

#[napi(object, object_to_js = false)]
pub struct EndpointOptions {
    /// An IP address, not a name.
    pub host: Option<String>,
    pub port: Option<u16>,
    pub path: Option<String>,
    pub reuse_port: bool,
    pub ipv6_only: bool,
    pub backlog: i32,
}

#[napi(object, object_to_js = false)]
pub struct ServerOptions {
    pub io_threads: u32,
    pub max_header_size: u32,
    pub max_headers_count: u32,
    pub require_host: bool,
    pub connection_events: bool,
    pub bridges: bool,
    pub transports: TransportOptions,
    pub compression: Option<CompressionOptions>,
}

#[napi(object, object_to_js = false)]
pub struct LimitOptions {
    pub headers_timeout: Option<f64>,
    pub keep_alive_timeout: Option<f64>,
    pub stall_timeout: Option<f64>,
    pub max_connections: Option<f64>,
    pub max_pending_requests: Option<f64>,
}

#[napi(object, object_from_js = false)]
pub struct Bound {
    pub id: u32,
    pub host: Option<String>,
    pub port: Option<u16>,
}

#[napi(object, object_from_js = false)]
pub struct Stats {
    pub connections: f64,
    pub pending: f64,
    pub in_flight: f64,
    pub handles: f64,
    pub aborted: f64,
    pub by_class: Vec<f64>,
}

/// Binds, and starts the I/O threads. The caller must `join` the server as its owner.
#[napi(catch_unwind)]
pub fn bind(endpoint: EndpointOptions, options: ServerOptions, routes: Option<&RouteTable>) -> Result<Bound, String> {
    let EndpointOptions { host, port, path, reuse_port, ipv6_only, backlog } = endpoint;
    let host = host.map(|host| host.parse()).transpose().map_err(|_| system_error(ErrorKind::InvalidInput.into()))?;
    let tcp = Endpoint::Tcp { host, port: port.unwrap_or(0), reuse_port, ipv6_only };
    let has_http3 = options.transports.http3;
    let mut transports = options.transports.build()?;
    let listen = if has_http3 { http3::bind } else { Listener::bind };
    let listener = listen(&path.map_or(tcp, |path| Endpoint::Unix(path.into())), backlog).map_err(system_error)?;
    let address = listener.address();
    if let Some(address) = address.filter(|_| has_http3) {
        transports.announce_http3(address.port());
    }
    let compression = options.compression.map(CompressionOptions::into_settings).transpose();
    let config = Config {
        io_threads: options.io_threads as usize,
        max_header_size: options.max_header_size as usize,
        max_headers_count: options.max_headers_count as usize,
        require_host: options.require_host,
        connection_events: options.connection_events,
        bridges: options.bridges,
        open_batcher: super::uring::OPEN,
        transports,
        compression: compression.map_err(|_| system_error(ErrorKind::InvalidInput.into()))?,
        limits: Limits::default(),
    };
    let server = Server::new(config, routes.map(|table| table.routes.clone()), listener).map_err(system_error)?;
    let id = NEXT_ID.fetch_add(1, Relaxed);
    SERVERS.lock().insert(id, server);
    Ok(Bound { id, host: address.map(|address| address.ip().to_string()), port: address.map(|address| address.port()) })
}

/// An error whose `code` is Node's name for the failure.
pub(super) fn system_error(error: io::Error) -> Error<String> {
    let code = match error.kind() {
        ErrorKind::AddrInUse => "EADDRINUSE",
        ErrorKind::AddrNotAvailable => "EADDRNOTAVAIL",
        ErrorKind::PermissionDenied => "EACCES",
        ErrorKind::NotFound => "ENOENT",
        ErrorKind::InvalidInput => "EINVAL",
        ErrorKind::UnexpectedEof => "EOF",
        ErrorKind::Unsupported => "ENOTSUP",
        #[cfg(unix)]
        _ if error.raw_os_error() == Some(libc::EMFILE) => "EMFILE",
        #[cfg(unix)]
        _ if error.raw_os_error() == Some(libc::EAFNOSUPPORT) => "EAFNOSUPPORT",
        _ => "UNKNOWN",
    };
    Error::new(code.into(), error.to_string())
}

#[napi(catch_unwind)]
pub fn set_limits(seat: f64, options: LimitOptions) {
    with_seat(seat, |seat| {
        let limits = &seat.server.config.limits;
        for (limit, value) in [
            (&limits.headers_timeout, options.headers_timeout),
            (&limits.keep_alive_timeout, options.keep_alive_timeout),
            (&limits.stall_timeout, options.stall_timeout),
            (&limits.max_connections, options.max_connections),
            (&limits.max_pending_requests, options.max_pending_requests),
        ] {
            if let Some(value) = value {
                limit.set(u64::from(value as u32));
            }
        }
        seat.server.wake_connections();
    });
}

#[napi(catch_unwind)]
pub fn accept(seat: f64) {
    with_seat(seat, |seat| seat.server.accept());
}

#[napi(catch_unwind)]
pub fn close(seat: f64) {
    with_seat(seat, |seat| seat.server.close());
}

/// Blocks until the replies given so far have been offered to their sockets.
#[napi(catch_unwind)]
pub fn settle(seat: f64) {
    with_seat(seat, |seat| seat.server.settle());
}

#[napi(catch_unwind)]
pub fn destroy_connections(seat: f64, only_idle: bool, spares_tunnels: bool) {
    with_seat(seat, |seat| {
        seat.server.on_every_thread(move |local| {
            for connection in local.all_connections() {
                if only_idle {
                    connection.close_if_idle();
                } else if !(spares_tunnels && connection.is_tunnel()) {
                    connection.destroy();
                }
            }
        });
    });
}

#[napi(catch_unwind)]
pub fn destroy_connection(seat: f64, connection: f64) {
    on_connection(seat, connection, |connection| connection.destroy());
}

#[napi(catch_unwind)]
pub fn stats(seat: f64) -> Option<Stats> {
    with_seat(seat, |seat| {
        let server = &seat.server;
        let total = |pick: &dyn Fn(&Counters) -> &Counter| {
            server.io_threads.iter().map(|thread| pick(&thread.counters).get() as f64).sum()
        };
        Stats {
            connections: server.connections() as f64,
            pending: server.pending() as f64,
            in_flight: total(&|counters| &counters.in_flight),
            handles: total(&|counters| &counters.handles),
            aborted: total(&|counters| &counters.aborted),
            by_class: (0..5).map(|class| total(&|counters| &counters.by_class[class])).collect(),
        }
    })
}
