//! A connection without a socket, for a request that the engine makes in a client's name.
//!
//! It is a connection of its own, since a handler may write to its socket or destroy it, and since
//! the client's may close at any time.

use super::Connection;
use crate::engine::exchange::{BackgroundJob, Origin, Protocol};
use std::rc::Rc;

struct Background(Rc<Connection>);

impl Protocol for Background {
    fn origin(&self) -> &Origin {
        &self.0.origin
    }

    fn exchange_ended(&self) {
        self.0.exchange_ended();
    }
}

/// JavaScript sees the address and the TLS session of `client`.
pub(super) fn spawn(client: &Connection, job: BackgroundJob) {
    let server = &client.loop_state.server;
    let Some(permit) = (!server.is_closing()).then(|| server.admit()).flatten() else { return };
    let (facts, is_secure) = (client.origin.facts.borrow().clone(), client.origin.is_secure.get());
    Connection::spawn(&client.loop_state, None, permit, async move |connection| {
        connection.origin.facts.replace(facts);
        connection.origin.is_secure.set(is_secure);
        connection.announce();
        if let Some(guard) = connection.open_exchange(Rc::new(Background(connection.clone()))) {
            job(guard).await;
        }
    });
}
