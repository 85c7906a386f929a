//! The queues to and from JavaScript.

pub mod lane;
pub mod mailbox;
pub mod pace;
pub mod record;
