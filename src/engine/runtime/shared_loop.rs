//! A loop as other threads see it, and the JavaScript thread's side of leading it.
//!
//! `js_leads` says who leads. The I/O thread clears it before it takes the lock, holds the lock for
//! as long as it leads, and sets it again after letting go. So JavaScript never waits for the lock.

use super::event_loop::{Driver, EventLoop, Leader, Turn};
use super::io_thread;
use super::load::CpuClock;
use super::notifier::Notifier;
use super::poller::SIGNAL;
use super::standby::Standby;
use mio::Registry;
use parking_lot::Mutex;
use std::io;
use std::ops::DerefMut;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;
use tokio::time::Instant;

pub(super) type SendLoop = Box<dyn DerefMut<Target = EventLoop> + Send>;

/// What lets a JavaScript thread lead a loop.
#[derive(Clone, Copy)]
pub struct Sharing {
    /// Lets a loop move between threads. That is sound because all that is not `Send` in it is
    /// reached only through its lock, but it takes `unsafe` to say so.
    pub make_send: fn(EventLoop) -> SendLoop,
    /// Gives the clock of the calling thread.
    pub cpu_clock: fn() -> CpuClock,
    /// The I/O thread would run beside the JavaScript threads, not in turns with them.
    pub has_spare_core: bool,
    pub policy: LeaderPolicy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LeaderPolicy {
    /// JavaScript leads unless it is blocked or full.
    ByLoad,
    /// It leads even then.
    JavaScript,
    /// The lead may change after any turn, by this seed. It shows faults in the handover.
    Random(u64),
}

/// The JavaScript thread of a loop.
pub(super) struct JsThread {
    /// Makes its event loop come round and call [`SharedLoop::note_js_free`].
    pub doorbell: Box<dyn Fn() + Send>,
    pub cpu_clock: CpuClock,
}

pub struct SharedLoop {
    pub(super) notifier: Arc<Notifier>,
    pub(super) registry: Arc<Registry>,
    /// Empty if the I/O thread always leads, and so keeps the loop to itself.
    pub(super) event_loop: Mutex<Option<SendLoop>>,
    pub(super) sharing: Option<(Sharing, Standby)>,
    /// `js_leads` is set only under this lock.
    pub(super) js_thread: Mutex<Option<JsThread>>,
    pub(super) js_leads: AtomicBool,
    /// JavaScript has come round its event loop since the I/O thread took the lead.
    pub(super) is_js_free: AtomicBool,
    /// JavaScript has left work for a later turn of its own, which the poller does not show.
    pub(super) has_deferred: AtomicBool,
    /// The I/O thread stands by without ticking.
    pub(super) is_asleep: AtomicBool,
    /// The I/O thread leads, and will make a turn soon without being notified.
    pub(super) is_watching: AtomicBool,
    pub(super) is_stopped: AtomicBool,
    /// Turns that polled the sockets, by [`Leader`].
    turns: [AtomicU64; 2],
}

/// A loop that has no thread yet.
pub struct Unstarted {
    shared: Arc<SharedLoop>,
    poller: mio::Poll,
    tokio: tokio::runtime::Runtime,
}

impl Unstarted {
    /// While there is traffic, the I/O thread makes a turn at least every `watch_interval`.
    pub fn start(
        self,
        index: usize,
        watch_interval: Duration,
        driver: impl FnOnce() -> Box<dyn Driver> + Send + 'static,
    ) -> io::Result<()> {
        let Self { shared, poller, tokio } = self;
        let (running, stopped) = tokio::sync::oneshot::channel::<()>();
        let thread = |name| std::thread::Builder::new().name(format!("unode-{name}-{index}"));
        thread("tokio").spawn(move || _ = tokio.block_on(stopped))?;
        thread("io").spawn(move || {
            let event_loop = EventLoop::new(poller, shared.registry.clone(), shared.notifier.clone(), driver());
            io_thread::run(&shared, event_loop, watch_interval);
            drop(running);
        })?;
        Ok(())
    }
}

/// What a turn on the JavaScript thread left.
pub struct JsTurn {
    pub began: Instant,
    /// If true, [`SharedLoop::try_release`] is due before the thread goes on to other work.
    pub has_kept_output: bool,
}

impl SharedLoop {
    /// Without `sharing` the I/O thread always leads.
    pub fn create(sharing: Option<Sharing>) -> io::Result<(Arc<Self>, Unstarted)> {
        let poller = mio::Poll::new()?;
        let tokio = tokio::runtime::Builder::new_current_thread().enable_all().thread_name("unode-blocking").build()?;
        let shared = Arc::new(Self {
            notifier: Arc::new(Notifier::new(mio::Waker::new(poller.registry(), SIGNAL)?, tokio.handle().clone())),
            registry: Arc::new(poller.registry().try_clone()?),
            event_loop: Mutex::new(None),
            sharing: sharing.map(|sharing| Standby::new().map(|standby| (sharing, standby))).transpose()?,
            js_thread: Mutex::new(None),
            js_leads: AtomicBool::new(false),
            is_js_free: AtomicBool::new(false),
            has_deferred: AtomicBool::new(false),
            is_asleep: AtomicBool::new(false),
            is_watching: AtomicBool::new(false),
            is_stopped: AtomicBool::new(false),
            turns: Default::default(),
        });
        Ok((shared.clone(), Unstarted { shared, poller, tokio }))
    }

