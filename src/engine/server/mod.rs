//! One listening server: its I/O threads, its lanes, and the order in which it shuts down.

pub mod carrier;
pub mod config;
pub mod io_thread;
pub mod listener;

use crate::engine::channel::lane::{Doorbell, Lane};
use crate::engine::channel::record::Kind;
use crate::engine::content::routing::Routes;
use crate::engine::exchange::AbortCause;
use crate::engine::runtime::table::{Handle, MAX_THREADS};
use crate::engine::server::config::Config;
use bytes::Bytes;
use http::StatusCode;
use io_thread::{IoThread, Local};
use listener::Listener;
use parking_lot::{Mutex, RwLock};
use std::io;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use tokio::sync::oneshot;

/// The longest that a JavaScript thread blocks on an I/O thread.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Server {
    pub config: Config,
    /// Without routes, every request goes to JavaScript unmatched.
    pub routes: Option<Arc<RwLock<Routes>>>,
    pub io_threads: Vec<IoThread>,
    pub topics: crate::engine::proto::ws::TopicCounts,
    lanes: RwLock<Vec<Arc<Lane>>>,
    listening: Mutex<Listening>,
    pending: Arc<AtomicUsize>,
    connections: AtomicUsize,
    closing: AtomicBool,
    closed: AtomicBool,
}

enum Listening {
    Bound(Listener),
    /// Dropping `stop` ends the accept loop, and `stopped` disconnects once the port is free.
    Accepting {
        stop: oneshot::Sender<()>,
        stopped: mpsc::Receiver<()>,
    },
    Closed,
}

/// Counts a connection from its acceptance, on whichever thread it ends up.
pub struct Admission(Arc<Server>);

impl Drop for Admission {
    fn drop(&mut self) {
        self.0.connections.fetch_sub(1, SeqCst);
        self.0.announce_if_drained();
    }
}

impl Server {
    /// Starts the I/O threads. Clients wait in the listener's backlog until `accept`.
    pub fn new(config: Config, routes: Option<Arc<RwLock<Routes>>>, listener: Listener) -> io::Result<Arc<Self>> {
        let server = Arc::new(Self {
            io_threads: (0..config.io_threads.clamp(1, MAX_THREADS))
                .map(|_| IoThread::new(config.io_threads))
                .collect(),
            config,
            routes,
            topics: Default::default(),
            lanes: RwLock::default(),
            listening: Mutex::new(Listening::Bound(listener)),
            pending: Arc::default(),
            connections: AtomicUsize::new(0),
            closing: AtomicBool::new(false),
            closed: AtomicBool::new(false),
        });
        for index in 0..server.io_threads.len() {
            io_thread::spawn(server.clone(), index).inspect_err(|_| server.stop())?;
        }
        Ok(server)
    }

    pub fn accept(&self) {
        let mut listening = self.listening.lock();
        *listening = match std::mem::replace(&mut *listening, Listening::Closed) {
            Listening::Bound(listener) => {
                let (stop, stop_signal) = oneshot::channel();
                let (running, stopped) = mpsc::channel();
                self.io_threads[0].mailbox.run(move |local| {
                    let local = local.clone();
                    tokio::task::spawn_local(async move {
                        listener::accept_until(listener, local, stop_signal).await;
                        drop(running);
                    });
                });
                Listening::Accepting { stop, stopped }
            }
            other => other,
        };
    }

    /// Adds a JavaScript thread, which gets its share of new connections.
    pub fn open_lane(&self, doorbell: Doorbell) -> Arc<Lane> {
        let lane = Arc::new(Lane::new(doorbell, self.pending.clone()));
        self.lanes.write().push(lane.clone());
        lane
    }

    /// Removes a JavaScript thread. What it left unanswered gets 503, and each of its
    /// connections moves to another lane with its next request.
    pub fn close_lane(&self, lane: &Arc<Lane>) {
        self.lanes.write().retain(|other| !Arc::ptr_eq(other, lane));
        lane.close();
        self.on_every_thread(|local| {
            for exchange in local.all_exchanges().iter().filter(|exchange| exchange.is_orphan()) {
                exchange.refuse(StatusCode::SERVICE_UNAVAILABLE, AbortCause::Unattended);
            }
            local.all_connections().iter().for_each(|connection| connection.end_if_orphan());
        });
    }

    /// The lane whose turn it is.
    pub fn lane(&self, turn: usize) -> Option<Arc<Lane>> {
        let lanes = self.lanes.read();
        lanes.get(turn.checked_rem(lanes.len())?).cloned()
    }

    /// `None` when the server has as many connections as it may.
    pub fn admit(self: &Arc<Self>) -> Option<Admission> {
        if self.config.limits.max_connections.is_reached_by(self.connections()) {
            return None;
        }
        self.connections.fetch_add(1, SeqCst);
        Some(Admission(self.clone()))
    }

    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    /// Requests that JavaScript has not yet taken.
    pub fn pending(&self) -> usize {
        self.pending.load(Relaxed)
    }

    pub fn is_closing(&self) -> bool {
        self.closing.load(Relaxed)
    }

    pub fn on_every_thread(&self, job: impl Fn(&Rc<Local>) + Clone + Send + 'static) {
        self.io_threads.iter().for_each(|thread| thread.mailbox.run(job.clone()));
    }

    /// Frees the port before it returns, and lets each connection end after its current reply.
    /// Every lane then gets a `Drained` record.
    pub fn close(&self) {
        self.closing.store(true, SeqCst);
        let listening = std::mem::replace(&mut *self.listening.lock(), Listening::Closed);
        if let Listening::Accepting { stop, stopped } = listening {
            drop(stop);
            _ = stopped.recv_timeout(PATIENCE);
        }
        self.closed.store(true, SeqCst);
        self.wake_connections();
        self.announce_if_drained();
    }

    /// Has each connection look at the limits again.
    pub fn wake_connections(&self) {
        self.on_every_thread(|local| local.all_connections().iter().for_each(|connection| connection.wake()));
    }

    fn announce_if_drained(&self) {
        if self.closed.load(SeqCst) && self.connections() == 0 {
            for lane in self.lanes.read().iter() {
                _ = lane.push_event(Kind::Drained, Handle::default(), 0, Bytes::new());
                lane.ring();
            }
        }
    }

    /// Blocks until the replies queued so far have been offered to their sockets.
    pub fn settle(&self) {
        let (busy, settled) = mpsc::channel::<()>();
        self.on_every_thread(move |local| {
            let (busy, local) = (busy.clone(), local.clone());
            tokio::task::spawn_local(async move {
                // A stream takes a few turns: its head, its pieces, its end.
                for _ in 0..4 {
                    tokio::task::yield_now().await;
                }
                local.rounds.release_lagging();
                drop(busy);
            });
        });
        _ = settled.recv_timeout(PATIENCE);
    }

    /// Ends the I/O threads, and with them every connection.
    pub fn stop(&self) {
        self.close();
        self.on_every_thread(|local| local.stop());
    }
}
