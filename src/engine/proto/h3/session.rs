//! HTTP/3 on one connection, from its handshake to its close.
//!
//! h3 runs the control streams and codes the heads. Request streams are accepted here, because
//! h3's GOAWAY names the last request that it took, which tells a client to send that one again.

use super::quic::{Bidirectional, Link, code, stream_id};
use super::stream;
use crate::engine::channel::lane::Lane;
use crate::engine::net::tls::{Context, Session};
use crate::engine::proto::connection::{CloseCause, Connection, IdleTimer};
use crate::engine::proto::multiplexed::{Shared, unless_stalled};
use crate::engine::server::Admission;
use crate::engine::server::io_thread::Local;
use bytes::Bytes;
use h3::error::Code;
use quinn::crypto::rustls::HandshakeData;
use quinn::{Dir, Side};
use rustls::ProtocolVersion;
use rustls::pki_types::CertificateDer;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

/// How long a client has, beside two round trips, to read what it has acknowledged. Closing a
/// connection discards that.
const GRACE: Duration = Duration::from_millis(250);

type Control = h3::server::Connection<Link, Bytes>;

/// `handshake` is held until that is over.
pub(super) fn start(
    local: &Rc<Local>,
    incoming: quinn::Incoming,
    lane: Arc<Lane>,
    admission: Admission,
    handshake: Arc<()>,
) {
    let Some(context) = local.server.config.transports.tls.as_ref().map(|tls| tls.context()) else { return };
    let Some(connection) = Connection::new(local, Some(incoming.remote_address()), lane) else { return };
    let own = connection.clone();
    connection.spawn(admission, move || async move {
        let opened = context.in_time(&own, open(incoming, &context, &own)).await.flatten();
        drop((handshake, context));
        if let Some((quic, control)) = opened {
            own.close_cause.set(serve(quic, control, Shared::new(own.clone())).await);
        }
    });
}

async fn open(
    incoming: quinn::Incoming,
    context: &Context,
    connection: &Connection,
) -> Option<(quinn::Connection, Control)> {
    let quic = incoming.accept_with(context.quic.clone()?).ok()?.await.ok()?;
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
    session.admit(context, connection).then_some(())?;
    let mut builder = h3::server::builder();
    builder.max_field_section_size(connection.local.server.config.max_header_size as u64).send_grease(false);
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
async fn serve(quic: quinn::Connection, mut control: Control, shared: Rc<Shared>) -> CloseCause {
    let connection = &shared.connection;
    let mut timer = IdleTimer::default();
    let mut farewell = None;
    let (mut next_id, mut goaway) = (stream_id(quinn::StreamId::new(Side::Client, Dir::Bi, 0)), None);
    loop {
        let mut accept = pin!(quic.accept_bi());
        let event = poll_fn(|cx| {
            if shared.has_excessive_resets() {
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
            let has_streams = Rc::strong_count(&shared) > 1;
            if goaway.is_none() {
                let is_expired = !has_streams && timer.poll_expired(connection, cx).is_ready();
                return if is_expired || shared.is_dismissed() { Poll::Ready(Event::Leaving) } else { Poll::Pending };
            }
            if has_streams {
                return Poll::Pending;
            }
            let grace = farewell.get_or_insert_with(|| Box::pin(tokio::time::sleep(GRACE + 2 * quic.rtt())));
            grace.as_mut().poll(cx).map(|()| Event::Over(CloseCause::Ordinary))
        });
        match event.await {
            Event::Request(mut send, mut receive) if goaway.is_some() => {
                _ = send.reset(code(Code::H3_REQUEST_REJECTED));
                _ = receive.stop(code(Code::H3_REQUEST_REJECTED));
            }
            Event::Request(send, receive) => {
                next_id = next_id + 1;
                let max_head = connection.local.server.config.max_header_size;
                stream::spawn(&control, Bidirectional::new(send, receive, max_head), shared.clone());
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
