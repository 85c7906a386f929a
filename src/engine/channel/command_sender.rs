//! A JavaScript thread's end of the command queues, which decides when a command is obeyed.
//!
//! If the thread leads the command's loop, it makes the turn itself: at once for a reply that no
//! other is about to follow, and otherwise before its event loop next waits. For any other loop it
//! notifies the leader, once for many while it is in a batch. Whatever is put off has the I/O
//! thread's timer behind it, so a finished reply never waits long for a later, slow handler.

use super::commands::{Command, CommandQueue};
use super::protocol::ReplyOptions;
use crate::engine::runtime::table::Handle;
use crate::engine::runtime::{Instant, JsTurn, SharedLoop};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// Replies that follow a turn this closely are gathered, and written together.
const GATHERING: Duration = Duration::from_micros(500);

pub struct CommandSender<T> {
    queues: Vec<Arc<CommandQueue<T>>>,
    /// The loop that this thread may lead.
    home: Option<usize>,
    /// While the thread is in a batch: how many of its requests have no reply yet.
    unanswered: Cell<Option<usize>>,
    owes_turn: Cell<bool>,
    owes_release: Cell<bool>,
    owes_notification: Cell<bool>,
    /// It has made a turn, whose events for this thread rang no doorbell.
    has_turned: Cell<bool>,
    last_turn: Cell<Instant>,
}

impl<T> CommandSender<T> {
    pub fn new(queues: Vec<Arc<CommandQueue<T>>>, home: Option<usize>) -> Self {
        Self {
            queues,
            home,
            unanswered: Cell::new(None),
            owes_turn: Cell::new(false),
            owes_release: Cell::new(false),
            owes_notification: Cell::new(false),
            has_turned: Cell::new(false),
            last_turn: Cell::new(Instant::now()),
        }
    }

    pub fn home(&self) -> Option<&SharedLoop> {
        Some(&self.queues[self.home?].event_loop)
    }

    /// Whether this thread makes the turns of the loop that issued `target`.
    pub fn leads(&self, target: Handle) -> bool {
        self.home == Some(target.loop_index()) && self.home().is_some_and(SharedLoop::js_leads)
    }

    /// Sends a command to the loop that issued `target`.
    pub fn post(&self, target: Handle, command: Command<T>) {
        self.post_to(target.loop_index(), command);
    }

    pub fn run(&self, target: Handle, job: impl FnOnce(&Rc<T>) + Send + 'static) {
        self.post(target, Command::Run(Box::new(job)));
    }

    pub fn run_everywhere(&self, job: impl FnOnce(&Rc<T>) + Clone + Send + 'static) {
        (0..self.queues.len()).for_each(|index| self.post_to(index, Command::Run(Box::new(job.clone()))));
    }

    /// The same, without putting it off.
    pub fn run_everywhere_now(&self, job: impl FnOnce(&Rc<T>) + Clone + Send + 'static) {
        self.run_everywhere(job);
        self.flush();
    }

    fn post_to(&self, index: usize, command: Command<T>) {
        let Some(queue) = self.queues.get(index) else { return };
        let is_whole_reply = matches!(&command, Command::Reply(_, reply) if !reply.options.has(ReplyOptions::STREAMS));
        // Before the leader is read, so that a thread which takes the lead meanwhile finds the command.
        let waiting = queue.push(command);
        let event_loop = &queue.event_loop;
        if self.home == Some(index) && event_loop.js_leads() {
            if is_whole_reply && self.is_reply_due() {
                self.flush_home();
            } else if !self.owes_turn.replace(true) {
                event_loop.defer();
            }
        } else if self.unanswered.get().is_some() && waiting < queue.policy.wake_every && event_loop.is_watching() {
            self.owes_notification.set(true);
        } else {
            event_loop.notify();
        }
    }

    fn is_reply_due(&self) -> bool {
        let before = self.unanswered.get();
        self.unanswered.set(before.map(|count| count.saturating_sub(1)));
        before == Some(1) || self.last_turn.get().elapsed() >= GATHERING
    }

    pub fn begin_batch(&self, requests: usize) {
        self.unanswered.set(Some(requests));
    }

    pub fn end_batch(&self) {
        self.unanswered.set(None);
        self.flush();
    }

    /// Sees to every command that was put off.
    pub fn flush(&self) {
        if self.owes_notification.take() {
            self.queues.iter().filter(|queue| !queue.is_empty()).for_each(|queue| queue.event_loop.notify());
        }
        if self.owes_turn.get() {
            self.flush_home();
        }
    }

    /// Obeys the home loop's commands, or has its leader do so.
    pub fn flush_home(&self) {
        if let Some(home) = self.home().filter(|_| !self.turn_home(SharedLoop::try_flush)) {
            home.notify();
        }
        self.owes_turn.set(false);
    }

    /// Makes a whole turn of the home loop. False if this thread does not lead it.
    pub fn poll_home(&self) -> bool {
        self.turn_home(SharedLoop::try_turn)
    }

    pub fn owes_release(&self) -> bool {
        self.owes_release.get()
    }

    /// Sends the replies that the last turn kept back for pipelined requests.
    pub fn release_home(&self) {
        if self.owes_release.take() {
            self.turn_home(SharedLoop::try_release);
        }
    }

    fn turn_home(&self, turn: impl FnOnce(&SharedLoop) -> Option<JsTurn>) -> bool {
        let Some(turn) = self.home().and_then(turn) else { return false };
        self.last_turn.set(turn.began);
        self.owes_release.set(turn.has_kept_output);
        self.owes_turn.set(false);
        self.has_turned.set(true);
        true
    }

    /// When this thread's last turn began.
    pub fn last_turn(&self) -> Instant {
        self.last_turn.get()
    }

    /// Whether this thread must make a turn, or look into its event queue, before it waits.
    pub fn has_unfinished_work(&self) -> bool {
        self.owes_turn.get() || self.has_turned.get()
    }

    /// Whether this thread has made a turn since it last asked, and so must look into its event queue.
    pub fn take_turned(&self) -> bool {
        self.has_turned.take()
    }
}
