//! A request's way in: checked, matched to a route and queued for JavaScript. Also the future
//! through which hyper waits for the reply.

use super::upload::{self, UploadBody};
use super::{Aborted, Exchange, Input, Progress, ReplyBody, Ticket, direct, head, plain_response};
use crate::engine::channel::lane::Pushed;
use crate::engine::channel::record::{self, NO_ROUTE, RequestBody};
use crate::engine::content::compression::Terms;
use crate::engine::content::routing::Lookup;
use crate::engine::proto::connection::Connection;
use bytes::Bytes;
use http::header::{ALT_SVC, CONNECTION, EXPECT, HOST};
use http::{HeaderValue, Method, Request, Response, StatusCode, Version, request::Parts};
use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

/// A body up to this size that has already arrived crosses with its request.
const MAX_INLINE_BODY: u64 = 16 * 1024;

thread_local!(static PARAMS: RefCell<Vec<(u32, u32)>> = const { RefCell::new(Vec::new()) });

pub struct ReplyFuture<B> {
    /// `None` once the reply is given, or if this thread can hold no more exchanges.
    ticket: Option<Ticket>,
    /// A request with a body waits for the first poll, by which hyper has decoded what came with the head.
    unsent: Option<Box<(Parts, B)>>,
}

/// Starts an exchange. This is the service of every protocol.
pub fn begin<B: UploadBody>(request: Request<B>, connection: &Rc<Connection>) -> ReplyFuture<B> {
    let (parts, body) = request.into_parts();
    let lane = connection.lane();
    if parts.version <= Version::HTTP_11 {
        connection.line().inspect(|line| line.expect_more());
    }
    let make = |handle| {
        Rc::new(Exchange {
            handle,
            connection: connection.clone(),
            version: parts.version,
            is_head: parts.method == Method::HEAD,
            lane,
            progress: Cell::new(Progress::Waiting),
            input: Cell::new(Input::Open),
            attended: Cell::new(false),
            has_ticket: Cell::new(true),
            may_be_rendered: Cell::new(
                parts.version == Version::HTTP_11 && !matches!(parts.method, Method::HEAD | Method::CONNECT),
            ),
            compression: Cell::new(None),
            upload: upload::State::default(),
            outgoing: RefCell::default(),
        })
    };
    let exchange = connection.local.exchanges.borrow_mut().insert(make).cloned();
    let mut future = ReplyFuture { ticket: exchange.map(Ticket::new), unsent: None };
    match &future.ticket {
        Some(ticket) if body.is_end_stream() => dispatch(&ticket.exchange, parts, RequestBody::None),
        Some(_) => future.unsent = Some(Box::new((parts, body))),
        None => {}
    }
    future
}

pub fn asks_to_continue(parts: &Parts) -> bool {
    parts.headers.get(EXPECT).is_some_and(|value| value.as_bytes().eq_ignore_ascii_case(b"100-continue"))
}

fn dispatch_with_body<B: UploadBody>(exchange: &Rc<Exchange>, parts: Parts, mut body: B, cx: &mut Context) {
    let expects_continue = parts.version == Version::HTTP_11 && asks_to_continue(&parts);
    let length = body.size_hint().exact().filter(|length| *length <= MAX_INLINE_BODY && !expects_continue);
    let mut first = None;
    if let Some(length) = length
        && let Poll::Ready(frame) = Pin::new(&mut body).poll_frame(cx)
    {
        let data = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
        if let Some(data) = data.filter(|data: &&Bytes| data.len() as u64 == length) {
            return dispatch(exchange, parts, RequestBody::Inline(data));
        }
        first = Some(frame);
    }
    // hyper may write `100 Continue` in front of the reply.
    exchange.may_be_rendered.update(|may| may && !parts.headers.contains_key(EXPECT));
    upload::start(exchange, body, first, expects_continue);
    dispatch(exchange, parts, RequestBody::Follows { expects_continue });
}

fn dispatch(exchange: &Rc<Exchange>, parts: Parts, body: RequestBody) {
    let server = &exchange.connection.local.server;
    if !has_proper_host(&parts, server.config.require_host) {
        return exchange.respond(plain_response(StatusCode::BAD_REQUEST));
    }
    if let Some(settings) = &server.config.compression {
        exchange.compression.set(Some(Terms::of(&parts.headers, &settings.codings)));
    }
    let may_be_direct = matches!(body, RequestBody::None);
    hand_over(exchange, parts, body, may_be_direct);
}

