//! Returns to the system the memory that compressors have freed.
//!
//! The allocator does that only in the course of later allocations, which a server that has gone
//! quiet does not make. Doing it at each free would make every reply fault its tables in again. So
//! one purge follows some time after compression, and an idle process has neither thread nor timer.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

const DELAY: Duration = Duration::from_secs(2);

static PURGE: OnceLock<fn()> = OnceLock::new();
static IS_SCHEDULED: AtomicBool = AtomicBool::new(false);

/// `purge` must cover the free memory of all threads.
pub fn set_purge(purge: fn()) {
    _ = PURGE.set(purge);
}

/// Belongs to whatever holds a compressor's memory, and schedules a purge when it is dropped.
pub struct PurgeOnDrop;

impl Drop for PurgeOnDrop {
    fn drop(&mut self) {
        let Some(&purge) = PURGE.get() else { return };
        if IS_SCHEDULED.load(Relaxed) || IS_SCHEDULED.swap(true, Relaxed) {
            return;
        }
        let spawned = thread::Builder::new().name("unode-purge".into()).spawn(move || {
            thread::sleep(DELAY);
            IS_SCHEDULED.store(false, Relaxed);
            purge();
        });
        if spawned.is_err() {
            IS_SCHEDULED.store(false, Relaxed);
        }
    }
}
