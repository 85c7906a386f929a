//! The times by which JavaScript must begin its replies, and the task that answers 503 for those that are late.
//!
//! A loop has one timer for all its deadlines, and none while it has no deadline. The timer is not moved
//! when a reply comes in time, so steady traffic pays for it once per timeout and not once per request.

use super::Exchanges;
use crate::engine::runtime::table::Handle;
use crate::engine::runtime::{self, Instant, LazyTimer, Task};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

#[derive(Default)]
pub(super) struct Deadlines {
    /// Of live exchanges, earliest first.
    queue: RefCell<BTreeSet<(Instant, Handle)>>,
    /// The task, while there is one, and the time by which it will look at the queue.
    watch: RefCell<Option<(Task, Instant)>>,
}

impl Exchanges {
    pub(super) fn add_deadline(self: &Rc<Self>, deadline: Instant, handle: Handle) {
        self.deadlines.queue.borrow_mut().insert((deadline, handle));
        match &mut *self.deadlines.watch.borrow_mut() {
            Some((task, next_look)) if deadline < *next_look => task.wake(),
            Some(_) => {}
            watch => {
                let (exchanges, mut timer) = (self.clone(), LazyTimer::default());
                *watch = Some((runtime::spawn(poll_fn(move |cx| exchanges.poll_deadlines(&mut timer, cx))), deadline));
            }
        }
    }

    pub(super) fn remove_deadline(&self, deadline: Instant, handle: Handle) {
        self.deadlines.queue.borrow_mut().remove(&(deadline, handle));
    }

    /// Ready once no deadline is left.
    fn poll_deadlines(&self, timer: &mut LazyTimer, cx: &mut Context) -> Poll<()> {
        let Deadlines { queue, watch } = &self.deadlines;
        loop {
            let Some((deadline, handle)) = queue.borrow().first().copied() else {
                watch.take();
                return Poll::Ready(());
            };
            if let Some((_, next_look)) = &mut *watch.borrow_mut() {
                *next_look = deadline;
            }
            ready!(timer.poll_until(deadline, cx));
            self.remove_deadline(deadline, handle);
            self.get(handle).inspect(|exchange| exchange.time_out());
        }
    }
}
