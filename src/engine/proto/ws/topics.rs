//! Who subscribes to what. Each I/O thread knows its own subscribers, and the server their number.

use super::deflate_queue::InlineBudget;
use super::event_streams::StreamSubscribers;
use super::flush_queue::FlushQueue;
use super::series::Series;
use super::session::Session;
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use parking_lot::RwLock;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Subscribers by topic, over all threads. It changes at once, ahead of the I/O threads.
#[derive(Default)]
pub struct TopicCounts {
    counts: RwLock<HashMap<Bytes, u32>>,
    changes: AtomicUsize,
}

impl TopicCounts {
    pub fn get(&self, topic: &[u8]) -> u32 {
        self.counts.read().get(topic).copied().unwrap_or(0)
    }

    /// How many subscriptions have ever begun or ended. Each is counted after its command is posted.
    pub(super) fn changes(&self) -> usize {
        self.changes.load(Relaxed)
    }

    /// Gives the new count.
    pub(super) fn add(&self, topic: Bytes) -> u32 {
        self.changes.fetch_add(1, Relaxed);
        *self.counts.write().entry(topic).and_modify(|count| *count += 1).or_insert(1)
    }

    /// Gives the new count.
    pub(super) fn remove(&self, topic: &[u8]) -> u32 {
        self.changes.fetch_add(1, Relaxed);
        let mut counts = self.counts.write();
        let Some(count) = counts.get_mut(topic) else { return 0 };
        *count -= 1;
        let left = *count;
        if left == 0 {
            counts.remove(topic);
        }
        left
    }
}

/// The sockets of one I/O thread.
#[derive(Default)]
pub struct Registry {
    sessions: RefCell<HashMap<Handle, Registration>>,
    subscribers: RefCell<HashMap<Bytes, HashMap<Handle, Rc<Session>>>>,
    pub(super) streams: StreamSubscribers,
    pub(super) flush_queue: Rc<FlushQueue>,
    pub(super) inline_budget: InlineBudget,
}

struct Registration {
    session: Rc<Session>,
    topics: HashSet<Bytes>,
}

impl Registry {
    pub(super) fn get(&self, socket: Handle) -> Option<Rc<Session>> {
        self.sessions.borrow().get(&socket).map(|entry| entry.session.clone())
    }

    pub(super) fn insert(&self, session: Rc<Session>) {
        self.sessions.borrow_mut().insert(session.handle, Registration { session, topics: HashSet::new() });
    }

    pub(super) fn remove(&self, socket: Handle) {
        let Some(entry) = self.sessions.borrow_mut().remove(&socket) else { return };
        entry.topics.iter().for_each(|topic| self.unsubscribe(socket, topic));
    }

    pub(super) fn subscribe(&self, socket: Handle, topic: Bytes) {
        if let Some(entry) = self.sessions.borrow_mut().get_mut(&socket) {
            entry.topics.insert(topic.clone());
            self.subscribers.borrow_mut().entry(topic).or_default().insert(socket, entry.session.clone());
        }
    }

    pub(super) fn unsubscribe(&self, socket: Handle, topic: &[u8]) {
        if let Some(entry) = self.sessions.borrow_mut().get_mut(&socket) {
            entry.topics.remove(topic);
        }
        let mut subscribers = self.subscribers.borrow_mut();
        let Some(sockets) = subscribers.get_mut(topic) else { return };
        sockets.remove(&socket);
        if sockets.is_empty() {
            subscribers.remove(topic);
        } else if sockets.len() < sockets.capacity() / 8 {
            // Fanning out takes as long as the table is large.
            sockets.shrink_to_fit();
        }
    }

    pub(super) fn evict(&self, topic: &[u8]) {
        self.streams.evict(topic);
        self.subscribers.borrow().get(topic).into_iter().flat_map(HashMap::values).for_each(|session| session.evict());
    }

    pub(super) fn publish(&self, series: &Series) {
        let closed = series.close();
        self.streams.publish(&series.topic, &closed.publications);
        let subscribers = self.subscribers.borrow();
        let Some(sockets) = subscribers.get(&series.topic) else { return };
        for (_, session) in sockets.iter().filter(|(socket, _)| **socket != series.sender) {
            session.deliver_all(closed);
        }
    }
}
