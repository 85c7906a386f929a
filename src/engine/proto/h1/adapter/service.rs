//! The service that hyper calls with each request, and the future from which it takes the reply.

use super::framer::Framing;
use super::node_compat::Pipeline;
use super::rendered::{Rendered, STAND_IN};
use crate::engine::channel::protocol::ReplyOptions;
use crate::engine::content::PendingReply;
use crate::engine::exchange::{Aborted, Exchange, Given, Pieces, ReplyBody};
use crate::engine::proto::h1::state::{H1State, Phase};
use http::header::{CONNECTION, EXPECT};
use http::{HeaderValue, Method, Request, Response, Version};
use hyper::body::{Body, Incoming};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

/// How much of a verbatim reply is offered to the socket at a time.
const VERBATIM_STEP: usize = 64 * 1024;

pub(super) struct Service(pub Rc<H1State>);

impl hyper::service::Service<Request<Incoming>> for Service {
    type Response = Response<ReplyBody>;
    type Error = Aborted;
    type Future = ReplyFuture;

    fn call(&self, request: Request<Incoming>) -> ReplyFuture {
        let (state, connection) = (&self.0, &self.0.connection);
        let framing = request.body().size_hint().exact().map_or(Framing::Chunked, Framing::Length);
        // Were the two ever to disagree on where a request ends, a head could pass unchecked.
        let is_checked = state.phase.get() == Phase::Parsing(framing);
        let guard = is_checked.then(|| connection.open_exchange(state.clone())).flatten();
        if let Some(guard) = &guard {
            state.phase.set(Phase::Awaiting(guard.exchange.handle));
        }
        state.is_http10.set(request.version() == Version::HTTP_10);
        connection.socket().inspect(|socket| socket.expect_more());
        let may_render = !state.is_http10.get()
            && !matches!(*request.method(), Method::HEAD | Method::CONNECT)
            // hyper may write `100 Continue` in front of the reply.
            && (framing == Framing::Length(0) || !request.headers().contains_key(EXPECT));
        let came_late = connection.server().is_closing();
        ReplyFuture { pending: connection.dispatch(request, guard), state: state.clone(), may_render, came_late }
    }
}

pub(super) struct ReplyFuture {
    pending: PendingReply<Incoming>,
    state: Rc<H1State>,
    may_render: bool,
    /// The server was closing when the request came.
    came_late: bool,
}

impl Future for ReplyFuture {
    type Output = Result<Response<ReplyBody>, Aborted>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Self::Output> {
        let Self { pending, state, may_render, came_late } = &mut *self;
        let exchange = ready!(pending.poll_given(cx))?.clone();
        // What JavaScript has written to the socket goes first. Its flush wakes the task.
        if state.raw().is_some_and(|raw| !raw.is_empty()) {
            return Poll::Pending;
        }
        let compat = state.adapter.compat.as_deref();
        let render = |reply| Rendered::new(reply, compat.is_some()).map(|rendered| (rendered.status, rendered));
        let mut response = match std::mem::take(may_render).then(|| pending.take_packed(render)).flatten() {
            Some((rendered, mut stand_in)) => {
                state.adapter.rendered.set(Some(rendered));
                *stand_in.status_mut() = STAND_IN;
                stand_in
            }
            None if compat.is_some() && is_verbatim(&exchange) => {
                ready!(poll_verbatim(state, &exchange, cx))?;
                let mut stand_in = pending.take_stand_in()?;
                *stand_in.status_mut() = STAND_IN;
                compat.inspect(|compat| compat.drops_head.set(true));
                stand_in
            }
            None => {
                if let (Some(compat), Some(Given::Packed(reply, _))) = (compat, &*exchange.given().borrow()) {
                    compat.spelling.set(reply.lines().into());
                }
                let response = ready!(Pin::new(pending).poll(cx))?;
                compat.inspect(|compat| compat.head_follows.set(true));
                response
            }
        };
        state.phase.set(Phase::Writing(exchange.handle));
        let server = state.connection.server();
        // As in Node, the reply in flight keeps its connection, and requests that have been sent are served.
        let is_last = || {
            compat.is_none_or(|compat| {
                *came_late && compat.pipeline.get() == Pipeline::Empty && !compat.raw.passes_pipelined.get()
            })
        };
        if (server.is_closing() && is_last()) || exchange.has_uninvited_body() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        // hyper would add `keep-alive` to the `close` of a reply that it takes for HTTP/1.1.
        if state.is_http10.get() && response.headers().contains_key(CONNECTION) {
            *response.version_mut() = Version::HTTP_10;
        }
        server.config.transports.add_alt_svc(response.headers_mut());
        Poll::Ready(Ok(response))
    }
}

fn is_verbatim(exchange: &Exchange) -> bool {
    matches!(&*exchange.given().borrow(), Some(Given::Packed(reply, _)) if reply.options.has(ReplyOptions::VERBATIM))
}

/// Sends the pieces of a reply as raw bytes. Ready once the last has been written.
#[cold]
fn poll_verbatim(state: &H1State, exchange: &Rc<Exchange>, cx: &mut Context) -> Poll<Result<(), Aborted>> {
    let (raw, mut pieces, mut size) = (state.raw().ok_or(Aborted)?, Pieces(exchange.clone()), 0);
    while size < VERBATIM_STEP {
        match ready!(Pin::new(&mut pieces).poll_frame(cx)) {
            Some(Ok(frame)) => {
                let piece = frame.into_data().unwrap_or_default();
                size += piece.len();
                raw.push_own(piece);
            }
            outcome if raw.is_empty() => return Poll::Ready(outcome.transpose().map(drop)),
            _ => break,
        }
    }
    // The flush of what is queued wakes the task.
    Poll::Pending
}
