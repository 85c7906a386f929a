//! Connections without a socket, for tests.

use super::{Connection, LoopState, h1, h2};
use crate::engine::net::Transport;
use http::Version;
use std::rc::Rc;

/// Serves `transport` until it closes.
pub fn serve(loop_state: &Rc<LoopState>, transport: Box<dyn Transport>, version: Version) {
    let permit = loop_state.server.admit().expect("the server has room");
    Connection::spawn(loop_state, None, permit, move |connection| async move {
        connection.announce();
        match version {
            Version::HTTP_2 => h2::serve(transport, connection).await,
            _ => h1::serve(transport, connection, false).await,
        }
    });
}
