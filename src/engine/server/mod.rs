//! One listening server: its loops, its listener, and the order in which it shuts down.
//!
//! A JavaScript thread uses a server through an [`Attachment`].

mod accept;
mod attachment;
mod driver;
pub mod monitor;
#[cfg(test)]
mod tests;

pub use attachment::Attachment;

use crate::engine::channel::protocol::MAX_IO_THREADS;
use crate::engine::channel::{CommandQueue, WakePolicy};
use crate::engine::exchange::stats::Counters;
use crate::engine::net::listener::Listener;
use crate::engine::net::{Batcher, Stream};
use crate::engine::proto::{Config, LoopState, ServerState};
use crate::engine::runtime::table::MAX_LOOPS;
use crate::engine::runtime::{self, SharedLoop, Sharing};
use driver::ServerDriver;
use monitor::{Membership, Monitor};
use parking_lot::Mutex;
use std::io;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use tokio::sync::oneshot;

/// How a server's loops are run.
pub struct Threading {
    pub io_threads: usize,
    /// The number of loops that a JavaScript thread may lead. They are the first.
    pub shared_loops: usize,
    pub sharing: Option<Sharing>,
    pub has_spare_core: bool,
    pub batcher: Option<&'static dyn Batcher>,
}

type Commands = Arc<CommandQueue<LoopState>>;

pub struct Server {
    pub state: Arc<ServerState>,
    /// One of each for every loop.
    loops: Vec<Commands>,
    counters: Vec<Arc<Counters>>,
    shared_loops: usize,
    listening: Mutex<Listening>,
    has_begun: AtomicBool,
    /// Given up when the server stops.
    membership: Mutex<Option<Membership>>,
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

impl Server {
    /// Starts the loops. Clients wait in the listener's backlog until `accept`.
    pub fn new(config: Config, threading: Threading, listener: Option<Listener>) -> io::Result<Arc<Self>> {
        let Threading { io_threads, shared_loops, sharing, has_spare_core, batcher } = threading;
        const { assert!(MAX_IO_THREADS <= MAX_LOOPS) };
        let io_threads = io_threads.clamp(1, MAX_IO_THREADS);
        let mut server = Self {
            state: Arc::new(ServerState::new(config)),
            loops: Vec::new(),
            counters: Vec::new(),
            shared_loops: shared_loops.min(io_threads),
            listening: Mutex::new(listener.map_or(Listening::Closed, Listening::Bound)),
            has_begun: AtomicBool::new(false),
            membership: Mutex::default(),
        };
        let policy = WakePolicy::new(has_spare_core);
        for index in 0..io_threads {
            let (event_loop, unstarted) = SharedLoop::create(sharing.filter(|_| index < shared_loops))?;
            let (state, commands, counters) =
                (server.state.clone(), Arc::new(CommandQueue::new(event_loop, policy)), Arc::<Counters>::default());
            server.loops.push(commands.clone());
            server.counters.push(counters.clone());
            unstarted.start(index, policy.watch_interval, move || {
                Box::new(ServerDriver::new(Rc::new(LoopState::new(state, index, counters, batcher)), commands))
            })?;
        }
        Ok(Arc::new(server))
    }

    /// Its `Config` must have the monitor's metrics.
    pub fn report_to(self: &Arc<Self>, membership: Membership) {
        membership.represent(self);
        *self.membership.lock() = Some(membership);
    }

    pub fn monitor(&self) -> Option<Arc<Monitor>> {
        self.membership.lock().as_ref().map(|membership| membership.monitor.clone())
    }

    fn is_accepting(&self) -> bool {
        self.has_begun.load(Relaxed) && !self.state.is_closing()
    }

    pub fn accept(&self) {
        self.has_begun.store(true, Relaxed);
        let mut listening = self.listening.lock();
        *listening = match std::mem::replace(&mut *listening, Listening::Closed) {
            Listening::Bound(listener) => {
                let (stop, stop_signal) = oneshot::channel();
                let (running, stopped) = mpsc::channel();
                let loops = self.loops.clone();
                self.loops[0].run(move |loop_state| {
                    let accepting = accept::until_stopped(listener, loop_state.clone(), loops, stop_signal);
                    runtime::spawn(async move {
                        accepting.await;
                        drop(running);
                    });
                });
                Listening::Accepting { stop, stopped }
            }
            other => other,
        };
    }

    /// Serves a connection that another listener has accepted.
    pub fn adopt(&self, stream: Stream) {
        let peer = stream.peer_address();
        accept::adopt(&self.state, &self.loops, (stream, peer));
    }

    /// The result disconnects once the port is free.
    fn stop_accepting(&self) -> Option<mpsc::Receiver<()>> {
        self.state.begin_closing();
        match std::mem::replace(&mut *self.listening.lock(), Listening::Closed) {
            Listening::Accepting { stop, stopped } => {
                drop(stop);
                Some(stopped)
            }
            Listening::Bound(_) | Listening::Closed => None,
        }
    }

    pub fn counters(&self) -> &[Arc<Counters>] {
        &self.counters
    }

    pub fn event_loops(&self) -> impl Iterator<Item = &SharedLoop> {
        self.loops.iter().map(|commands| &*commands.event_loop)
    }

    /// Ends the loops, and with them every connection.
    fn stop(&self) {
        self.event_loops().for_each(SharedLoop::stop);
        let membership = self.membership.lock().take();
        drop(membership);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}
