//! What the request bodies of one connection may have waiting in JavaScript, together.
//!
//! Each body may always have a little, so that those which are not read stop no other.

use crate::engine::channel::protocol::SHARED_GRANT_STEP;
use std::cell::Cell;
use std::rc::Rc;

const BUDGET: usize = 1024 * 1024;

#[derive(Clone, Default)]
pub struct UploadBudget(Rc<Cell<usize>>);

impl UploadBudget {
    pub fn share(&self) -> Share {
        Share { budget: self.clone(), waiting: Cell::new(0), is_read: Cell::new(false) }
    }
}

/// One body's part. Dropping it gives that back.
pub struct Share {
    budget: UploadBudget,
    waiting: Cell<usize>,
    is_read: Cell<bool>,
}

impl Share {
    /// While it is false, JavaScript owes a grant.
    pub(super) fn has_room(&self) -> bool {
        self.waiting.get() < SHARED_GRANT_STEP || self.budget.0.get() < BUDGET
    }

    pub(super) fn spend(&self, cost: usize) {
        self.waiting.update(|waiting| waiting + cost);
        self.budget.0.update(|spent| spent + cost);
    }

    /// The first grant only widens the body's window. The others are for what has been read.
    pub(super) fn grant(&self, cost: usize) {
        if self.is_read.replace(true) {
            let cost = cost.min(self.waiting.get());
            self.waiting.update(|waiting| waiting - cost);
            self.budget.0.update(|spent| spent - cost);
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.0.update(|spent| spent - self.waiting.get());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spent_budget_leaves_each_body_one_step() {
        let budget = UploadBudget::default();
        let (unread, read) = (budget.share(), budget.share());
        unread.spend(BUDGET);
        assert!(read.has_room() && !unread.has_room());
        read.spend(SHARED_GRANT_STEP);
        read.grant(192 * 1024);
        assert!(!read.has_room());
        read.grant(SHARED_GRANT_STEP);
        assert!(read.has_room());
        read.spend(SHARED_GRANT_STEP);
        drop(unread);
        assert!(read.has_room());
    }
}
