//! Starting, steering and closing a server. Servers are registered for the whole process, so
//! that a worker thread can join one by its number.

use super::attachment::{on_connection, with_attachment};
use super::cache::CacheOptions;
use super::compression::CompressionOptions;
use super::descriptors::into_descriptor;
use super::monitor::MonitorShare;
use super::routes::RouteTable;
use super::transports::TransportOptions;
use crate::engine::exchange::stats::{Counter, Counters};
use crate::engine::net::Peers;
use crate::engine::net::listener::{Endpoint, Listener};
use crate::engine::proto::{Config, h1};
use crate::engine::runtime::Leader;
use crate::engine::server::{Attachment, Server};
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
    /// Give a second descriptor for the listener.
    pub wants_twin: bool,
}

#[napi(object, object_to_js = false)]
pub struct ServerOptions {
    pub threads: u32,
    pub io_threads: u32,
    pub inline_io: bool,
    pub max_header_size: u32,
    pub max_headers_count: u32,
    pub require_host: bool,
    pub connection_events: bool,
    pub node_compat: bool,
    pub transports: TransportOptions,
    /// The peers that send a PROXY header, as ranges with a prefix length.
    pub proxies: Option<Vec<String>>,
    pub compression: Option<CompressionOptions>,
    pub cache: Option<CacheOptions>,
}

#[napi(object, object_to_js = false)]
pub struct LimitOptions {
    pub headers_timeout: Option<f64>,
    pub keep_alive_timeout: Option<f64>,
    pub stall_timeout: Option<f64>,
    pub handler_timeout: Option<f64>,
    pub max_connections: Option<f64>,
    pub max_pending_requests: Option<f64>,
    pub holds_connections: Option<bool>,
}

#[napi(object, object_from_js = false)]
pub struct Bound {
    pub id: u32,
    /// The caller must close it.
    pub twin: Option<i32>,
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
    pub js_turns: f64,
    pub io_turns: f64,
}

/// Binds, and starts the I/O threads. The caller must `join` the server as its owner. Without an
/// endpoint, it serves only the sockets that it is given.
#[napi(catch_unwind)]
pub fn bind(
    endpoint: Option<EndpointOptions>,
    options: ServerOptions,
    routes: Option<&RouteTable>,
    monitor: Option<&MonitorShare>,
) -> Result<Bound, String> {
    let has_http3 = options.transports.http3;
    let wants_twin = endpoint.as_ref().is_some_and(|endpoint| endpoint.wants_twin);
    let mut transports = options.transports.build()?;
    let proxies = options.proxies.as_deref().map(Peers::parse).transpose();
    transports.proxies = proxies.map_err(|_| system_error(ErrorKind::InvalidInput.into()))?;
    let listener = endpoint.map(|endpoint| listen(endpoint, has_http3)).transpose().map_err(system_error)?;
    let address = listener.as_ref().and_then(Listener::address);
    let twin = listener.as_ref().filter(|_| wants_twin).and_then(|listener| listener.twin().ok());
    if let Some(address) = address.filter(|_| has_http3) {
        transports.announce_http3(address.port());
    }
    let compression = options.compression.map(|options| options.into_settings().map(Arc::new)).transpose();
    let membership = monitor.and_then(|share| share.0.take());
    let config = Config {
        max_header_size: options.max_header_size as usize,
        max_headers_count: options.max_headers_count as usize,
        require_host: options.require_host,
        connection_events: options.connection_events,
        node_compat: options.node_compat,
        transports,
        metrics: membership.as_ref().map(|membership| membership.monitor.metrics.clone()),
        compression: compression.map_err(|_| system_error(ErrorKind::InvalidInput.into()))?,
        cache: options.cache.map(CacheOptions::build),
        routes: routes.map(|table| table.routes.clone()),
    };
    let threading = super::threading::plan(options.threads as usize, options.io_threads as usize, options.inline_io);
    let server = Server::new(config, threading, listener).map_err(system_error)?;
    membership.into_iter().for_each(|membership| server.report_to(membership));
    let id = NEXT_ID.fetch_add(1, Relaxed);
    SERVERS.lock().insert(id, server);
    let (host, port) = address.map(|address| (address.ip().to_string(), address.port())).unzip();
    Ok(Bound { id, twin: twin.and_then(into_descriptor), host, port })
}

