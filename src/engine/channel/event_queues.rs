//! The event queues of one server: one for each JavaScript thread that has joined it.

use super::events::{Doorbell, EventQueue};
use super::protocol::Kind;
use crate::engine::metrics::Metrics;
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use parking_lot::{Mutex, RwLock};
use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A fault is logged at most once in this long.
const LOG_PERIOD: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct EventQueues {
    open: RwLock<Vec<Arc<EventQueue>>>,
    pending: Arc<AtomicUsize>,
    next: AtomicUsize,
    /// When each kind of fault was last logged, and how often it has happened since.
    faults: Mutex<HashMap<&'static str, (Instant, u64)>>,
}

impl EventQueues {
    /// The new queue's home is the first of the loops below `homes` that is no other's.
    pub fn open(&self, doorbell: Doorbell, homes: usize, metrics: Option<Arc<Metrics>>) -> Arc<EventQueue> {
        let mut open = self.open.write();
        let home = (0..homes).find(|index| open.iter().all(|queue| queue.home != Some(*index)));
        let queue = Arc::new(EventQueue::new(doorbell, self.pending.clone(), home, metrics));
        open.push(queue.clone());
        queue
    }

    pub fn close(&self, queue: &Arc<EventQueue>) {
        self.open.write().retain(|other| !Arc::ptr_eq(other, queue));
        queue.close();
    }

    /// The queue for a connection of a loop: that of the loop's own thread, or else each in turn.
    pub fn choose(&self, loop_index: usize) -> Option<Arc<EventQueue>> {
        let open = self.open.read();
        let own = open.iter().find(|queue| queue.home == Some(loop_index));
        own.or_else(|| open.get(self.next.fetch_add(1, Relaxed).checked_rem(open.len())?)).cloned()
    }

    /// Requests that JavaScript has not yet taken.
    pub fn pending(&self) -> usize {
        self.pending.load(Relaxed)
    }

    pub fn have_room_for_notices(&self) -> bool {
        self.open.read().iter().all(|queue| queue.has_room_for_notices())
    }

    pub fn announce_drained(&self) {
        for queue in self.open.read().iter() {
            queue.push_event(Kind::Drained, Handle::default(), 0, Bytes::new());
            queue.ring();
        }
    }

    /// Tells the thread that owns the server, unless it is far behind. False if it is.
    pub fn send_notice(&self, kind: Kind, value: u32, payload: Bytes) -> bool {
        let open = self.open.read();
        let Some(queue) = open.first().filter(|queue| queue.has_room_for_notices()) else { return false };
        queue.push_event(kind, Handle::default(), value, payload);
        queue.ring();
        true
    }

    /// Puts a fault in the server's log. Repeats are counted, and named with the next entry.
    #[cold]
    pub fn log(&self, what: &'static str, cause: impl Display) {
        let mut faults = self.faults.lock();
        let repeats = match faults.get_mut(what) {
            Some((logged_at, repeats)) if logged_at.elapsed() < LOG_PERIOD => return *repeats += 1,
            _ => faults.insert(what, (Instant::now(), 0)).map_or(0, |(_, repeats)| repeats),
        };
        let message = match repeats {
            0 => format!("{what}: {cause}"),
            _ => format!("{what}: {cause}. It has happened {repeats} more times since it was last logged"),
        };
        self.send_notice(Kind::Fault, 0, message.into());
    }
}