    /// Readable whenever a turn has work to do.
    pub fn poller(&self) -> &Registry {
        &self.registry
    }

    /// Asks the leader for a turn.
    pub fn notify(&self) {
        self.notifier.notify();
    }

    pub fn js_leads(&self) -> bool {
        self.js_leads.load(SeqCst)
    }

    pub fn is_watching(&self) -> bool {
        self.is_watching.load(SeqCst)
    }

    pub fn turns(&self, leader: Leader) -> u64 {
        self.turns[leader as usize].load(Relaxed)
    }

    pub(super) fn count_turn(&self, leader: Leader) {
        self.turns[leader as usize].store(self.turns(leader) + 1, Relaxed);
    }

    /// Lets the calling JavaScript thread lead, from the next change on.
    pub fn attach(&self, doorbell: Box<dyn Fn() + Send>) {
        if let Some((sharing, _)) = &self.sharing {
            *self.js_thread.lock() = Some(JsThread { doorbell, cpu_clock: (sharing.cpu_clock)() });
            self.note_js_free();
        }
    }

    /// Leaves the lead to the I/O thread, until a thread attaches.
    pub fn detach(&self) {
        let mut js_thread = self.js_thread.lock();
        *js_thread = None;
        self.js_leads.store(false, SeqCst);
        self.interrupt_standby();
    }

    /// The JavaScript thread is not blocked.
    pub fn note_js_free(&self) {
        if !self.js_leads() && !self.is_js_free.swap(true, SeqCst) {
            self.notify();
        }
    }

    /// JavaScript has left work for its next turn. If it blocks first, the I/O thread takes over.
    pub fn defer(&self) {
        self.has_deferred.store(true, SeqCst);
        self.rouse_standby();
    }

    /// A whole turn on the JavaScript thread. `None` if that does not lead.
    pub fn try_turn(&self) -> Option<JsTurn> {
        self.turn_on_js_thread(Turn::Poll(Some(Duration::ZERO)))
    }

    /// The same without polling the sockets.
    pub fn try_flush(&self) -> Option<JsTurn> {
        self.turn_on_js_thread(Turn::Flush)
    }

    /// A flush that keeps no output back.
    pub fn try_release(&self) -> Option<JsTurn> {
        self.turn_on_js_thread(Turn::Release)
    }

    fn turn_on_js_thread(&self, turn: Turn) -> Option<JsTurn> {
        let mut event_loop = self.js_leads().then(|| self.event_loop.try_lock())??;
        if let Turn::Poll(_) = turn {
            self.count_turn(Leader::JavaScript);
        }
        let outcome = event_loop.as_mut()?.turn(Leader::JavaScript, turn);
        self.has_deferred.store(outcome.has_kept_output, SeqCst);
        drop(event_loop);
        if outcome.has_more {
            self.notifier.signal();
        }
        self.rouse_standby();
        Some(JsTurn { began: outcome.began, has_kept_output: outcome.has_kept_output })
    }

    fn rouse_standby(&self) {
        if self.is_asleep.load(SeqCst) && self.is_asleep.swap(false, SeqCst) {
            self.interrupt_standby();
        }
    }

    fn interrupt_standby(&self) {
        self.sharing.as_ref().inspect(|(_, standby)| standby.interrupt());
    }

    /// Ends the loop's threads, and drops its tasks. Commands that were queued before are obeyed first.
    pub fn stop(&self) {
        self.is_stopped.store(true, SeqCst);
        self.detach();
        self.notify();
    }
}
