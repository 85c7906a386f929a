//! The task that makes each turn of an I/O thread: it obeys JavaScript's commands, reads, polls the
//! connections that either concerns, rings the doorbells, and sends what is held.

use crate::engine::channel::mailbox::Command;
use crate::engine::runtime::table::Handle;
use crate::engine::server::io_thread::Local;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::task::coop::has_budget_remaining;
use tokio::task::{unconstrained, yield_now};
use tokio::time::{Instant, Sleep, sleep};

pub struct Carrier {
    local: Rc<Local>,
    commands: Vec<Command>,
    readable: Vec<Handle>,
    /// Turns for which the doorbells have been put off.
    looks: usize,
    /// While there is traffic, it brings a turn for all that was put off. An idle thread has no timer.
    watch: Pin<Box<Sleep>>,
    is_watching: bool,
    had_traffic: bool,
}

impl Carrier {
    /// Ends when the thread is stopped.
    pub async fn run(local: Rc<Local>) {
        let mut carrier = Self {
            local,
            commands: Vec::new(),
            readable: Vec::new(),
            looks: 0,
            watch: Box::pin(sleep(Duration::ZERO)),
            is_watching: false,
            had_traffic: false,
        };
        poll_fn(|cx| carrier.turn(cx)).await;
    }

    fn turn(&mut self, cx: &mut Context) -> Poll<()> {
        self.local.shared().mailbox.register(cx.waker());
        if self.is_watching && self.watch.is_elapsed() {
            self.local.rounds.release_lagging();
            self.is_watching = false;
            // Before the commands are collected, so that none is left without a wake-up.
            self.local.shared().mailbox.set_watched(self.had_traffic);
        }
        self.local.is_carrying.set(true);
        self.obey_commands();
        let arrivals = self.read();
        self.poll_connections();
        self.local.is_carrying.set(false);

        self.had_traffic |= !self.local.to_ring.borrow().is_empty();
        self.keep_watch(cx);
        self.ring(arrivals, cx);
        if self.local.rounds.release() {
            self.had_traffic = true;
            self.keep_watch(cx);
        }
        if self.local.is_running() { Poll::Pending } else { Poll::Ready(()) }
    }

    fn obey_commands(&mut self) {
        self.local.shared().mailbox.collect(&mut self.commands);
        self.had_traffic |= !self.commands.is_empty();
        for command in self.commands.drain(..) {
            // The panic has been reported; the other commands belong to other requests.
            _ = catch_unwind(AssertUnwindSafe(|| obey(&self.local, command)));
        }
    }

    /// Gives the number of sockets that had input.
    fn read(&mut self) -> usize {
        let local = &self.local;
        local.rounds.take_readable(&mut self.readable);
        let mut lines = Vec::with_capacity(self.readable.len());
        for connection in self.readable.drain(..).filter_map(|handle| local.connection(handle)) {
            lines.extend(connection.line().filter(|line| line.claim()));
            local.to_resume.borrow_mut().push(connection);
        }
        local.rounds.read(&lines);
        lines.len()
    }

    fn poll_connections(&self) {
        // By index, because a poll may add to the list.
        for index in 0.. {
            let Some(connection) = self.local.to_resume.borrow().get(index).cloned() else { break };
            // Large reads and writes spend this task's budget, and a connection's own task has another.
            if has_budget_remaining() { connection.task.poll_now() } else { connection.wake() }
        }
        self.local.to_resume.borrow_mut().clear();
    }

    fn keep_watch(&mut self, cx: &mut Context) {
        if self.is_watching || !self.had_traffic {
            return;
        }
        (self.is_watching, self.had_traffic) = (true, false);
        let mailbox = &self.local.shared().mailbox;
        mailbox.set_watched(true);
        self.watch.as_mut().reset(Instant::now() + mailbox.pace.watch_interval);
        // The connections may have spent the task's budget, and the waker must be stored.
        if pin!(unconstrained(self.watch.as_mut())).poll(cx).is_ready() {
            cx.waker().wake_by_ref();
        }
    }

    fn ring(&mut self, arrivals: usize, cx: &mut Context) {
        let mut lanes = self.local.to_ring.borrow_mut();
        if arrivals > 1 && !lanes.is_empty() && self.looks < self.local.shared().mailbox.pace.extra_looks {
            self.looks += 1;
            // The next turn comes once the runtime has looked at the sockets.
            _ = pin!(yield_now()).poll(cx);
        } else {
            self.looks = 0;
            lanes.drain(..).for_each(|lane| lane.ring());
        }
    }
}

fn obey(local: &Rc<Local>, command: Command) {
    match command {
        Command::Reply(handle, reply) => {
            if let Some(exchange) = local.exchange(handle) {
                exchange.reply(reply);
            }
        }
        Command::Write(handle, data) => {
            if let Some(exchange) = local.exchange(handle) {
                exchange.write(data);
            }
        }
        Command::Run(job) => job(local),
    }
}
