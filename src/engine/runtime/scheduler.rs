//! The tasks of one loop, run in the order in which they were woken. A panic ends one task.

use super::current::{self, contain};
use super::notifier::Notifier;
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use tokio::time::Instant;

/// Rounds through the woken tasks in one turn. Tasks that keep waking each other go on in the next.
const MAX_ROUNDS: usize = 32;
const POLLS_PER_CLOCK_READING: usize = 4;

type BoxedFuture = Pin<Box<dyn Future<Output = ()>>>;
type RunQueue = RefCell<VecDeque<Rc<Slot>>>;

pub(super) struct Scheduler {
    slots: RefCell<Slab<Rc<Slot>>>,
    queue: Rc<RunQueue>,
    notifier: Arc<Notifier>,
    is_running: Cell<bool>,
}

struct Slot {
    key: usize,
    /// `None` once it has ended.
    future: RefCell<Option<BoxedFuture>>,
    waker: Waker,
    queue: Rc<RunQueue>,
    is_queued: Cell<bool>,
}

impl Slot {
    fn schedule(self: Rc<Self>) {
        if !self.is_queued.replace(true) {
            self.queue.borrow_mut().push_back(self.clone());
        }
    }
}

/// One that outlives its task may wake the next task in that slot, which is harmless.
struct TaskWaker {
    key: usize,
    notifier: Arc<Notifier>,
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.notifier.wake_task(self.key);
    }
}

/// Does nothing once the task has ended.
#[derive(Clone, Default)]
pub struct Task(Weak<Slot>);

impl Task {
    pub fn wake(&self) {
        if let Some(slot) = self.0.upgrade() {
            slot.schedule();
        }
    }

    /// Ends the task after one more poll, which follows those of the tasks that are already woken.
    pub fn abort(&self) {
        let Some(slot) = self.0.upgrade() else { return };
        current::spawn(async move {
            yield_now().await;
            current::with(|current| {
                current.scheduler.poll(&slot);
                current.scheduler.remove(&slot);
            });
        });
    }
}

impl Scheduler {
    pub fn new(notifier: Arc<Notifier>) -> Self {
        Self { slots: RefCell::default(), queue: Rc::default(), notifier, is_running: Cell::new(true) }
    }

    pub fn is_running(&self) -> bool {
        self.is_running.get()
    }

    pub fn has_work(&self) -> bool {
        !self.queue.borrow().is_empty()
    }

    pub fn spawn(&self, future: BoxedFuture) -> Task {
        if !self.is_running() {
            return Task::default();
        }
        let mut slots = self.slots.borrow_mut();
        let entry = slots.vacant_entry();
        let key = entry.key();
        let slot = entry.insert(Rc::new(Slot {
            key,
            future: RefCell::new(Some(future)),
            waker: Arc::new(TaskWaker { key, notifier: self.notifier.clone() }).into(),
            queue: self.queue.clone(),
            is_queued: Cell::new(false),
        }));
        slot.clone().schedule();
        Task(Rc::downgrade(slot))
    }

    /// Polls the woken tasks, until none is left or `deadline` has passed.
    pub fn run(&self, deadline: Instant) {
        let mut polls = 0;
        for _ in 0..MAX_ROUNDS {
            self.notifier.drain_woken(|key| _ = self.slots.borrow().get(key).cloned().map(Slot::schedule));
            let count = self.queue.borrow().len();
            if count == 0 {
                return;
            }
            for _ in 0..count {
                let Some(slot) = self.queue.borrow_mut().pop_front() else { return };
                slot.is_queued.set(false);
                self.poll(&slot);
                polls += 1;
                if polls % POLLS_PER_CLOCK_READING == 0 && Instant::now() >= deadline {
                    return;
                }
            }
        }
    }

    fn poll(&self, slot: &Slot) {
        let polled = contain(|| match slot.future.borrow_mut().as_mut() {
            Some(future) => future.as_mut().poll(&mut Context::from_waker(&slot.waker)),
            None => Poll::Pending,
        });
        if polled != Some(Poll::Pending) {
            self.remove(slot);
        }
    }

    fn remove(&self, slot: &Slot) {
        if let Some(future) = slot.future.take() {
            self.slots.borrow_mut().remove(slot.key);
            contain(|| drop(future));
        }
    }

    /// Drops every task.
    pub fn shut_down(&self) {
        self.is_running.set(false);
        let slots: Vec<_> = self.slots.borrow().iter().map(|(_, slot)| slot.clone()).collect();
        slots.iter().for_each(|slot| self.remove(slot));
        self.queue.take();
    }
}

/// Lets the other woken tasks run first.
pub async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|cx| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
