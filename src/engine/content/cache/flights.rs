//! Lets the requests for one key wait for the first of them, on whichever loops they are.
//!
//! Waiting only ever delays a request: what it gets afterwards is decided by a new lookup.

use crate::engine::runtime::{self, Instant};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use tokio::sync::watch;

/// How long a flight holds others, and how long a request waits in all.
pub(super) const MAX_WAIT: Duration = Duration::from_secs(2);
/// A flight that is older is taken to hang, and another may start.
pub(super) const MAX_FLIGHT: Duration = Duration::from_secs(30);
/// Past this many on one flight, requests go on to JavaScript, whose queue has its own limit.
const MAX_WAITERS: usize = 16_384;
/// How long nobody waits for a key after a reply that could not be stored.
const PASS_SECONDS: u64 = 60;
/// Such keys are remembered by their hashes. A collision costs one wait more, or one less.
const PASS_SLOTS: usize = 8192;
const TIME_MASK: u64 = u32::MAX as u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// The reply is stored, or nothing was learnt. Look again.
    Retry,
    Unshared,
    /// The handler has failed, so a stale reply may do.
    Failed,
}

struct Flight {
    began: Instant,
    outcome: watch::Receiver<Outcome>,
    waiters: usize,
}

type Table = Arc<Mutex<HashMap<Arc<[u8]>, Flight>>>;

pub(super) struct Flights {
    table: Table,
    /// The high half of a key's hash, and the second at which its mark ends.
    passes: Box<[AtomicU64]>,
    hasher: RandomState,
    created: Instant,
}

impl Default for Flights {
    fn default() -> Self {
        let passes = (0..PASS_SLOTS).map(|_| AtomicU64::new(0)).collect();
        Self { table: Table::default(), passes, hasher: RandomState::new(), created: Instant::now() }
    }
}

/// Held for the request that the others wait for. Dropping it releases them.
pub(super) struct Lead {
    table: Table,
    key: Arc<[u8]>,
    outcome: watch::Sender<Outcome>,
}

impl Lead {
    pub fn end(self, outcome: Outcome) {
        // They are woken by the sender's drop, when the flight has left the table.
        self.outcome.send_if_modified(|value| {
            *value = outcome;
            false
        });
    }
}

impl Drop for Lead {
    fn drop(&mut self) {
        let mut table = self.table.lock();
        if table.get(&self.key).is_some_and(|flight| flight.outcome.same_channel(&self.outcome.subscribe())) {
            table.remove(&self.key);
        }
    }
}

pub(super) struct Wait {
    outcome: watch::Receiver<Outcome>,
    until: Instant,
}

impl Wait {
    pub async fn outcome(mut self, deadline: Instant) -> Outcome {
        let patience = self.until.min(deadline).saturating_duration_since(runtime::now());
        match runtime::timeout(patience, self.outcome.changed()).await {
            Ok(_) => *self.outcome.borrow(),
            Err(_) => Outcome::Unshared,
        }
    }
}

pub(super) enum Role {
    Lead(Lead),
    Wait(Wait),
    Alone,
}

impl Flights {
    pub fn join(&self, key: &[u8], may_lead: bool, may_wait: bool) -> Role {
        let (mut table, now) = (self.table.lock(), runtime::now());
        match table.get_mut(key).filter(|flight| now < flight.began + MAX_FLIGHT) {
            Some(flight) if may_wait && now < flight.began + MAX_WAIT && flight.waiters < MAX_WAITERS => {
                flight.waiters += 1;
                Role::Wait(Wait { outcome: flight.outcome.clone(), until: flight.began + MAX_WAIT })
            }
            None if may_lead => {
                let (key, (sender, outcome)) = (Arc::<[u8]>::from(key), watch::channel(Outcome::Retry));
                table.insert(key.clone(), Flight { began: now, outcome, waiters: 0 });
                Role::Lead(Lead { table: self.table.clone(), key, outcome: sender })
            }
            _ => Role::Alone,
        }
    }

    /// Whether the key's last reply was a recent one that could not be shared.
    pub fn passes(&self, key: &[u8]) -> bool {
        let (slot, fingerprint) = self.pass_slot(key);
        let mark = slot.load(Relaxed);
        mark & !TIME_MASK == fingerprint && mark & TIME_MASK > self.second()
    }

    pub fn set_passes(&self, key: &[u8], passes: bool) {
        let (slot, fingerprint) = self.pass_slot(key);
        let mark = if passes { fingerprint | ((self.second() + PASS_SECONDS) & TIME_MASK) } else { 0 };
        // Most calls change nothing, and a write would take the line from the other cores.
        let old = slot.load(Relaxed);
        if old != mark && (passes || old & !TIME_MASK == fingerprint) {
            slot.store(mark, Relaxed);
        }
    }

    fn pass_slot(&self, key: &[u8]) -> (&AtomicU64, u64) {
        let hash = self.hasher.hash_one(key);
        (&self.passes[hash as usize % PASS_SLOTS], hash & !TIME_MASK)
    }

    fn second(&self) -> u64 {
        runtime::now().saturating_duration_since(self.created).as_secs()
    }
}
