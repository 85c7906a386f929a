//! Streams of server-sent events as subscribers, beside WebSockets. A publication is written to
//! their replies as one event, without JavaScript.

use super::outgoing::Outgoing;
use crate::engine::channel::CommandSender;
use crate::engine::exchange::Exchange;
use crate::engine::proto::{LoopState, ServerState};
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::{Rc, Weak};
use std::sync::Arc;

/// The subscribed streams of one loop.
#[derive(Default)]
pub(super) struct StreamSubscribers(RefCell<HashMap<Bytes, BTreeMap<Handle, Weak<Exchange>>>>);

impl StreamSubscribers {
    fn insert(&self, topic: Bytes, stream: &Rc<Exchange>) {
        self.0.borrow_mut().entry(topic).or_default().insert(stream.handle, Rc::downgrade(stream));
    }

    fn remove(&self, topic: &[u8], stream: Handle) {
        let mut topics = self.0.borrow_mut();
        if topics.get_mut(topic).is_some_and(|streams| streams.remove(&stream).is_some() && streams.is_empty()) {
            topics.remove(topic);
        }
    }

    pub fn publish(&self, topic: &[u8], publications: &[Arc<Outgoing>]) {
        if let Some(streams) = self.0.borrow().get(topic) {
            let mut events = Vec::new();
            publications.iter().for_each(|publication| push_event(&mut events, &publication.message.data));
            let events = Bytes::from(events);
            streams.values().filter_map(Weak::upgrade).for_each(|stream| stream.write_publication(events.clone()));
        }
    }

    /// Breaks off the streams that have missed a publication.
    pub fn evict(&self, topic: &[u8]) {
        if let Some(streams) = self.0.borrow().get(topic) {
            streams.values().filter_map(Weak::upgrade).for_each(|stream| stream.evict());
        }
    }
}

/// Each line goes under `data`, so that none can pass for another field.
fn push_event(event: &mut Vec<u8>, mut rest: &[u8]) {
    event.reserve(rest.len() + 8);
    loop {
        let end = memchr::memchr2(b'\r', b'\n', rest);
        [b"data: ", &rest[..end.unwrap_or(rest.len())], b"\n"].iter().for_each(|part| event.extend_from_slice(part));
        let Some(end) = end else { break };
        rest = &rest[end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 }..];
    }
    event.push(b'\n');
}

/// The subscribed streams of one JavaScript thread, as that thread sees them.
pub struct EventStreams {
    server: Arc<ServerState>,
    commands: Rc<CommandSender<LoopState>>,
    topics: HashMap<Handle, BTreeSet<Bytes>>,
}

impl EventStreams {
    pub fn new(server: Arc<ServerState>, commands: Rc<CommandSender<LoopState>>) -> Self {
        Self { server, commands, topics: HashMap::new() }
    }

    pub fn subscribe(&mut self, stream: Handle, topic: Bytes) {
        if self.topics.entry(stream).or_default().insert(topic.clone()) {
            let own = topic.clone();
            // First, so that a thread that sees the count publishes after the subscription.
            self.commands.run(stream, move |state| {
                state.exchanges.get(stream).inspect(|exchange| state.websockets.streams.insert(own, exchange));
            });
            self.server.topics.add(topic);
        }
    }

    pub fn unsubscribe(&mut self, stream: Handle, topic: &[u8]) {
        if let Some(topic) = self.topics.get_mut(&stream).and_then(|topics| topics.take(topic)) {
            self.leave(stream, topic);
        }
    }

    pub fn forget(&mut self, stream: Handle) {
        self.topics.remove(&stream).into_iter().flatten().for_each(|topic| self.leave(stream, topic));
    }

    fn leave(&self, stream: Handle, topic: Bytes) {
        let own = topic.clone();
        self.commands.run(stream, move |state| state.websockets.streams.remove(&own, stream));
        self.server.topics.remove(&topic);
    }
}

impl Drop for EventStreams {
    fn drop(&mut self) {
        for (stream, topics) in std::mem::take(&mut self.topics) {
            topics.into_iter().for_each(|topic| self.leave(stream, topic));
        }
    }
}
