//! The sockets of a loop that have new frames to write. One task writes for them all, which spares
//! a broadcast the waking of each subscriber's own task.

use super::session::Session;
use crate::engine::runtime::{self, contain, yield_now};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

/// Sockets in a row, after which the turn may end.
const WRITE_BUDGET: usize = 16;

/// It has a task for as long as it is not empty.
#[derive(Default)]
pub struct FlushQueue(RefCell<VecDeque<Weak<Session>>>);

impl FlushQueue {
    pub fn push(self: &Rc<Self>, session: &Session) {
        if session.awaits_flush.replace(true) {
            return;
        }
        if self.0.borrow().is_empty() {
            runtime::spawn(self.clone().drain());
        }
        self.0.borrow_mut().push_back(session.own.clone());
    }

    async fn drain(self: Rc<Self>) {
        for count in 1usize.. {
            let Some(session) = self.0.borrow_mut().pop_front() else { return };
            if let Some(session) = session.upgrade() {
                session.awaits_flush.set(false);
                if contain(|| session.flush()).is_none() {
                    contain(|| session.abort(""));
                }
            }
            if count.is_multiple_of(WRITE_BUDGET) {
                yield_now().await;
            }
        }
    }
}