fn listen(endpoint: EndpointOptions, has_http3: bool) -> io::Result<Listener> {
    let EndpointOptions { host, port, path, reuse_port, ipv6_only, backlog, .. } = endpoint;
    let host = host.map(|host| host.parse()).transpose().map_err(|_| ErrorKind::InvalidInput)?;
    let tcp = Endpoint::Tcp { host, port: port.unwrap_or(0), reuse_port, ipv6_only };
    let bind = if has_http3 { bind_with_http3 } else { Listener::bind };
    bind(&path.map_or(tcp, |path| Endpoint::Unix(path.into())), backlog)
}

#[cfg(feature = "http3")]
use crate::engine::proto::h3::bind as bind_with_http3;

#[cfg(not(feature = "http3"))]
fn bind_with_http3(_endpoint: &Endpoint, _backlog: i32) -> io::Result<Listener> {
    Err(io::Error::new(ErrorKind::Unsupported, "http3 is not part of this build"))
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
pub fn set_limits(attachment: f64, options: LimitOptions) {
    with_attachment(attachment, |attachment| {
        let limits = &attachment.server.state.limits;
        for (limit, value) in [
            (&limits.headers_timeout, options.headers_timeout),
            (&limits.keep_alive_timeout, options.keep_alive_timeout),
            (&limits.stall_timeout, options.stall_timeout),
            (&limits.handler_timeout, options.handler_timeout),
            (&limits.max_connections, options.max_connections),
            (&limits.max_pending_requests, options.max_pending_requests),
        ] {
            if let Some(value) = value {
                limit.set(u64::from(value as u32));
            }
        }
        options.holds_connections.inspect(|holds| limits.holds_connections.store(*holds, Relaxed));
        attachment.wake_connections();
    });
}

#[napi(catch_unwind)]
pub fn accept(attachment: f64) {
    with_attachment(attachment, |attachment| attachment.server.accept());
}

#[napi(catch_unwind)]
pub fn close(attachment: f64) {
    with_attachment(attachment, Attachment::close);
}

/// Blocks until the replies given so far have been offered to their sockets.
#[napi(catch_unwind)]
pub fn settle(attachment: f64) {
    with_attachment(attachment, Attachment::settle);
}

#[napi(catch_unwind)]
pub fn destroy_connections(attachment: f64, only_idle: bool, spares_tunnels: bool) {
    with_attachment(attachment, |attachment| {
        // The command is obeyed later, and must spare the clients that have come meanwhile.
        let admitted = attachment.server.state.admitted();
        attachment.commands.run_everywhere(move |state| {
            for connection in state.all_connections().into_iter().filter(|connection| connection.serial < admitted) {
                if only_idle {
                    connection.close_if_idle();
                } else if !(spares_tunnels && h1::is_tunnel(&connection)) {
                    connection.destroy();
                }
            }
        });
    });
}

#[napi(catch_unwind)]
pub fn destroy_connection(attachment: f64, connection: f64) {
    on_connection(attachment, connection, |connection| connection.destroy());
}

#[napi(catch_unwind)]
pub fn stats(attachment: f64) -> Option<Stats> {
    with_attachment(attachment, |attachment| {
        let server = &attachment.server;
        let total = |pick: &dyn Fn(&Counters) -> &Counter| {
            server.counters().iter().map(|counters| pick(counters).get() as f64).sum()
        };
        let turns = |leader| server.event_loops().map(|event_loop| event_loop.turns(leader) as f64).sum();
        Stats {
            connections: server.state.connections() as f64,
            pending: server.state.queues.pending() as f64,
            in_flight: total(&|counters| &counters.in_flight),
            handles: total(&|counters| &counters.handles),
            aborted: total(&|counters| &counters.aborted),
            by_class: (0..5).map(|class| total(&|counters| &counters.by_class[class])).collect(),
            js_turns: turns(Leader::JavaScript),
            io_turns: turns(Leader::IoThread),
        }
    })
}
