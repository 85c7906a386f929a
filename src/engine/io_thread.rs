//! One I/O thread: a current-thread runtime, the connections that live on it, and the task that
//! carries its traffic to and from JavaScript.

use super::connection::Connection;
use super::exchange::Exchange;
use super::lane::{Lane, Pushed};
use super::mailbox::{Command, Mailbox};
use super::record;
use super::server::Server;
use super::socket::Rounds;
use super::stats::Counters;
use super::table::{Handle, Kind, Table};
use bytes::Bytes;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::task::Poll;
use std::time::Duration;
use std::{future, io, pin, thread};
use tokio::runtime::{Builder, LocalOptions};
use tokio::task::unconstrained;
use tokio::time::{Instant, sleep};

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
    pub(super) exchanges: RefCell<Table<Rc<Exchange>>>,
    pub(super) connections: RefCell<Table<Rc<Connection>>>,
    pub(super) websockets: super::websocket::Registry,
    pub(super) rounds: Rounds,
    to_ring: RefCell<Vec<Arc<Lane>>>,
    to_resume: RefCell<Vec<Rc<Connection>>>,
    /// `carry` is running, and will find what is queued for it without a wake-up.
    is_carrying: Cell<bool>,
    stopped: Cell<bool>,
}

pub(super) fn spawn(server: Arc<Server>, index: usize) -> io::Result<()> {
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
            let carrier = future::poll_fn(|cx| Poll::Ready(cx.waker().clone())).await;
            Rc::new(Local::new(own, index, Rounds::new(batcher, carrier))).carry().await;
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

    pub(super) fn ring_later(&self, lane: &Arc<Lane>) {
        let mut lanes = self.to_ring.borrow_mut();
        if !lanes.iter().any(|known| Arc::ptr_eq(known, lane)) {
            lanes.push(lane.clone());
            self.wake_carrier();
        }
    }

    pub(super) fn wake_carrier(&self) {
        if !self.is_carrying.get() {
            self.shared().mailbox.wake();
        }
    }

    /// Wakes a connection's task, by a shorter way if a command is the cause.
    pub(super) fn resume(&self, connection: &Rc<Connection>) {
        if self.is_carrying.get() { self.to_resume.borrow_mut().push(connection.clone()) } else { connection.wake() }
    }

    /// False once tasks are being dropped, when no more can be spawned.
    pub(super) fn is_running(&self) -> bool {
        !self.stopped.get()
    }

    pub(super) fn stop(&self) {
        self.stopped.set(true);
    }

    /// Obeys commands, reads, rings doorbells and sends what is held. While there is traffic it also looks at the
    /// mailbox by a timer; an idle thread has none.
    async fn carry(self: Rc<Self>) {
        let mailbox = &self.shared().mailbox;
        let (mut commands, mut readable) = (Vec::new(), Vec::new());
        let mut tick = pin::pin!(sleep(Duration::ZERO));
        let (mut watching, mut had_traffic) = (false, false);
        let (pace, mut looks) = (mailbox.pace, 0);
        future::poll_fn(|cx| {
            mailbox.register(cx.waker());
            if watching && tick.is_elapsed() && !had_traffic {
                watching = false;
                mailbox.set_watched(false);
            }
            mailbox.collect(&mut commands);
            had_traffic |= !commands.is_empty();
            self.is_carrying.set(true);
            for command in commands.drain(..) {
                // The panic has been reported; the other commands belong to other requests.
                _ = catch_unwind(AssertUnwindSafe(|| self.obey(command)));
            }
            self.rounds.take_readable(&mut readable);
            let arrivals = readable.len();
            self.poll_connections(&mut readable);
            self.is_carrying.set(false);
            had_traffic |= !self.to_ring.borrow().is_empty();
            if had_traffic && (!watching || tick.is_elapsed()) {
                (watching, had_traffic) = (true, false);
                mailbox.set_watched(true);
                tick.as_mut().reset(Instant::now() + pace.watch_interval);
                // The connections may have spent the budget, and the waker must be stored.
                if pin::pin!(unconstrained(tick.as_mut())).poll(cx).is_ready() {
                    cx.waker().wake_by_ref();
                }
            }
            if arrivals > 1 && looks < pace.extra_looks && !self.to_ring.borrow().is_empty() {
                looks += 1;
                // It comes back after the runtime has looked at the sockets.
                _ = pin::pin!(tokio::task::yield_now()).poll(cx);
            } else {
                looks = 0;
                self.to_ring.borrow_mut().drain(..).for_each(|lane| lane.ring());
            }
            self.rounds.release();
            if self.stopped.get() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    /// Polls those that have input or a reply.
    fn poll_connections(&self, readable: &mut Vec<Handle>) {
        let mut lines = Vec::with_capacity(readable.len());
        for connection in readable.drain(..).filter_map(|handle| self.connection(handle)) {
            lines.extend(connection.line().filter(|line| line.claim()));
            self.to_resume.borrow_mut().push(connection);
        }
        self.rounds.read(&lines);
        drop(lines);
        for index in 0.. {
            let Some(connection) = self.to_resume.borrow().get(index).cloned() else { break };
            connection.task.poll_now();
        }
        self.to_resume.borrow_mut().clear();
    }

    fn obey(self: &Rc<Self>, command: Command) {
        match command {
            Command::Reply(handle, reply) => {
                if let Some(exchange) = self.exchange(handle) {
                    exchange.reply(reply);
                }
            }
            Command::Write(handle, data) => {
                if let Some(exchange) = self.exchange(handle) {
                    exchange.write(data);
                }
            }
            Command::Run(job) => job(self),
        }
    }
}
