//! One HTTP/3 request stream as an exchange, in a task of its own. The task ends when the client
//! stops the stream or its connection has gone, and that aborts the exchange.

use super::quic::{Bidirectional, Link, Sender, code};
use super::upload::Upload;
use crate::engine::content;
use crate::engine::exchange::Aborted;
use crate::engine::proto::Connection;
use crate::engine::proto::multiplexed::{self, Fault, Streams, Undelivered, unless_stalled};
use crate::engine::runtime;
use bytes::Bytes;
use h3::error::{Code, StreamError};
use h3::frame::FrameStream;
use h3::server::{RequestResolver, RequestStream};
use h3::stream::BufRecvStream;
use http::{Method, Request, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Body;
use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;

/// A body is written in pieces of this size, each within the stall timeout.
const PIECE: usize = 32 * 1024;

type Responder = RequestStream<Sender, Bytes>;

/// Resets a reply that was not sent to its end, even in a panic. quinn would finish it.
struct Unfinished(Option<Rc<RefCell<quinn::SendStream>>>, Code);

impl Drop for Unfinished {
    fn drop(&mut self) {
        if let Some(stream) = self.0.take() {
            _ = stream.borrow_mut().reset(code(self.1));
        }
    }
}

pub(super) fn spawn(control: &h3::server::Connection<Link, Bytes>, stream: Bidirectional, streams: Rc<Streams>) {
    let send = stream.sender.stream.clone();
    let resolver = control.create_resolver(FrameStream::new(BufRecvStream::new(stream)));
    runtime::spawn(async move {
        let connection = &streams.connection;
        let mut stopped = pin!(send.borrow().stopped());
        let mut unfinished = Unfinished(Some(send.clone()), Code::H3_REQUEST_CANCELLED);
        tokio::select! {
            // First, so that a request which is already cancelled never reaches JavaScript.
            biased;
            _ = &mut stopped => streams.count_reset(),
            outcome = answer(resolver, &streams) => match outcome {
                Ok(()) => {
                    unfinished.0 = None;
                    _ = send.borrow_mut().finish();
                    // Until it is acknowledged, closing the connection would lose it.
                    unless_stalled(connection, stopped).await;
                }
                Err(reason) => unfinished.1 = reason,
            },
        }
        connection.wake();
    });
}

async fn answer(resolver: RequestResolver<Link, Bytes>, streams: &Rc<Streams>) -> Result<(), Code> {
    let connection = &streams.connection;
    let config = &connection.server().config;
    let arrival = multiplexed::within(&connection.server().limits.headers_timeout, receive(resolver, streams.clone()));
    let Some((request, mut responder)) = arrival.await.ok_or(Code::H3_REQUEST_INCOMPLETE)?? else { return Ok(()) };
    let (mut parts, upload) = request.into_parts();
    let has_body = !upload.is_end_stream();
    match multiplexed::normalise(&mut parts, has_body, config) {
        Ok(()) => {}
        Err(Fault::Malformed) => return Err(Code::H3_MESSAGE_ERROR),
        Err(Fault::Refused(status)) => {
            return sent(connection, responder.send_response(multiplexed::bare_head(status))).await;
        }
    }
    if has_body && content::asks_to_continue(&parts) {
        sent(connection, responder.send_response(multiplexed::bare_head(StatusCode::CONTINUE))).await?;
    }
    let is_head = parts.method == Method::HEAD;
    let response = streams.begin(Request::from_parts(parts, upload)).await;
    let (head, body) = multiplexed::finish_head(response.map_err(|Aborted| Code::H3_INTERNAL_ERROR)?, is_head, config);
    sent(connection, responder.send_response(head)).await?;
    match body {
        Some(body) => send_body(&mut responder, body, connection).await,
        None => Ok(()),
    }
}

/// `None` for a head that is too large, which h3 has answered.
async fn receive(
    resolver: RequestResolver<Link, Bytes>,
    streams: Rc<Streams>,
) -> Result<Option<(Request<Upload>, Responder)>, Code> {
    let (request, stream) = match resolver.resolve_request().await {
        Ok(resolved) => resolved,
        Err(StreamError::HeaderTooBig { .. }) => return Ok(None),
        Err(_) => return Err(Code::H3_MESSAGE_ERROR),
    };
    let ((parts, ()), (responder, body)) = (request.into_parts(), stream.split());
    let upload = Upload::new(body, &parts, streams).await.map_err(|Aborted| Code::H3_MESSAGE_ERROR)?;
    Ok(Some((Request::from_parts(parts, upload), responder)))
}

async fn send_body(
    responder: &mut Responder,
    mut undelivered: Undelivered,
    connection: &Connection,
) -> Result<(), Code> {
    while let Some(frame) = undelivered.body.frame().await {
        match frame.map_err(|Aborted| Code::H3_INTERNAL_ERROR)?.into_data() {
            Ok(mut data) => {
                while !data.is_empty() {
                    sent(connection, responder.send_data(data.split_to(PIECE.min(data.len())))).await?;
                }
            }
            Err(frame) => sent(connection, responder.send_trailers(multiplexed::trailers_of(frame))).await?,
        }
        if undelivered.body.is_end_stream() {
            break;
        }
    }
    undelivered.deliver();
    Ok(())
}

async fn sent(connection: &Connection, write: impl Future<Output = Result<(), StreamError>>) -> Result<(), Code> {
    match unless_stalled(connection, write).await {
        Some(outcome) => outcome.map_err(|_| Code::H3_INTERNAL_ERROR),
        None => Err(Code::H3_REQUEST_CANCELLED),
    }
}
