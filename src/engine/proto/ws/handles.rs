//! The sockets of one JavaScript thread, as that thread sees them. Every answer is given at once,
//! from what the I/O threads have last said, and the work follows through their command queues.
//! Nothing here may wait for them: past a limit, a message is refused.

use super::burst::Burst;
use super::codec::CloseFrame;
use super::deflate_queue::MAX_QUEUED;
use super::driver::{self, SessionGuard};
use super::frames::LONGEST_HEAD;
use super::outgoing::Outgoing;
use super::series::{MAX_SERIES, Series};
use super::session::Session;
use super::throttle::SendThrottle;
use super::{Message, Opcode, Settings, code};
use crate::engine::channel::protocol::SendStatus;
use crate::engine::channel::{CommandSender, EventQueue, protocol};
use crate::engine::proto::{LoopState, ServerState};
use crate::engine::runtime::table::{Handle, Kind};
use bytes::Bytes;
use http::StatusCode;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// What may be on its way to a socket that has not yet refused data, unless `max_backpressure` is more.
const MAX_BURST: usize = 8 * 1024 * 1024;

/// How far a socket is behind. Only its I/O thread writes this.
#[derive(Default)]
pub(super) struct SendBacklog {
    /// The size of all the messages that have reached the I/O thread.
    arrived: AtomicUsize,
    backlog: AtomicUsize,
    /// The operating system has refused part of the backlog, so it is the client that is slow.
    blocked: AtomicBool,
}

impl SendBacklog {
    pub fn count_arrival(&self, size: usize) {
        self.arrived.store(self.arrived.load(Relaxed).wrapping_add(size), Release);
    }

    pub fn set_backlog(&self, backlog: usize, blocked: bool) {
        self.backlog.store(backlog, Relaxed);
        self.blocked.store(blocked, Relaxed);
    }
}

struct Entry {
    send_backlog: Arc<SendBacklog>,
    sent: usize,
    max_backpressure: usize,
    topics: BTreeSet<Bytes>,
}

impl Entry {
    fn buffered(&self) -> usize {
        self.sent.wrapping_sub(self.send_backlog.arrived.load(Acquire)) + self.send_backlog.backlog.load(Relaxed)
    }

    /// What `send` gives for a message of this length.
    fn judge(&self, length: usize, compress: bool) -> SendStatus {
        let (buffered, blocked) = (self.buffered(), self.send_backlog.blocked.load(Relaxed));
        // A burst that is still to be compressed may well fit into the socket afterwards.
        let max_burst = if compress { MAX_QUEUED } else { MAX_BURST };
        if buffered > self.max_backpressure && (blocked || buffered > max_burst) {
            SendStatus::Dropped
        } else if blocked || buffered + LONGEST_HEAD + length > self.max_backpressure {
            SendStatus::Backpressure
        } else {
            SendStatus::Success
        }
    }
}

/// The last command that was posted. More may join it, since nothing lies between.
enum Last {
    Burst(Arc<Burst>),
    /// With the count of changes to subscriptions by then. Another thread's change may lie between.
    Series(Arc<Series>, usize),
    Other,
}

pub struct WebSocketHandles {
    server: Arc<ServerState>,
    commands: Rc<CommandSender<LoopState>>,
    queue: Arc<EventQueue>,
    sockets: HashMap<Handle, Entry>,
    throttle: SendThrottle,
    last: Last,
    /// The topics of refused publications, each with the count of changes to subscriptions by then.
    evicted: HashMap<Bytes, usize>,
}

impl WebSocketHandles {
    pub fn new(server: Arc<ServerState>, commands: Rc<CommandSender<LoopState>>, queue: Arc<EventQueue>) -> Self {
        Self {
            server,
            commands,
            queue,
            sockets: HashMap::new(),
            throttle: SendThrottle::default(),
            last: Last::Other,
            evicted: HashMap::new(),
        }
    }

