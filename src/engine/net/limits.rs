//! The limits of a server that may change while it runs.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

#[derive(Default)]
pub struct Limits {
    pub headers_timeout: Limit,
    pub keep_alive_timeout: Limit,
    pub stall_timeout: Limit,
    pub handler_timeout: Limit,
    pub max_connections: Limit,
    pub max_pending_requests: Limit,
    /// JavaScript wants to see each plain HTTP/1 connection before anything is read from it.
    pub holds_connections: AtomicBool,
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
