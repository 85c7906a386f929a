//! The JavaScript threads that a monitor watches. It pings each through its event loop, and a thread
//! is unresponsive for as long as a ping has no answer. A thread has at most one ping waiting.

use super::{Family, Monitor};
use crate::engine::channel::Doorbell;
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::Notify;

/// How long a scrape gives the threads for their own metrics. It is counted from a thread's
/// unanswered ping, if it has one, so a thread that is blocked is not waited for.
const COLLECTION_PATIENCE: Duration = Duration::from_millis(200);

pub struct Thread {
    /// Node's number for it.
    pub(super) id: u32,
    pub(super) is_primary: bool,
    /// Its name in the metrics, which passes to the worker that replaces it.
    pub label: u32,
    state: Mutex<State>,
    collected: Notify,
}

#[derive(Default)]
struct State {
    /// Rung and dropped under the lock, so that it is not touched once the thread has gone.
    doorbell: Option<Doorbell>,
    pinged_at: Option<Instant>,
    has_collectors: bool,
    is_collection_wanted: bool,
    /// What it last collected.
    families: Arc<[Family]>,
}

impl Thread {
    pub(super) fn unresponsive_for(&self) -> Duration {
        self.state.lock().pinged_at.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub(super) fn families(&self) -> Arc<[Family]> {
        self.state.lock().families.clone()
    }

    /// Gives the time of the ping that now waits for an answer.
    pub(super) fn ping(&self) -> Instant {
        let State { doorbell, pinged_at, .. } = &mut *self.state.lock();
        *pinged_at.get_or_insert_with(|| {
            doorbell.as_ref().inspect(|ring| ring());
            Instant::now()
        })
    }

    /// Answers a ping. True if a scrape wants the thread's metrics.
    pub fn answer(&self) -> bool {
        let mut state = self.state.lock();
        state.pinged_at = None;
        std::mem::take(&mut state.is_collection_wanted)
    }

    pub fn expect_metrics(&self) {
        self.state.lock().has_collectors = true;
    }

    pub fn give_metrics(&self, families: Vec<Family>) {
        self.state.lock().families = families.into();
        self.collected.notify_waiters();
    }
}

#[derive(Default)]
pub(super) struct Threads(Mutex<Vec<Arc<Thread>>>);

impl Threads {
    pub fn all(&self) -> Vec<Arc<Thread>> {
        self.0.lock().clone()
    }

    /// Has each thread collect its metrics anew. One that is late keeps its last.
    pub async fn collect(&self) {
        let (threads, mut waits) = (self.all(), Vec::new());
        for thread in threads.iter().filter(|thread| thread.state.lock().has_collectors) {
            let collected = thread.collected.notified();
            thread.state.lock().is_collection_wanted = true;
            waits.push((thread.ping() + COLLECTION_PATIENCE, collected));
        }
        for (deadline, collected) in waits {
            _ = tokio::time::timeout_at(deadline.into(), collected).await;
        }
    }
}

/// Keeps a thread under watch until it is dropped.
pub struct Watch {
    pub monitor: Arc<Monitor>,
    pub thread: Arc<Thread>,
}

impl Watch {
    /// The thread's label is `number`, or else the next that is free. It is a worker unless that is 0.
    pub fn new(monitor: Arc<Monitor>, id: u32, number: u32, doorbell: Doorbell) -> Self {
        let mut threads = monitor.threads.0.lock();
        let label = (number..).find(|label| threads.iter().all(|other| other.label != *label)).unwrap_or(number);
        let state = Mutex::new(State { doorbell: Some(doorbell), ..State::default() });
        let thread = Arc::new(Thread { id, is_primary: number == 0, label, state, collected: Notify::new() });
        threads.push(thread.clone());
        threads.sort_by_key(|thread| thread.label);
        drop(threads);
        Self { monitor, thread }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.thread.state.lock().doorbell = None;
        self.monitor.threads.0.lock().retain(|other| !Arc::ptr_eq(other, &self.thread));
    }
}
