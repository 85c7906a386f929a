//! The loop that this thread is turning. It is set only during a turn, so nothing of a loop stays
//! behind on a thread that has let go of it.

use super::event_loop::Leader;
use super::notifier::Notifier;
use super::poller::Sources;
use super::scheduler::{Scheduler, Task};
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use tokio::time::Instant;

/// The parts of a loop that its tasks use.
pub(super) struct Current {
    pub scheduler: Scheduler,
    pub sources: Sources,
    pub notifier: Arc<Notifier>,
    pub leader: Cell<Leader>,
    pub turn_began: Cell<Instant>,
}

thread_local!(static CURRENT: RefCell<Option<Rc<Current>>> = const { RefCell::new(None) });

pub(super) struct Entered(());

impl Current {
    pub fn enter(self: &Rc<Self>) -> Entered {
        CURRENT.set(Some(self.clone()));
        Entered(())
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        CURRENT.set(None);
    }
}

pub(super) fn with<T>(action: impl FnOnce(&Current) -> T) -> T {
    CURRENT.with_borrow(|current| action(current.as_ref().expect("a loop is being turned")))
}

/// Starts a task, which runs later in this turn or in the next. Dropping the result does not end it.
pub fn spawn(future: impl Future<Output = ()> + 'static) -> Task {
    with(|current| current.scheduler.spawn(Box::pin(future)))
}

/// When this turn began. Its tasks share one reading of the clock.
pub fn now() -> Instant {
    with(|current| current.turn_began.get())
}

/// If true, long work would hold up the program's timers and handlers.
pub fn is_on_js_thread() -> bool {
    with(|current| current.leader.get() == Leader::JavaScript)
}

/// False once the loop is dropping its tasks, when no later turn will come.
pub fn is_running() -> bool {
    with(|current| current.scheduler.is_running())
}

/// For code that needs tokio's context.
pub fn enter_tokio<T>(action: impl FnOnce() -> T) -> T {
    with(|current| {
        let _context = current.notifier.tokio.enter();
        action()
    })
}

/// Keeps a panic from reaching other connections. `None` after one, which the panic hook has printed.
pub fn contain<T>(action: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(action)).ok()
}
