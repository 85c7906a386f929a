//! Live counts. Only the leader of a loop writes its counts, so no update needs a locked instruction.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn increment(&self) {
        self.0.store(self.get() + 1, Relaxed);
    }

    pub fn decrement(&self) {
        self.0.store(self.get() - 1, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub struct Counters {
    /// Requests whose reply is not yet written.
    pub in_flight: Counter,
    /// Exchange handles alive, which includes bodies still arriving after their reply.
    pub handles: Counter,
    /// Requests that ended without a whole reply.
    pub aborted: Counter,
    /// Replies begun, from 1xx to 5xx and above.
    pub by_class: [Counter; 5],
}

impl Counters {
    pub fn count_status(&self, status: http::StatusCode) {
        self.by_class[usize::from(status.as_u16() / 100).min(5) - 1].increment();
    }
}
