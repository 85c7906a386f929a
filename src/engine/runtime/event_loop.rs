//! One turn of a loop: poll the sockets, take in what has arrived, run the woken tasks, and send
//! what they left. A turn is bounded, so that a JavaScript thread which makes it keeps its timers.

use super::current::{Current, contain};
use super::notifier::Notifier;
use super::poller::Sources;
use super::scheduler::Scheduler;
use mio::{Events, Registry};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// Sockets in one turn.
const MAX_EVENTS: usize = 256;
/// Tasks that are still woken after this long wait for the next turn.
const MAX_TURN: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leader {
    JavaScript,
    IoThread,
}

/// What the layers above do in each turn.
pub trait Driver {
    /// Before the tasks run. True if there were commands.
    fn take_input(&mut self) -> bool;

    /// After them. True if JavaScript has new events. Output may be kept back for a short while.
    fn give_output(&mut self, leader: Leader) -> bool;

    fn has_kept_output(&self) -> bool;

    fn release_kept_output(&mut self);
}

pub struct EventLoop {
    poller: mio::Poll,
    events: Events,
    current: Rc<Current>,
    /// `None` only while it is being dropped.
    driver: Option<Box<dyn Driver>>,
}

#[derive(Clone, Copy)]
pub(super) enum Turn {
    /// Waits for the sockets for at most this long.
    Poll(Option<Duration>),
    /// Only obeys commands, which saves a system call.
    Flush,
    /// The same, and keeps no output back.
    Release,
}

pub(super) struct Outcome {
    pub began: Instant,
    /// The next turn must not wait.
    pub has_more: bool,
    /// There was traffic with JavaScript.
    pub was_busy: bool,
    /// Output was kept back, and needs a turn soon.
    pub has_kept_output: bool,
}

impl EventLoop {
    pub(super) fn new(
        poller: mio::Poll,
        registry: Arc<Registry>,
        notifier: Arc<Notifier>,
        driver: Box<dyn Driver>,
    ) -> Self {
        let current = Rc::new(Current {
            scheduler: Scheduler::new(notifier.clone()),
            sources: Sources::new(registry),
            notifier,
            leader: Cell::new(Leader::IoThread),
            turn_began: Cell::new(Instant::now()),
        });
        Self { poller, events: Events::with_capacity(MAX_EVENTS), current, driver: Some(driver) }
    }

    pub(super) fn turn(&mut self, leader: Leader, turn: Turn) -> Outcome {
        let (current, driver) = (&self.current, self.driver.as_mut().expect("it is not being dropped"));
        self.events.clear();
        if let Turn::Poll(timeout) = turn {
            // It fails only when a signal interrupts it.
            _ = self.poller.poll(&mut self.events, timeout);
        }
        let began = Instant::now();
        let _entered = current.enter();
        current.notifier.begin_turn();
        current.leader.set(leader);
        current.turn_began.set(began);

        current.sources.dispatch(&self.events);
        let had_commands = contain(|| driver.take_input());
        current.scheduler.run(began + MAX_TURN);
        let has_events = contain(|| driver.give_output(leader));
        if let Turn::Release = turn {
            contain(|| driver.release_kept_output());
        }

        // What a panic has cut short is taken up by the next turn.
        let has_work = current.scheduler.has_work() || had_commands.and(has_events).is_none();
        Outcome {
            began,
            has_more: current.notifier.end_turn(has_work),
            was_busy: had_commands == Some(true) || has_events == Some(true),
            has_kept_output: driver.has_kept_output(),
        }
    }
}

impl Drop for EventLoop {
    fn drop(&mut self) {
        let _entered = self.current.enter();
        self.current.scheduler.shut_down();
        if let Some(mut driver) = self.driver.take() {
            contain(move || driver.give_output(Leader::IoThread));
        }
    }
}
