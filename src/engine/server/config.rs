//! The settings of one server. Defaults and validation belong to the caller.

use crate::engine::net::socket::OpenBatcher;
use crate::engine::proto::transports::Transports;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub struct Config {
    pub io_threads: usize,
    pub max_header_size: usize,
    pub max_headers_count: usize,
    /// Refuse an HTTP/1.1 request that names no host.
    pub require_host: bool,
    /// Tell JavaScript when connections open and close.
    pub connection_events: bool,
    /// Give each HTTP/1 connection a bridge, which makes up for what hyper does not offer.
    pub bridges: bool,
    pub open_batcher: OpenBatcher,
    pub transports: Transports,
    pub compression: Option<crate::engine::content::compression::Settings>,
    pub limits: Limits,
}

/// The limits that may change while the server runs.
#[derive(Default)]
pub struct Limits {
    pub headers_timeout: Limit,
    pub keep_alive_timeout: Limit,
    pub stall_timeout: Limit,
    pub max_connections: Limit,
    pub max_pending_requests: Limit,
}

/// A count or a number of milliseconds. Zero means no limit.
#[derive(Default)]
pub struct Limit(AtomicU64);

impl Limit {
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    pub fn duration(&self) -> Option<Duration> {
        let millis = self.0.load(Relaxed);
        (millis > 0).then(|| Duration::from_millis(millis))
    }

    pub fn is_reached_by(&self, count: usize) -> bool {
        let limit = self.0.load(Relaxed);
        limit > 0 && count as u64 >= limit
    }
}
