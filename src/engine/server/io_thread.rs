//! One I/O thread: a current-thread runtime, the connections that live on it, and what they
//! leave for its [`Carrier`].

use crate::engine::channel::lane::{Lane, Pushed};
use crate::engine::channel::mailbox::Mailbox;
use crate::engine::channel::record;
use crate::engine::exchange::Exchange;
use crate::engine::exchange::stats::Counters;
use crate::engine::net::socket::Rounds;
use crate::engine::proto::connection::Connection;
use crate::engine::runtime::table::{Handle, Kind, Table};
use crate::engine::server::Server;
use crate::engine::server::carrier::Carrier;
use bytes::Bytes;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::task::Poll;
use std::{future, io, thread};
use tokio::runtime::{Builder, LocalOptions};

/// Tasks run between two looks at the sockets, when there is always another to run.
const EVENT_INTERVAL: u32 = 128;

/// What other threads see of an I/O thread.
pub struct IoThread {
    pub mailbox: Mailbox,
    pub counters: Counters,
}

impl IoThread {
    pub fn new(io_threads: usize) -> Self {
        Self { mailbox: Mailbox::new(io_threads), counters: Counters::default() }
    }
}

/// What only the I/O thread itself touches.
pub struct Local {
    pub server: Arc<Server>,
    pub index: usize,
    pub exchanges: RefCell<Table<Rc<Exchange>>>,
    pub connections: RefCell<Table<Rc<Connection>>>,
    pub websockets: crate::engine::proto::ws::Registry,
    pub rounds: Rounds,
    pub to_ring: RefCell<Vec<Arc<Lane>>>,
    pub to_resume: RefCell<Vec<Rc<Connection>>>,
    /// The carrier is running, and will find what is queued for it without a wake-up.
    pub is_carrying: Cell<bool>,
    stopped: Cell<bool>,
}

pub fn spawn(server: Arc<Server>, index: usize) -> io::Result<()> {
    let (report, started) = mpsc::channel();
    thread::Builder::new().name(format!("unode-io-{index}")).spawn(move || {
        let runtime = Builder::new_current_thread()
            .enable_all()
            .event_interval(EVENT_INTERVAL)
            .thread_name("unode-blocking")
            .build_local(LocalOptions::default());
        let runtime = match runtime {
            Ok(runtime) => runtime,
            Err(error) => return drop(report.send(Err(error))),
        };
        let batcher = (server.config.open_batcher)();
        _ = report.send(Ok(()));
        let own = server.clone();
        // As a task it queues behind the connections, so it rings once for all of a turn.
        _ = runtime.block_on(runtime.spawn_local(async move {
            let waker = future::poll_fn(|cx| Poll::Ready(cx.waker().clone())).await;
            Carrier::run(Rc::new(Local::new(own, index, Rounds::new(batcher, waker)))).await;
        }));
        server.io_threads[index].mailbox.close();
    })?;
    started.recv().map_err(io::Error::other)?
}

impl Local {
    fn new(server: Arc<Server>, index: usize, rounds: Rounds) -> Self {
        Self {
            server,
            index,
            exchanges: RefCell::new(Table::new(Kind::Exchange, index)),
            connections: RefCell::new(Table::new(Kind::Connection, index)),
            websockets: Default::default(),
            rounds,
            to_ring: RefCell::default(),
            to_resume: RefCell::default(),
            is_carrying: Cell::new(false),
            stopped: Cell::new(false),
        }
    }

    pub fn shared(&self) -> &IoThread {
        &self.server.io_threads[self.index]
    }

    pub fn exchange(&self, handle: Handle) -> Option<Rc<Exchange>> {
        self.exchanges.borrow().get(handle).cloned()
    }

    pub fn connection(&self, handle: Handle) -> Option<Rc<Connection>> {
        self.connections.borrow().get(handle).cloned()
    }

    pub fn all_exchanges(&self) -> Vec<Rc<Exchange>> {
        self.exchanges.borrow().values().cloned().collect()
    }

    pub fn all_connections(&self) -> Vec<Rc<Connection>> {
        self.connections.borrow().values().cloned().collect()
    }

    /// Queues an event for JavaScript, which is woken at the end of this turn.
    pub fn emit(&self, lane: &Arc<Lane>, kind: record::Kind, handle: Handle, value: u32, payload: Bytes) {
        if lane.push_event(kind, handle, value, payload) == Pushed::NeedsRing {
            self.ring_later(lane);
        }
    }

    pub fn ring_later(&self, lane: &Arc<Lane>) {
        let mut lanes = self.to_ring.borrow_mut();
        if !lanes.iter().any(|known| Arc::ptr_eq(known, lane)) {
            lanes.push(lane.clone());
            self.wake_carrier();
        }
    }

    pub fn wake_carrier(&self) {
        if !self.is_carrying.get() {
            self.shared().mailbox.wake();
        }
    }

    /// Wakes a connection's task, by a shorter way if a command is the cause.
    pub fn resume(&self, connection: &Rc<Connection>) {
        if self.is_carrying.get() { self.to_resume.borrow_mut().push(connection.clone()) } else { connection.wake() }
    }

    /// False once tasks are being dropped, when no more can be spawned.
    pub fn is_running(&self) -> bool {
        !self.stopped.get()
    }

    pub fn stop(&self) {
        self.stopped.set(true);
    }
}