/// Gives a request to whoever answers its route.
pub(super) fn hand_over(exchange: &Rc<Exchange>, mut parts: Parts, body: RequestBody, may_be_direct: bool) {
    let server = &exchange.connection.local.server;
    let queued = PARAMS.with_borrow_mut(|params| {
        params.clear();
        let routes = server.routes.as_ref().map(|routes| routes.read());
        let lookup = routes.as_ref().map(|routes| routes.find(&parts.method, parts.uri.path(), params));
        let (route, allow) = match &lookup {
            Some(Lookup::Found(route)) => (*route, ""),
            Some(Lookup::OtherMethods(allow)) => (NO_ROUTE, allow.as_str()),
            Some(Lookup::Missing) | None => (NO_ROUTE, ""),
        };
        if let Some(Some(route)) = routes.as_ref().and_then(|routes| routes.direct.get(route as usize))
            && may_be_direct
            && direct::answer(exchange, route, &parts)
        {
            return None;
        }
        drop(routes);
        let connection = &exchange.connection;
        let request = record::Request {
            handle: exchange.handle,
            connection: connection.handle,
            secure: connection.secure.get(),
            parts: &parts,
            route,
            params,
            allow,
            connection_facts: &connection.facts(),
            sent_head: connection.http1.take_sent_head(),
            body,
        };
        Some(queue(exchange, &request))
    });
    match queued {
        Some(true) => {
            parts.headers.clear();
            *exchange.outgoing.borrow_mut().response.headers_mut() = parts.headers;
        }
        Some(false) => exchange.respond(plain_response(StatusCode::SERVICE_UNAVAILABLE)),
        None => {}
    }
}

/// False if JavaScript has too much waiting, or is gone.
fn queue(exchange: &Exchange, request: &record::Request) -> bool {
    let local = &exchange.connection.local;
    if local.server.config.limits.max_pending_requests.is_reached_by(local.server.pending()) {
        return false;
    }
    match exchange.lane.push_request(request) {
        Pushed::Closed => return false,
        Pushed::NeedsRing => local.ring_later(&exchange.lane),
        Pushed::ReaderAwake => {}
    }
    exchange.attended.set(true);
    if !exchange.upload.is_running() {
        exchange.report_input_end();
    }
    true
}

/// RFC 9112, section 3.2.
fn has_proper_host(parts: &Parts, required: bool) -> bool {
    // The usual head, for which no name need be hashed.
    if parts.headers.len() == parts.headers.keys_len() && parts.headers.keys().any(|name| name == HOST) {
        return true;
    }
    match parts.headers.get_all(HOST).iter().count() {
        0 => !required || parts.version != Version::HTTP_11 || parts.method == Method::CONNECT,
        count => count == 1,
    }
}

impl<B: UploadBody> Future for ReplyFuture<B> {
    type Output = Result<Response<ReplyBody>, Aborted>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Self::Output> {
        let Self { ticket, unsent } = &mut *self;
        let Some(Ticket { exchange, .. }) = ticket else { return Poll::Ready(Err(Aborted)) };
        if let Some(request) = unsent.take() {
            dispatch_with_body(exchange, request.0, request.1, cx);
        }
        let connection = &exchange.connection;
        let mut outgoing = exchange.outgoing.borrow_mut();
        // hyper would pile up the heads of pipelined replies for a client that reads none.
        if exchange.progress.get() == Progress::Waiting || connection.http1.holds_replies() {
            if exchange.is_http1() {
                outgoing.is_awaited = true;
            } else if !outgoing.waker.as_ref().is_some_and(|waker| waker.will_wake(cx.waker())) {
                outgoing.waker = Some(cx.waker().clone());
            }
            return Poll::Pending;
        }
        if exchange.progress.get() == Progress::Failed && outgoing.response.body().is_unset() {
            return Poll::Ready(Err(Aborted));
        }
        ready!(exchange.poll_finishing(&mut outgoing.response, cx));
        let mut response = std::mem::take(&mut outgoing.response);
        let rendered = outgoing.rendered.take();
        drop(outgoing);
        let declared_length = if rendered.is_some() { None } else { head::settle_framing(&mut response, exchange) };
        if exchange.is_http1() && (connection.local.server.is_closing() || exchange.upload.ends_connection()) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        // hyper would add `keep-alive` to the `close` of a reply that it takes for HTTP/1.1.
        if exchange.version == Version::HTTP_10 && response.headers().contains_key(CONNECTION) {
            *response.version_mut() = Version::HTTP_10;
        }
        if let Some(announcement) = &connection.local.server.config.transports.alt_svc {
            _ = response.headers_mut().try_entry(ALT_SVC).map(|entry| entry.or_try_insert(announcement.clone()));
        }
        connection.local.shared().counters.count_status(rendered.as_ref().map_or(response.status(), |it| it.status));
        connection.http1.head_follows(rendered);
        let ticket = ticket.take();
        Poll::Ready(Ok(response.map(|content| ReplyBody::new(content, declared_length, ticket))))
    }
}
