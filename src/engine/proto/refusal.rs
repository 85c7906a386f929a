//! Tells a server with bridges of the clients that never became connections.

use crate::engine::channel::lane::Lane;
use crate::engine::channel::record::{Kind, push_field};
use crate::engine::runtime::table::Handle;
use crate::engine::server::io_thread::Local;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Refusal {
    TooManyConnections = 0,
    HandshakeFailed = 1,
    HandshakeAbandoned = 2,
    HandshakeTimeout = 3,
}

impl Refusal {
    /// Nothing else limits how many there are, so a thread that is behind does not hear of them.
    #[cold]
    pub fn report(self, local: &Local, lane: &Arc<Lane>, mut facts: Vec<u8>, reason: &str) {
        if local.server.config.bridges && !lane.is_behind() {
            push_field(&mut facts, "reason", reason.replace('\n', " ").as_bytes());
            local.emit(lane, Kind::ClientRefused, Handle::default(), self as u32, facts.into());
        }
    }
}
