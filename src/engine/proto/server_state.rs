//! What the connections of one server share over all its loops: its settings, their number, and
//! whether it is closing.

use super::Config;
use super::ws::TopicCounts;
use crate::engine::channel::EventQueues;
use crate::engine::channel::protocol::{Kind, Refusal};
use crate::engine::channel::record::push_field;
use crate::engine::content::rate_limits::RateLimits;
use crate::engine::metrics::Cause;
use crate::engine::net::Limits;
use crate::engine::runtime::table::Handle;
use parking_lot::Mutex;
use socket2::Socket;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};

pub struct ServerState {
    pub config: Config,
    pub limits: Arc<Limits>,
    pub queues: EventQueues,
    pub topics: TopicCounts,
    /// Sockets that tunnels have let go of, until JavaScript takes them.
    pub detached: Mutex<Vec<(Handle, Socket)>>,
    pub rate_limits: RateLimits,
    connections: AtomicUsize,
    admitted: AtomicUsize,
    is_closing: AtomicBool,
    /// Its listener has closed, so no connection can follow the last.
    has_stopped_accepting: AtomicBool,
}

/// Counts a connection from its acceptance, on whichever loop it ends up.
pub struct ConnectionPermit {
    server: Arc<ServerState>,
    /// How many were admitted before it.
    pub serial: usize,
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        self.server.connections.fetch_sub(1, SeqCst);
        self.server.announce_if_drained();
    }
}

impl ServerState {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            limits: Arc::default(),
            queues: EventQueues::default(),
            topics: TopicCounts::default(),
            detached: Mutex::default(),
            rate_limits: RateLimits::default(),
            connections: AtomicUsize::new(0),
            admitted: AtomicUsize::new(0),
            is_closing: AtomicBool::new(false),
            has_stopped_accepting: AtomicBool::new(false),
        }
    }

    /// `None` when the server has as many connections as it may.
    pub fn admit(self: &Arc<Self>) -> Option<ConnectionPermit> {
        if self.limits.max_connections.is_reached_by(self.connections()) {
            return None;
        }
        self.connections.fetch_add(1, SeqCst);
        Some(ConnectionPermit { server: self.clone(), serial: self.admitted.fetch_add(1, Relaxed) })
    }

    /// The serial number of the next connection.
    pub fn admitted(&self) -> usize {
        self.admitted.load(Relaxed)
    }

    pub fn take_detached(&self, connection: Handle) -> Option<Socket> {
        let mut detached = self.detached.lock();
        let at = detached.iter().position(|(handle, _)| *handle == connection)?;
        Some(detached.swap_remove(at).1)
    }

    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    pub fn is_closing(&self) -> bool {
        self.is_closing.load(Relaxed)
    }

    pub fn begin_closing(&self) {
        self.is_closing.store(true, SeqCst);
    }

    /// Every JavaScript thread then hears when the last connection has closed.
    pub fn note_listener_closed(&self) {
        self.has_stopped_accepting.store(true, SeqCst);
        self.announce_if_drained();
    }

    fn announce_if_drained(&self) {
        if self.has_stopped_accepting.load(SeqCst) && self.connections() == 0 {
            self.queues.announce_drained();
        }
    }

    #[cold]
    pub fn count_refusal(&self, cause: Cause) {
        self.config.metrics.as_ref().inspect(|metrics| metrics.count_refusal(cause));
    }

    /// For a client that never became a connection.
    #[cold]
    pub fn report_refusal(&self, refusal: Refusal, mut facts: Vec<u8>, reason: &str) {
        match refusal {
            Refusal::TooManyConnections => self.count_refusal(Cause::MaxConnections),
            Refusal::HandshakeAbandoned => {}
            _ => self.count_refusal(Cause::TlsHandshake),
        }
        if self.config.node_compat {
            push_field(&mut facts, "reason", reason.replace('\n', " ").as_bytes());
            self.queues.send_notice(Kind::ClientRefused, refusal as u32, facts.into());
        }
    }
}
