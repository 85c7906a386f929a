//! One I/O thread: a current-thread runtime, the connections that live on it, and the task that
//! carries its traffic to and from JavaScript.

use super::connection::Connection;
use super::exchange::Exchange;
use super::lane::{Lane, Pushed};
use super::mailbox::{Command, Mailbox};
use super::record;
use super::server::Server;
use super::socket::Line;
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
use tokio::time::{Instant, sleep};

/// The longest that a command waits for a wake-up that was put off.
const WATCH_INTERVAL: Duration = Duration::from_millis(1);
/// Tasks run between two looks at the sockets. High, so that a turn is not cut into small batches.
const EVENT_INTERVAL: u32 = 1024;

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
    to_ring: RefCell<Vec<Arc<Lane>>>,
    to_release: RefCell<Vec<Rc<Line>>>,
    /// When the first of `to_release` came.
    held_since: Cell<Instant>,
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
        _ = report.send(Ok(()));
        let local = Rc::new(Local {
            server,
            index,
            exchanges: RefCell::new(Table::new(Kind::Exchange, index)),
            connections: RefCell::new(Table::new(Kind::Connection, index)),
            websockets: Default::default(),
            to_ring: RefCell::default(),
            to_release: RefCell::default(),
            held_since: Cell::new(Instant::now()),
            stopped: Cell::new(false),
        });
        // As a task it queues behind the connections, so it rings once for all of a turn.
        _ = runtime.block_on(runtime.spawn_local(local.clone().carry()));
        local.shared().mailbox.close();
    })?;
    started.recv().map_err(io::Error::other)?
}

impl Local {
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
            self.shared().mailbox.wake();
        }
    }

    pub(super) fn release_later(&self, line: Rc<Line>) {
        let mut lines = self.to_release.borrow_mut();
        if lines.is_empty() {
            self.held_since.set(Instant::now());
            self.shared().mailbox.wake();
        }
        lines.push(line);
    }

    pub(super) fn release_held(&self) {
        self.to_release.borrow_mut().drain(..).for_each(|line| line.release(false));
    }

    /// The time to within a turn. The replies of one turn share a reading of the clock.
    pub(super) fn roughly_now(&self) -> Instant {
        if self.to_release.borrow().is_empty() { Instant::now() } else { self.held_since.get() }
    }

    /// False once tasks are being dropped, when no more can be spawned.
    pub(super) fn is_running(&self) -> bool {
        !self.stopped.get()
    }

    pub(super) fn stop(&self) {
        self.stopped.set(true);
    }

    /// Obeys commands, rings doorbells and sends what is held. While there is traffic it also looks at the mailbox
    /// by a timer; an idle thread has none.
    async fn carry(self: Rc<Self>) {
        let mailbox = &self.shared().mailbox;
        let mut commands = Vec::new();
        let mut tick = pin::pin!(sleep(Duration::ZERO));
        let (mut watching, mut had_traffic) = (false, false);
        future::poll_fn(|cx| {
            mailbox.register(cx.waker());
            if watching && tick.is_elapsed() && !had_traffic {
                watching = false;
                mailbox.set_watched(false);
            }
            mailbox.collect(&mut commands);
            had_traffic |= !commands.is_empty() || !self.to_ring.borrow().is_empty();
            for command in commands.drain(..) {
                // The panic has been reported; the other commands belong to other requests.
                _ = catch_unwind(AssertUnwindSafe(|| self.obey(command)));
            }
            if had_traffic && (!watching || tick.is_elapsed()) {
                (watching, had_traffic) = (true, false);
                mailbox.set_watched(true);
                tick.as_mut().reset(Instant::now() + WATCH_INTERVAL);
                if tick.as_mut().poll(cx).is_ready() {
                    cx.waker().wake_by_ref();
                }
            }
            self.to_ring.borrow_mut().drain(..).for_each(|lane| lane.ring());
            self.release_held();
            if self.stopped.get() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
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
