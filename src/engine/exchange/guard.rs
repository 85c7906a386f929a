//! The ownership of a reply that is still to be delivered.
//!
//! The guard passes from the future that awaits the reply, to the reply's body, to the protocol.
//! Whoever drops it unfinished aborts the exchange, so no way of failing goes unreported.

use super::Exchange;
use super::state::{Event, State};
use crate::engine::channel::protocol::{AbortCause, Kind};
use bytes::Bytes;
use std::rc::Rc;

pub struct ReplyGuard {
    pub exchange: Rc<Exchange>,
    is_finished: bool,
}

impl ReplyGuard {
    pub(super) fn new(exchange: Rc<Exchange>) -> Self {
        exchange.registry.counters.in_flight.increment();
        Self { exchange, is_finished: false }
    }

    /// If true, JavaScript will take `finish` to mean that the operating system has the reply.
    pub fn is_watched(&self) -> bool {
        self.exchange.state.get().is_attended()
    }

    pub fn finish(mut self) {
        self.is_finished = true;
    }
}

impl Drop for ReplyGuard {
    fn drop(&mut self) {
        let exchange = &self.exchange;
        let counters = &exchange.registry.counters;
        let state = exchange.state.get();
        exchange.apply(Event::Close);
        if self.is_finished {
            if state.is_attended() {
                exchange.emit(Kind::Finished, 0, Bytes::new());
            }
            exchange.upload.wake();
        } else {
            if state.is_attended() || exchange.upload.is_delivering() {
                exchange.emit(Kind::Aborted, AbortCause::ClientLeft as u32, Bytes::new());
            }
            exchange.upload.stop();
            if state != State::TakenOver {
                counters.aborted.increment();
            }
        }
        exchange.end_sample();
        counters.in_flight.decrement();
        exchange.protocol.reply_ended(self.is_finished);
        exchange.release_if_over();
    }
}
