//! A loop's ends of the event queues. A doorbell rings once, at the end of the turn, for all its events.

use super::events::EventQueue;
use super::protocol::Kind;
use super::record;
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub struct EventSender {
    pub queue: Arc<EventQueue>,
    has_sent: Cell<bool>,
}

impl EventSender {
    pub fn emit(&self, kind: Kind, handle: Handle, value: u32, payload: Bytes) {
        self.has_sent.set(true);
        self.queue.push_event(kind, handle, value, payload);
    }

    /// For a payload that is still in pieces. They are joined as they are copied to JavaScript.
    pub fn emit_joined(&self, kind: Kind, handle: Handle, pieces: Vec<Bytes>) {
        self.has_sent.set(true);
        self.queue.push_attached(kind, handle, pieces);
    }

    /// False if the JavaScript thread has gone.
    pub fn send_request(&self, request: &record::Request) -> bool {
        self.has_sent.set(true);
        self.queue.push_request(request)
    }
}

#[derive(Default)]
pub struct EventSenders(RefCell<Vec<Rc<EventSender>>>);

impl EventSenders {
    pub fn to(&self, queue: Arc<EventQueue>) -> Rc<EventSender> {
        let mut senders = self.0.borrow_mut();
        if let Some(known) = senders.iter().find(|sender| Arc::ptr_eq(&sender.queue, &queue)) {
            return known.clone();
        }
        senders.retain(|sender| sender.queue.is_open());
        let sender = Rc::new(EventSender { queue, has_sent: Cell::new(false) });
        senders.push(sender.clone());
        sender
    }

    /// Rings for the events of this turn, and gives whether there were any. A thread that is making
    /// the turn of its home, `led_loop`, looks for itself.
    pub fn ring(&self, led_loop: Option<usize>) -> bool {
        let mut has_sent = false;
        for sender in self.0.borrow().iter().filter(|sender| sender.has_sent.take()) {
            has_sent = true;
            if led_loop.is_none() || sender.queue.home != led_loop {
                sender.queue.ring();
            }
        }
        has_sent
    }
}
