//! HTTP/3 on one connection, from its handshake to its close.
//!
//! h3 runs the control streams and codes the heads. Request streams are accepted here, because
//! h3's GOAWAY names the last request that it took, which tells a client to send that one again.

use super::Client;
use super::quic::{Bidirectional, Link, code, stream_id};
use super::stream;
use crate::engine::channel::protocol::CloseCause;
use crate::engine::net::tls::{Context, Session};
use crate::engine::proto::multiplexed::{Streams, unless_stalled};
use crate::engine::proto::negotiation::in_time;
use crate::engine::proto::{Connection, ConnectionPermit, LoopState};
use crate::engine::runtime;
use crate::engine::runtime::{LazyTimer, offload};
use bytes::Bytes;
use h3::error::Code;
use quinn::crypto::rustls::HandshakeData;
use quinn::{Dir, Side};
use rustls::ProtocolVersion;
use rustls::pki_types::CertificateDer;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

/// How long a client has, beside two round trips, to read what it has acknowledged. Closing a
/// connection discards that.
const GRACE: Duration = Duration::from_millis(250);

type Control = h3::server::Connection<Link, Bytes>;

/// Serves a client until its connection closes.
pub fn serve(loop_state: &Rc<LoopState>, client: Client, permit: ConnectionPermit) {
    Connection::spawn(loop_state, Some(client.incoming.remote_address()), permit, move |connection| async move {
        let context = client.context.clone();
        let opened = in_time(&context, &connection, open(client, &context, &connection)).await.flatten();
        drop(context);
        if let Some((quic, control)) = opened {
            connection.close_cause.set(run(quic, control, Streams::new(connection.clone())).await);
            // quinn's own task sends the close. The server must not stop before that has run.
            offload::on_tokio(tokio::task::yield_now()).await;
        }
    });
}

async fn open(client: Client, context: &Context, connection: &Connection) -> Option<(quinn::Connection, Control)> {
    let Client { incoming, config, handshake: _handshake, .. } = client;
    // quinn makes the first step of the handshake at once, and starts a tokio task for the connection.
    let quic = offload::on_tokio(async move { incoming.accept_with(config).ok()?.await.ok() }).await??;
    let hello = quic.handshake_data()?.downcast::<HandshakeData>().ok()?;
    let chain = quic.peer_identity().and_then(|chain| chain.downcast::<Vec<CertificateDer>>().ok());
    let session = Session {
        version: ProtocolVersion::TLSv1_3,
        cipher: None,
        protocol: hello.protocol.as_deref(),
        server_name: hello.server_name.as_deref(),
        resumed: false,
        chain: chain.as_deref().map_or(&[], Vec::as_slice),
    };
    connection.secure(session.admit(context)?);
    connection.announce();
    let mut builder = h3::server::builder();
    builder.max_field_section_size(connection.server().config.max_header_size as u64).send_grease(false);
    let control = builder.build(Link::new(quic.clone())).await.ok()?;
    Some((quic, control))
}

enum Event {
    Request(quinn::SendStream, quinn::RecvStream),
    /// It is time for GOAWAY.
    Leaving,
    Over(CloseCause),
}

/// Dropping `control` closes the connection, which ends the streams' tasks.
async fn run(quic: quinn::Connection, mut control: Control, streams: Rc<Streams>) -> CloseCause {
    let connection = &streams.connection;
    let mut timer = LazyTimer::default();
    let mut grace_timer = None;
    let (mut next_id, mut goaway) = (stream_id(quinn::StreamId::new(Side::Client, Dir::Bi, 0)), None);
    loop {
        let mut accept = pin!(quic.accept_bi());
        let event = poll_fn(|cx| {
            if streams.has_excessive_resets() {
                quic.close(code(Code::H3_EXCESSIVE_LOAD), b"too many cancelled requests");
                return Poll::Ready(Event::Over(CloseCause::Failed));
            }
            if let Poll::Ready(Err(error)) = control.poll_accept_request_stream(cx) {
                let cause = if error.is_h3_no_error() { CloseCause::Ordinary } else { CloseCause::Failed };
                return Poll::Ready(Event::Over(cause));
            }
            match accept.as_mut().poll(cx) {
                Poll::Ready(Ok((send, receive))) => return Poll::Ready(Event::Request(send, receive)),
                Poll::Ready(Err(_)) => return Poll::Ready(Event::Over(CloseCause::Failed)),
                Poll::Pending => {}
            }
            // Each stream's task holds the shared state until its reply is acknowledged.
            let has_streams = Rc::strong_count(&streams) > 1;
            if goaway.is_none() {
                let is_expired = !has_streams && connection.poll_expired(&mut timer, cx).is_ready();
                return if is_expired || streams.is_dismissed() { Poll::Ready(Event::Leaving) } else { Poll::Pending };
            }
            if has_streams {
                return Poll::Pending;
            }
            let grace = grace_timer.get_or_insert_with(|| Box::pin(runtime::sleep(GRACE + 2 * quic.rtt())));
            grace.as_mut().poll(cx).map(|()| Event::Over(CloseCause::Ordinary))
        });
        match event.await {
            Event::Request(mut send, mut receive) if goaway.is_some() => {
                _ = send.reset(code(Code::H3_REQUEST_REJECTED));
                _ = receive.stop(code(Code::H3_REQUEST_REJECTED));
            }
            Event::Request(send, receive) => {
                next_id = next_id + 1;
                let max_head = connection.server().config.max_header_size;
                stream::spawn(&control, Bidirectional::new(send, receive, max_head), streams.clone());
            }
            Event::Leaving => {
                if !matches!(
                    unless_stalled(connection, control.inner.shutdown(&mut goaway, next_id)).await,
                    Some(Ok(()))
                ) {
                    return CloseCause::Failed;
                }
            }
            Event::Over(cause) => return cause,
        }
    }
}
