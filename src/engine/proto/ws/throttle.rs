//! Bounds what one JavaScript thread has posted and the I/O threads have not yet taken.
//!
//! It never waits, because the calling thread may be the one that runs the connections. Past the
//! limit, its owner refuses messages.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MAX_IN_TRANSIT: usize = 128 * 1024 * 1024;
/// Commands are accounted for in steps of this size, so that most of them touch nothing shared.
const STEP: usize = 1024 * 1024;
/// What a command counts for beside its data, which bounds the number of empty messages too.
const COMMAND_OVERHEAD: usize = 256;

#[derive(Default)]
pub struct SendThrottle {
    /// Posted since the last marker.
    posted: usize,
    in_transit: Arc<AtomicUsize>,
}

/// Stands in a command queue behind the commands that it accounts for.
pub struct Marker {
    size: usize,
    in_transit: Arc<AtomicUsize>,
}

impl Drop for Marker {
    fn drop(&mut self) {
        self.in_transit.fetch_sub(self.size, Relaxed);
    }
}

impl SendThrottle {
    /// Follows a command. Each I/O thread must drop a clone of the marker when it gets that far.
    pub fn count(&mut self, size: usize) -> Option<Arc<Marker>> {
        self.posted += COMMAND_OVERHEAD + size;
        (self.posted >= STEP).then(|| {
            let size = std::mem::take(&mut self.posted);
            self.in_transit.fetch_add(size, Relaxed);
            Arc::new(Marker { size, in_transit: self.in_transit.clone() })
        })
    }

    pub fn is_full(&self) -> bool {
        self.in_transit.load(Relaxed) >= MAX_IN_TRANSIT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_messages_fill_it_and_it_has_room_once_every_thread_has_passed_a_marker() {
        let mut throttle = SendThrottle::default();
        let mut markers: Vec<_> = (1..MAX_IN_TRANSIT / COMMAND_OVERHEAD).filter_map(|_| throttle.count(0)).collect();
        assert!(!throttle.is_full());
        markers.extend(throttle.count(0));
        let of_another_thread = markers[0].clone();
        markers.remove(0);
        assert!(throttle.is_full());
        drop(of_another_thread);
        assert!(!throttle.is_full());
    }
}
