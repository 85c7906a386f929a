//! The live exchanges of one loop, by their handles.

use super::deadlines::Deadlines;
use super::stats::Counters;
use super::{Exchange, Protocol, ReplyGuard};
use crate::engine::channel::EventSender;
use crate::engine::metrics::LoopMetrics;
use crate::engine::net::Limits;
use crate::engine::runtime::table::{Handle, Kind, Table};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

pub struct Exchanges {
    table: RefCell<Table<Rc<Exchange>>>,
    pub counters: Arc<Counters>,
    pub(super) limits: Arc<Limits>,
    pub(super) deadlines: Deadlines,
    pub(super) metrics: Option<LoopMetrics>,
}

impl Exchanges {
    pub fn new(loop_index: usize, counters: Arc<Counters>, limits: Arc<Limits>, metrics: Option<LoopMetrics>) -> Self {
        Self {
            table: RefCell::new(Table::new(Kind::Exchange, loop_index)),
            counters,
            limits,
            deadlines: Deadlines::default(),
            metrics,
        }
    }

    /// `None` if the loop can hold no more. Otherwise `protocol` will hear the exchange end.
    pub fn open(self: &Rc<Self>, protocol: Rc<dyn Protocol>, events: Rc<EventSender>) -> Option<ReplyGuard> {
        let make = |handle| Rc::new(Exchange::new(handle, self.clone(), protocol, events));
        let exchange = self.table.borrow_mut().insert(make)?.clone();
        self.counters.handles.increment();
        Some(ReplyGuard::new(exchange))
    }

    pub fn get(&self, handle: Handle) -> Option<Rc<Exchange>> {
        self.table.borrow().get(handle).cloned()
    }

    pub fn all(&self) -> Vec<Rc<Exchange>> {
        self.table.borrow().values().cloned().collect()
    }

    pub(super) fn remove(&self, handle: Handle) {
        let removed = self.table.borrow_mut().remove(handle);
        debug_assert!(removed.is_some(), "an exchange ends once");
        self.counters.handles.decrement();
    }
}
