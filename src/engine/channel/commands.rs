//! The queue of commands for one loop, whose state is a `T`. A command enters at once, and only
//! the turn that obeys it may be put off.

use super::protocol::ReplyOptions;
use crate::engine::runtime::SharedLoop;
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use parking_lot::Mutex;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// A reply as JavaScript gives it.
pub struct Reply {
    pub status: u16,
    pub options: ReplyOptions,
    /// The head's `name:value\n` lines, then the body unless it is streamed or lent.
    pub data: Vec<u8>,
    pub head_length: usize,
    pub loan: Option<Arc<dyn Loan>>,
}

/// A large body, which may still be in the memory of the JavaScript that is giving it.
pub trait Loan: Send + Sync {
    fn length(&self) -> usize;

    /// `consume` gives how many of the bytes it has used, and the rest are returned. It must not
    /// block. A second call finds no bytes.
    fn take(&self, consume: &mut dyn FnMut(&[u8]) -> usize) -> Bytes;
}

impl Reply {
    pub fn lines(&self) -> &[u8] {
        &self.data[..self.head_length]
    }
}

type Job<T> = Box<dyn FnOnce(&Rc<T>) + Send>;

/// The frequent commands are spelt out, to spare them an allocation.
pub enum Command<T> {
    Reply(Handle, Reply),
    Write(Handle, Bytes),
    Run(Job<T>),
}

/// How eagerly JavaScript wakes an I/O thread that leads.
#[derive(Clone, Copy)]
pub struct WakePolicy {
    /// Commands after which it is woken, though JavaScript is still in its batch.
    pub wake_every: usize,
    /// The longest that a command waits for a wake-up that was put off.
    pub watch_interval: Duration,
}

impl WakePolicy {
    pub fn new(has_spare_core: bool) -> Self {
        match has_spare_core {
            // One thread can write while the other works through its batch.
            true => Self { wake_every: 16, watch_interval: Duration::from_millis(1) },
            // An early wake-up costs two context switches, and a short timer interrupts the batch.
            false => Self { wake_every: 256, watch_interval: Duration::from_millis(5) },
        }
    }
}

pub struct CommandQueue<T> {
    /// `None` once the loop has stopped.
    commands: Mutex<Option<Vec<Command<T>>>>,
    pub event_loop: Arc<SharedLoop>,
    pub(super) policy: WakePolicy,
}

impl<T> CommandQueue<T> {
    pub fn new(event_loop: Arc<SharedLoop>, policy: WakePolicy) -> Self {
        Self { commands: Mutex::new(Some(Vec::new())), event_loop, policy }
    }

    /// Gives the number that are now waiting. The caller must see to a turn.
    pub(super) fn push(&self, command: Command<T>) -> usize {
        let mut commands = self.commands.lock();
        let Some(commands) = commands.as_mut() else { return 0 };
        commands.push(command);
        commands.len()
    }

    /// Runs `job` in the loop's next turn.
    pub fn run(&self, job: impl FnOnce(&Rc<T>) + Send + 'static) {
        self.push(Command::Run(Box::new(job)));
        self.event_loop.notify();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.commands.lock().as_ref().is_none_or(Vec::is_empty)
    }

    /// Swaps the queue for the empty `spare`.
    pub fn collect(&self, spare: &mut Vec<Command<T>>) {
        if let Some(commands) = self.commands.lock().as_mut() {
            std::mem::swap(commands, spare);
        }
    }

    /// Drops the commands that wait, and all that come later.
    pub fn close(&self) {
        let unread = self.commands.lock().take();
        drop(unread);
    }
}
