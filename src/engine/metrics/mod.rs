//! What a monitor counts, for all the servers that share it. A server without a monitor has none of this.
//!
//! Counts outlive their server, so none falls while the monitor runs. No label holds a client's text.

mod histogram;
mod labels;

pub use histogram::Histogram;
pub use labels::{Labels, RouteLabel};

use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Up to this many loops of a server each write to memory of their own.
const SHARDS: usize = 32;

/// Why a client or a request was turned away.
#[derive(Clone, Copy)]
pub enum Cause {
    MaxConnections,
    MaxPendingRequests,
    HandlerTimeout,
    RateLimit,
    ThreadGone,
    DiskBusy,
    ProxyHeader,
    TlsHandshake,
    MalformedHead,
    HeadTooLarge,
    HeadersTimeout,
    MalformedBody,
    StalledBody,
}

const CAUSES: &[(Cause, &str)] = &[
    (Cause::MaxConnections, "max_connections"),
    (Cause::MaxPendingRequests, "max_pending_requests"),
    (Cause::HandlerTimeout, "handler_timeout"),
    (Cause::RateLimit, "rate_limit"),
    (Cause::ThreadGone, "thread_gone"),
    (Cause::DiskBusy, "disk_busy"),
    (Cause::ProxyHeader, "proxy_header"),
    (Cause::TlsHandshake, "tls_handshake"),
    (Cause::MalformedHead, "malformed_head"),
    (Cause::HeadTooLarge, "head_too_large"),
    (Cause::HeadersTimeout, "headers_timeout"),
    (Cause::MalformedBody, "malformed_body"),
    (Cause::StalledBody, "stalled_body"),
];

#[derive(Default)]
pub struct Metrics {
    shards: [Shard; SHARDS],
    refusals: [AtomicU64; CAUSES.len()],
    pub queue_time: Mutex<Histogram>,
    pub websockets: AtomicI64,
    pub worker_restarts: AtomicU64,
}

#[derive(Default)]
#[repr(align(128))]
struct Shard {
    requests: Mutex<BTreeMap<Labels, Histogram>>,
    received: AtomicU64,
    sent: AtomicU64,
}

impl Metrics {
    pub fn of_loop(self: &Arc<Self>, loop_index: usize) -> LoopMetrics {
        LoopMetrics { shared: self.clone(), shard: loop_index % SHARDS }
    }

    pub fn count_refusal(&self, cause: Cause) {
        self.refusals[cause as usize].fetch_add(1, Relaxed);
    }

    pub fn refusals(&self) -> impl Iterator<Item = (&'static str, u64)> {
        CAUSES.iter().map(|(cause, name)| (*name, self.refusals[*cause as usize].load(Relaxed)))
    }

    pub fn requests(&self) -> BTreeMap<Labels, Histogram> {
        let mut merged = BTreeMap::<_, Histogram>::new();
        for shard in &self.shards {
            shard.requests.lock().iter().for_each(|(labels, part)| merged.entry(*labels).or_default().add(part));
        }
        merged
    }

    pub fn received(&self) -> u64 {
        self.shards.iter().map(|shard| shard.received.load(Relaxed)).sum()
    }

    pub fn sent(&self) -> u64 {
        self.shards.iter().map(|shard| shard.sent.load(Relaxed)).sum()
    }
}

/// One loop's way to the counts.
#[derive(Clone)]
pub struct LoopMetrics {
    pub shared: Arc<Metrics>,
    shard: usize,
}

impl LoopMetrics {
    fn shard(&self) -> &Shard {
        &self.shared.shards[self.shard]
    }

    pub fn count_request(&self, labels: Labels, duration: Duration) {
        self.shard().requests.lock().entry(labels).or_default().observe(duration);
    }

    pub fn count_received(&self, size: usize) {
        self.shard().received.fetch_add(size as u64, Relaxed);
    }

    pub fn count_sent(&self, size: usize) {
        self.shard().sent.fetch_add(size as u64, Relaxed);
    }
}