    /// Answers an exchange with `handshake`, and gives the handle of the socket that it becomes.
    /// If it is too late for that, the socket closes at once.
    pub fn upgrade(&mut self, exchange: Handle, connection: Handle, handshake: Vec<u8>, settings: Settings) -> Handle {
        let socket = connection.with_kind(Kind::WebSocket);
        let (send_backlog, queue) = (Arc::new(SendBacklog::default()), self.queue.clone());
        let max_backpressure = settings.max_backpressure;
        self.sockets.insert(
            socket,
            Entry { send_backlog: send_backlog.clone(), sent: 0, max_backpressure, topics: BTreeSet::new() },
        );
        self.post(socket, 0, move |state| {
            let events = state.senders.to(queue);
            let opened = state.exchanges.get(exchange).and_then(|exchange| {
                let session =
                    Session::new(socket, state.connection(connection)?, events.clone(), send_backlog, settings)?;
                let guard = SessionGuard::new(session);
                let takeover = move |transport, unread| Box::pin(driver::run(guard, transport, unread, handshake)) as _;
                let is_taken = exchange.take_over(Box::new(takeover));
                if is_taken {
                    exchange.label_status(StatusCode::SWITCHING_PROTOCOLS);
                }
                Some(is_taken)
            });
            match opened {
                Some(true) => state.exchanges.counters.count_status(StatusCode::SWITCHING_PROTOCOLS),
                // Dropping the guard has reported the close.
                Some(false) => {}
                None => events.emit(protocol::Kind::WebSocketClosed, socket, code::ABNORMAL.into(), Bytes::new()),
            }
        });
        socket
    }

    pub fn send(&mut self, socket: Handle, message: Message) -> SendStatus {
        let Some(entry) = self.sockets.get_mut(&socket).filter(|_| !self.throttle.is_full()) else {
            return SendStatus::Dropped;
        };
        let (status, size) = (entry.judge(message.data.len(), message.compress), message.size());
        if status != SendStatus::Dropped {
            entry.sent = entry.sent.wrapping_add(size);
            self.on_session(socket, size, |session| session.send(message));
        }
        status
    }

    /// The same for a whole, uncompressed message, which can be framed at once.
    pub fn send_plain(&mut self, socket: Handle, opcode: Opcode, data: &[u8]) -> SendStatus {
        let Some(entry) = self.sockets.get_mut(&socket).filter(|_| !self.throttle.is_full()) else {
            return SendStatus::Dropped;
        };
        let status = entry.judge(data.len(), false);
        if status == SendStatus::Dropped {
            return status;
        }
        if let Last::Burst(burst) = &self.last
            && let Some(size) = burst.add(socket, opcode, data)
        {
            entry.sent = entry.sent.wrapping_add(size);
            self.count_posted(size);
        } else {
            let (burst, size) = Burst::new(socket, opcode, data);
            entry.sent = entry.sent.wrapping_add(size);
            let posted = burst.clone();
            self.post(socket, size, move |state| {
                let frames = posted.take();
                _ = state.websockets.get(socket).map(|session| session.send_frames(frames));
            });
            self.last = Last::Burst(burst);
        }
        status
    }

    /// Bytes that the operating system has not yet taken.
    pub fn buffered(&self, socket: Handle) -> usize {
        self.sockets.get(&socket).map_or(0, Entry::buffered)
    }

    /// Asks for one event, once all that has been sent so far is written.
    pub fn request_drain(&mut self, socket: Handle) {
        self.on_session(socket, 0, Session::request_drain);
    }

    /// JavaScript has handled events of this size.
    pub fn acknowledge(&mut self, socket: Handle, size: usize) {
        self.on_session(socket, 0, move |session| session.acknowledge(size));
    }

    /// Closes with a close frame. It must also follow a close that the engine has reported.
    pub fn end(&mut self, socket: Handle, code: u16, reason: Bytes) {
        self.on_session(socket, 0, move |session| session.end(CloseFrame { code, reason }));
        self.forget(socket);
    }

