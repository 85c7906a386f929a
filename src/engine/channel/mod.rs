//! The queues between the loops and the JavaScript threads.
//!
//! Events travel to a JavaScript thread as packed [`record`]s in its [`EventQueue`]. Commands come
//! back through a loop's [`CommandQueue`]. [`protocol`] has the numbers that both languages use.

mod command_sender;
mod commands;
mod event_queues;
mod event_sender;
mod events;
pub mod protocol;
pub mod record;

pub use command_sender::CommandSender;
pub use commands::{Command, CommandQueue, Loan, Reply, WakePolicy};
pub use event_queues::EventQueues;
pub use event_sender::{EventSender, EventSenders};
pub use events::{Doorbell, EventQueue, Reader};
