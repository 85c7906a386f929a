//! How any thread asks a loop for a turn. The poller is signalled at most once between two turns.

use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

pub(super) struct Notifier {
    inbox: Mutex<Inbox>,
    signal: mio::Waker,
    pub tokio: tokio::runtime::Handle,
    /// Offloaded jobs whose result the loop awaits.
    jobs: AtomicUsize,
}

struct Inbox {
    woken: Vec<usize>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Between turns. Only a signal brings the next.
    Parked,
    Turning,
    /// Another turn is due.
    Notified,
}

impl Notifier {
    pub fn new(signal: mio::Waker, tokio: tokio::runtime::Handle) -> Self {
        let inbox = Mutex::new(Inbox { woken: Vec::new(), state: State::Notified });
        Self { inbox, signal, tokio, jobs: AtomicUsize::new(0) }
    }

    pub fn notify(&self) {
        let before = std::mem::replace(&mut self.inbox.lock().state, State::Notified);
        if before == State::Parked {
            self.signal();
        }
    }

    pub fn wake_task(&self, task: usize) {
        let mut inbox = self.inbox.lock();
        inbox.woken.push(task);
        if inbox.state == State::Parked {
            inbox.state = State::Notified;
            drop(inbox);
            self.signal();
        }
    }

    /// Makes the poller readable.
    pub fn signal(&self) {
        _ = self.signal.wake();
    }

    pub fn begin_turn(&self) {
        self.inbox.lock().state = State::Turning;
    }

    pub fn drain_woken(&self, schedule: impl FnMut(usize)) {
        self.inbox.lock().woken.drain(..).for_each(schedule);
    }

    /// True if another turn is due, which the caller must then see to.
    pub fn end_turn(&self, has_work: bool) -> bool {
        let mut inbox = self.inbox.lock();
        let is_due = has_work || inbox.state == State::Notified || !inbox.woken.is_empty();
        inbox.state = if is_due { State::Notified } else { State::Parked };
        is_due
    }

    pub fn begin_job(self: &Arc<Self>) -> Job {
        self.jobs.fetch_add(1, SeqCst);
        Job(self.clone())
    }

    /// No job is under way and no task has been woken. A job wakes its task before it ends.
    pub fn is_quiet(&self) -> bool {
        self.jobs.load(SeqCst) == 0 && self.inbox.lock().woken.is_empty()
    }
}

pub(super) struct Job(Arc<Notifier>);

impl Drop for Job {
    fn drop(&mut self) {
        self.0.jobs.fetch_sub(1, SeqCst);
    }
}