    pub fn terminate(&mut self, socket: Handle) {
        self.on_session(socket, 0, Session::terminate);
        self.forget(socket);
    }

    fn forget(&mut self, socket: Handle) {
        for topic in self.sockets.remove(&socket).into_iter().flat_map(|entry| entry.topics) {
            self.server.topics.remove(&topic);
        }
    }

    /// Gives the topic's new count, unless nothing has changed.
    pub fn subscribe(&mut self, socket: Handle, topic: Bytes) -> Option<u32> {
        self.sockets.get_mut(&socket)?.topics.insert(topic.clone()).then_some(())?;
        let own = topic.clone();
        // First, so that a thread that sees the count publishes after the subscription.
        self.post(socket, topic.len(), move |state| state.websockets.subscribe(socket, own));
        Some(self.server.topics.add(topic))
    }

    /// Gives the topic's new count, unless nothing has changed.
    pub fn unsubscribe(&mut self, socket: Handle, topic: &[u8]) -> Option<u32> {
        let own = self.sockets.get_mut(&socket)?.topics.take(topic)?;
        self.post(socket, topic.len(), move |state| state.websockets.unsubscribe(socket, &own));
        Some(self.server.topics.remove(topic))
    }

    pub fn topics(&self, socket: Handle) -> Option<&BTreeSet<Bytes>> {
        self.sockets.get(&socket).map(|entry| &entry.topics)
    }

    /// Sends to every subscriber but `sender`. False if the topic has no other, or it is refused.
    pub fn publish(&mut self, topic: Bytes, message: Message, sender: Handle) -> bool {
        let own = self.topics(sender).is_some_and(|topics| topics.contains(&topic));
        if self.server.topics.get(&topic) <= own.into() {
            return false;
        }
        if self.throttle.is_full() {
            self.evict(topic);
            return false;
        }
        self.evicted.clear();
        let (size, publication) = (topic.len() + message.size(), Outgoing::new(message, true));
        let changes = self.server.topics.changes();
        if !matches!(&self.last, Last::Series(series, at) if *at == changes && series.add(&topic, sender, &publication))
        {
            let series = Series::new(topic, sender, publication);
            // A large one must not be kept alive until the next command.
            self.last = if size <= MAX_SERIES { Last::Series(series.clone(), changes) } else { Last::Other };
            self.commands.run_everywhere(move |state| state.websockets.publish(&series));
        }
        self.count_posted(size);
        true
    }

    /// Keeps the next publication behind a command that was posted by other means.
    pub fn end_series(&mut self) {
        if let Last::Series(..) = self.last {
            self.last = Last::Other;
        }
    }

    /// Closes the subscribers that miss a publication. Once is enough, unless one may have joined.
    fn evict(&mut self, topic: Bytes) {
        self.last = Last::Other;
        let changes = self.server.topics.changes();
        if self.evicted.insert(topic.clone(), changes) != Some(changes) {
            self.commands.run_everywhere_now(move |state| state.websockets.evict(&topic));
        }
    }

    fn on_session(&mut self, socket: Handle, size: usize, action: impl FnOnce(&Session) + Send + 'static) {
        self.post(socket, size, move |state| _ = state.websockets.get(socket).as_deref().map(action));
    }

    fn post(&mut self, socket: Handle, size: usize, job: impl FnOnce(&Rc<LoopState>) + Send + 'static) {
        self.last = Last::Other;
        self.commands.run(socket, job);
        self.count_posted(size);
    }

    fn count_posted(&mut self, size: usize) {
        if let Some(marker) = self.throttle.count(size) {
            self.commands.run_everywhere_now(move |_| drop(marker));
        }
    }
}

impl Drop for WebSocketHandles {
    fn drop(&mut self) {
        for topic in self.sockets.values().flat_map(|entry| &entry.topics) {
            self.server.topics.remove(topic);
        }
    }
}
