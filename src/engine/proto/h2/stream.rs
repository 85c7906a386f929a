//! One HTTP/2 stream as an exchange, in a task of its own. The task ends when the stream is
//! reset or its connection has gone, and that aborts the exchange.

use super::MAX_SEND_BUFFER;
use super::upload::{SharedInbox, Upload};
use crate::engine::content;
use crate::engine::exchange::ReplyBody;
use crate::engine::proto::Connection;
use crate::engine::proto::multiplexed::{self, Fault, Streams, unless_stalled};
use crate::engine::runtime;
use bytes::Bytes;
use h2::server::SendResponse;
use h2::{Reason, SendStream};
use http::header::TRAILER;
use http::{Method, Request, StatusCode};
use hyper::body::Body;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::Poll;

/// Why a reply was not sent to its end.
enum Cut {
    ByClient,
    ByServer(Reason),
}

impl From<h2::Error> for Cut {
    fn from(_: h2::Error) -> Self {
        Self::ByServer(Reason::INTERNAL_ERROR)
    }
}

pub(super) fn spawn(request: Request<Option<SharedInbox>>, mut responder: SendResponse<Bytes>, streams: Rc<Streams>) {
    let mut request = Some(request);
    runtime::spawn(async move {
        let connection = &streams.connection;
        match answer(&mut request, &mut responder, &streams).await {
            Ok(()) => {}
            Err(Cut::ByClient) => streams.count_reset(),
            Err(Cut::ByServer(reason)) => responder.send_reset(reason),
        }
        connection.wake();
    });
}

/// The request is lent, so that the task does not hold room for it twice.
async fn answer(
    request: &mut Option<Request<Option<SharedInbox>>>,
    responder: &mut SendResponse<Bytes>,
    streams: &Rc<Streams>,
) -> Result<(), Cut> {
    let connection = &streams.connection;
    let (mut reply, mut is_head) = (None, false);
    let stream_and_body = poll_fn(|cx| {
        // First, so that a request which is already cancelled never reaches JavaScript.
        if responder.poll_reset(cx).is_ready() {
            return Poll::Ready(Err(Cut::ByClient));
        }
        if let Some(request) = request.take() {
            is_head = request.method() == Method::HEAD;
            match admit(request, responder, connection) {
                Ok(request) => reply = Some(streams.begin(request)),
                Err(Fault::Malformed) => return Poll::Ready(Err(Cut::ByServer(Reason::PROTOCOL_ERROR))),
                Err(Fault::Refused(status)) => _ = responder.send_response(multiplexed::bare_head(status), true)?,
            }
        }
        let Some(reply) = &mut reply else { return Poll::Ready(Ok(None)) };
        Pin::new(reply).poll(cx).map(|response| {
            let response = response.map_err(|_| Cut::ByServer(Reason::INTERNAL_ERROR))?;
            let (head, body) = multiplexed::finish_head(response, is_head, &connection.server().config);
            let stream = responder.send_response(head, body.is_none())?;
            Ok(body.map(|body| (stream, body)))
        })
    });
    if let Some((mut stream, mut undelivered)) = stream_and_body.await? {
        send_body(&mut stream, &mut undelivered.body, connection).await?;
        undelivered.deliver();
    }
    Ok(())
}

fn admit(
    request: Request<Option<SharedInbox>>,
    responder: &mut SendResponse<Bytes>,
    connection: &Connection,
) -> Result<Request<Upload>, Fault> {
    let (mut parts, inbox) = request.into_parts();
    multiplexed::normalise(&mut parts, inbox.is_some(), &connection.server().config)?;
    let mut length = None;
    if inbox.is_some() {
        // A body of known length may cross with its head, and nothing that follows it would.
        length = multiplexed::declared_length(&parts.headers).filter(|_| !parts.headers.contains_key(TRAILER));
        // An unwanted body costs only its stream, so there is nothing to gain by waiting.
        if content::asks_to_continue(&parts) {
            _ = responder.send_informational(multiplexed::bare_head(StatusCode::CONTINUE));
        }
    }
    Ok(Request::from_parts(parts, Upload { inbox, length }))
}

async fn send_body(stream: &mut SendStream<Bytes>, body: &mut ReplyBody, connection: &Connection) -> Result<(), Cut> {
    loop {
        let frame = poll_fn(|cx| match Pin::new(&mut *body).poll_frame(cx) {
            Poll::Ready(frame) => Poll::Ready(frame.transpose().map_err(|_| Cut::ByServer(Reason::INTERNAL_ERROR))),
            Poll::Pending => stream.poll_reset(cx).map(|_| Err(Cut::ByClient)),
        });
        let mut data = match frame.await?.map(|frame| frame.into_data()) {
            None => return Ok(stream.send_data(Bytes::new(), true)?),
            Some(Ok(data)) => data,
            Some(Err(frame)) => return Ok(stream.send_trailers(multiplexed::trailers_of(frame))?),
        };
        while !data.is_empty() {
            stream.reserve_capacity(data.len().min(MAX_SEND_BUFFER));
            let room = match stream.capacity() {
                // Boxed, because few streams wait and the timer would enlarge every task.
                0 => Box::pin(wait_for_room(stream, connection)).await?,
                room => room,
            };
            let piece = data.split_to(room.min(data.len()));
            let is_last = data.is_empty() && body.is_end_stream();
            stream.send_data(piece, is_last)?;
            if is_last {
                return Ok(());
            }
        }
    }
}

async fn wait_for_room(stream: &mut SendStream<Bytes>, connection: &Connection) -> Result<usize, Cut> {
    let room = poll_fn(|cx| {
        loop {
            match std::task::ready!(stream.poll_capacity(cx)) {
                Some(Ok(0)) => {}
                Some(Ok(room)) => return Poll::Ready(Ok(room)),
                Some(Err(_)) | None => return Poll::Ready(Err(Cut::ByClient)),
            }
        }
    });
    unless_stalled(connection, room).await.unwrap_or(Err(Cut::ByServer(Reason::CANCEL)))
}
