//! What a server does in each turn of a loop: it obeys JavaScript's commands and reads, and after
//! the tasks have run, it writes and rings the doorbells.

use super::Commands;
use crate::engine::channel::Command;
use crate::engine::proto::LoopState;
use crate::engine::runtime::{Driver, Leader, contain};
use std::rc::Rc;

pub(super) struct ServerDriver {
    state: Rc<LoopState>,
    queue: Commands,
    commands: Vec<Command<LoopState>>,
}

impl ServerDriver {
    pub fn new(state: Rc<LoopState>, queue: Commands) -> Self {
        Self { state, queue, commands: Vec::new() }
    }
}

impl Driver for ServerDriver {
    fn take_input(&mut self) -> bool {
        self.state.io_batch.read();
        self.queue.collect(&mut self.commands);
        let has_commands = !self.commands.is_empty();
        for command in self.commands.drain(..) {
            contain(|| obey(&self.state, command));
        }
        has_commands
    }

    fn give_output(&mut self, leader: Leader) -> bool {
        // First, so that JavaScript can work on the events while this thread writes.
        let has_events = self.state.senders.ring((leader == Leader::JavaScript).then_some(self.state.index));
        self.state.io_batch.send();
        has_events
    }

    fn has_kept_output(&self) -> bool {
        self.state.io_batch.has_kept()
    }

    fn release_kept_output(&mut self) {
        self.state.io_batch.release_kept();
    }
}

impl Drop for ServerDriver {
    fn drop(&mut self) {
        self.queue.close();
    }
}

fn obey(state: &Rc<LoopState>, command: Command<LoopState>) {
    match command {
        Command::Reply(handle, reply) => _ = state.exchanges.get(handle).map(|exchange| exchange.reply(reply, None)),
        Command::Write(handle, data) => _ = state.exchanges.get(handle).map(|exchange| exchange.write(data)),
        Command::Run(job) => job(state),
    }
}
