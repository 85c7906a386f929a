//! The task that accepts a server's connections, and deals them out to its loops in turn.

use super::Commands;
use crate::engine::channel::protocol::Refusal;
use crate::engine::channel::record::push_address;
use crate::engine::net::listener::{Accepted, Acceptor, Listener};
use crate::engine::proto::{self, ConnectionPermit, LoopState, ServerState};
use crate::engine::runtime::{sleep, yield_now};
use std::future::poll_fn;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::oneshot;

/// The wait before accepting again, when trying at once would only spin.
const BACK_OFF: Duration = Duration::from_millis(50);
/// Clients accepted in a row, after which other tasks have their turn.
const ACCEPT_BUDGET: usize = 32;

pub(super) async fn until_stopped(
    mut listener: Listener,
    home: Rc<LoopState>,
    loops: Vec<Commands>,
    stop: oneshot::Receiver<()>,
) {
    let dealer = Dealer { home, loops };
    let datagrams = listener.datagrams.take();
    let acceptor = match Acceptor::new(listener) {
        Ok(acceptor) => acceptor,
        Err(error) => return dealer.home.server.queues.log("The listener could not be polled", error),
    };
    tokio::select! {
        biased;
        _ = stop => {}
        _ = async { tokio::join!(dealer.accept_streams(&acceptor), dealer.accept_quic(datagrams)) } => {}
    }
    // Clients in the backlog believe that they are connected; closing would reset them.
    let stop_at = Instant::now() + BACK_OFF;
    while Instant::now() < stop_at {
        match acceptor.accept() {
            Ok(accepted) => dealer.deal_stream(accepted),
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(_) => break,
        }
    }
}

/// Serves a client that another listener has accepted.
pub(super) fn adopt(server: &Arc<ServerState>, loops: &[Commands], accepted: Accepted) {
    if let Some(permit) = admit(server, &accepted) {
        loops[permit.serial % loops.len()].run(move |loop_state| proto::serve(loop_state, accepted, permit));
    }
}

/// `None`, and a report of it, if the server is full.
fn admit(server: &Arc<ServerState>, (stream, peer): &Accepted) -> Option<ConnectionPermit> {
    let permit = server.admit();
    if permit.is_none() {
        let mut facts = Vec::new();
        if let (Some(peer), Some(own)) = (peer, stream.local_address()) {
            push_address(&mut facts, "peer", *peer);
            push_address(&mut facts, "local", own);
        }
        server.report_refusal(Refusal::TooManyConnections, facts, "");
    }
    permit
}

struct Dealer {
    home: Rc<LoopState>,
    loops: Vec<Commands>,
}

impl Dealer {
    async fn accept_streams(&self, acceptor: &Acceptor) {
        let queues = &self.home.server.queues;
        for count in 1usize.. {
            // Clients wait in the backlog until JavaScript has heard of the earlier ones.
            while !self.has_room_for_notices() {
                sleep(BACK_OFF).await;
            }
            match poll_fn(|cx| acceptor.poll_accept(cx)).await {
                Ok(accepted) => self.deal_stream(accepted),
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    queues.log("Connections cannot be accepted", error);
                    sleep(BACK_OFF).await;
                }
            }
            if count.is_multiple_of(ACCEPT_BUDGET) {
                yield_now().await;
            }
        }
    }

    fn has_room_for_notices(&self) -> bool {
        !self.home.server.config.connection_events || self.home.server.queues.have_room_for_notices()
    }

    #[cfg(feature = "http3")]
    async fn accept_quic(&self, socket: Option<std::net::UdpSocket>) {
        let (server, Some(socket)) = (&self.home.server, socket) else { return };
        let port = match proto::h3::Port::open(socket, server) {
            Ok(port) => port,
            Err(error) => return server.queues.log("HTTP/3 could not be started", error),
        };
        // Dropping a client refuses it.
        while let Some(client) = port.accept().await {
            if let Some(permit) = server.admit().filter(|_| self.has_room_for_notices()) {
                self.deal(permit, move |loop_state, permit| proto::h3::serve(loop_state, client, permit));
            }
            yield_now().await;
        }
        server.queues.log("HTTP/3 has stopped", "its UDP socket has failed");
    }

    #[cfg(not(feature = "http3"))]
    async fn accept_quic(&self, _socket: Option<std::net::UdpSocket>) {}

    fn deal_stream(&self, accepted: Accepted) {
        if let Some(permit) = admit(&self.home.server, &accepted) {
            self.deal(permit, move |loop_state, permit| proto::serve(loop_state, accepted, permit));
        }
    }

    fn deal(&self, permit: ConnectionPermit, serve: impl FnOnce(&Rc<LoopState>, ConnectionPermit) + Send + 'static) {
        match permit.serial % self.loops.len() {
            index if index == self.home.index => serve(&self.home, permit),
            index => self.loops[index].run(move |loop_state| serve(loop_state, permit)),
        }
    }
}
