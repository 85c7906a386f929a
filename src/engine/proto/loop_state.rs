//! What lives on one loop: its connections, exchanges and WebSockets. Commands are run against it.

use super::{Connection, ServerState, ws};
use crate::engine::channel::{EventSender, EventSenders};
use crate::engine::content::Dispatcher;
use crate::engine::exchange::Exchanges;
use crate::engine::exchange::stats::Counters;
use crate::engine::net::{Batcher, IoBatch};
use crate::engine::runtime::table::{Handle, Kind, Table};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

pub struct LoopState {
    pub server: Arc<ServerState>,
    pub index: usize,
    pub exchanges: Rc<Exchanges>,
    pub senders: EventSenders,
    pub io_batch: Rc<IoBatch>,
    pub(super) dispatcher: Rc<Dispatcher>,
    pub(super) connections: RefCell<Table<Rc<Connection>>>,
    pub(super) websockets: ws::Registry,
}

impl LoopState {
    pub fn new(
        server: Arc<ServerState>,
        index: usize,
        counters: Arc<Counters>,
        batcher: Option<&'static dyn Batcher>,
    ) -> Self {
        let config = &server.config;
        let metrics = config.metrics.as_ref().map(|metrics| metrics.of_loop(index));
        Self {
            index,
            exchanges: Rc::new(Exchanges::new(index, counters, server.limits.clone(), metrics.clone())),
            senders: EventSenders::default(),
            io_batch: Rc::new(IoBatch::new(batcher, server.limits.clone(), metrics)),
            dispatcher: Rc::new(Dispatcher::new(
                config.routes.clone(),
                config.compression.clone(),
                config.cache.clone(),
                config.require_host,
            )),
            connections: RefCell::new(Table::new(Kind::Connection, index)),
            websockets: ws::Registry::default(),
            server,
        }
    }

    pub fn connection(&self, handle: Handle) -> Option<Rc<Connection>> {
        self.connections.borrow().get(handle).cloned()
    }

    pub fn all_connections(&self) -> Vec<Rc<Connection>> {
        self.connections.borrow().values().cloned().collect()
    }

    /// The way to the JavaScript thread that gets this loop's next connection.
    pub(super) fn choose_sender(&self) -> Option<Rc<EventSender>> {
        self.server.queues.choose(self.index).map(|queue| self.senders.to(queue))
    }
}
