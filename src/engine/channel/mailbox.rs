//! The queue of commands for one I/O thread.
//!
//! A command enters at once; only the wake-up may be put off, and only while the thread is
//! watching its mailbox by a timer. So a finished reply never waits for a later, slow handler.

use crate::engine::channel::pace::Pace;
use crate::engine::exchange::Reply;
use crate::engine::runtime::table::Handle;
use crate::engine::server::io_thread::Local;
use bytes::Bytes;
use parking_lot::Mutex;
use std::rc::Rc;
use std::sync::OnceLock;
use std::task::Waker;

pub type Job = Box<dyn FnOnce(&Rc<Local>) + Send>;

/// The frequent commands are spelt out, to spare them an allocation.
pub enum Command {
    Reply(Handle, Reply),
    Write(Handle, Bytes),
    Run(Job),
}

pub struct Mailbox {
    state: Mutex<State>,
    waker: OnceLock<Waker>,
    pub pace: Pace,
}

#[derive(Default)]
struct State {
    commands: Vec<Command>,
    unannounced: usize,
    watched: bool,
    closed: bool,
}

impl Mailbox {
    pub fn new(io_threads: usize) -> Self {
        Self { state: Mutex::default(), waker: OnceLock::new(), pace: Pace::of(io_threads) }
    }

    /// Queues a command, and may leave the wake-up to a later `flush`.
    pub fn post(&self, command: Command) {
        let mut state = self.state.lock();
        if state.closed {
            return;
        }
        state.commands.push(command);
        state.unannounced += 1;
        if !state.watched || state.unannounced >= self.pace.wake_every {
            state.unannounced = 0;
            drop(state);
            self.wake();
        }
    }

    /// Runs `job` on the I/O thread as soon as possible.
    pub fn run(&self, job: impl FnOnce(&Rc<Local>) + Send + 'static) {
        self.post(Command::Run(Box::new(job)));
        self.flush();
    }

    pub fn flush(&self) {
        if std::mem::take(&mut self.state.lock().unannounced) > 0 {
            self.wake();
        }
    }

    pub fn wake(&self) {
        if let Some(waker) = self.waker.get() {
            waker.wake_by_ref();
        }
    }

    pub fn register(&self, waker: &Waker) {
        self.waker.get_or_init(|| waker.clone());
    }

    /// Swaps the queue for the empty `spare`.
    pub fn collect(&self, spare: &mut Vec<Command>) {
        let mut state = self.state.lock();
        state.unannounced = 0;
        std::mem::swap(&mut state.commands, spare);
    }

    pub fn set_watched(&self, watched: bool) {
        self.state.lock().watched = watched;
    }

    pub fn close(&self) {
        let unread = std::mem::replace(&mut *self.state.lock(), State { closed: true, ..State::default() });
        drop(unread);
    }
}
