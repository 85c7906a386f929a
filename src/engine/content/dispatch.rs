//! A request's way in: checked, matched to a route, and then answered in the engine or queued for
//! JavaScript.

use super::cache::{Cache, Transaction};
use super::compression::{self, Terms};
use super::routing::{Lookup, Routes};
use super::{PendingReply, direct};
use crate::engine::channel::protocol::NO_ROUTE;
use crate::engine::channel::record::{self, RequestBody};
use crate::engine::exchange::{Exchange, ReplyGuard, UploadBody, plain_response};
use crate::engine::metrics::{Cause, RouteLabel};
use crate::engine::runtime::Instant;
use bytes::Bytes;
use http::header::{EXPECT, HOST};
use http::{HeaderMap, Method, Request, StatusCode, Version, request::Parts};
use parking_lot::RwLock;
use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};

/// A body up to this size that has already arrived crosses with its request.
const MAX_INLINE_BODY: u64 = 16 * 1024;

pub struct Dispatcher {
    /// Without routes, every request goes to JavaScript unmatched.
    routes: Option<Arc<RwLock<Routes>>>,
    pub(super) compression: Option<Arc<compression::Settings>>,
    cache: Option<Arc<Cache>>,
    /// Refuse an HTTP/1.1 request that names no host.
    requires_host: bool,
    params: RefCell<Vec<(u32, u32)>>,
}

pub fn asks_to_continue(parts: &Parts) -> bool {
    parts.headers.get(EXPECT).is_some_and(|value| value.as_bytes().eq_ignore_ascii_case(b"100-continue"))
}

impl Dispatcher {
    pub fn new(
        routes: Option<Arc<RwLock<Routes>>>,
        compression: Option<Arc<compression::Settings>>,
        cache: Option<Arc<Cache>>,
        requires_host: bool,
    ) -> Self {
        Self { routes, compression, cache, requires_host, params: RefCell::default() }
    }

    /// Starts on a request. Without a guard, the loop has no room for it and the reply fails.
    pub fn begin<B: UploadBody>(self: &Rc<Self>, request: Request<B>, guard: Option<ReplyGuard>) -> PendingReply<B> {
        let (parts, body) = request.into_parts();
        guard.as_ref().inspect(|guard| guard.exchange.begin_sample(&parts.method));
        let terms = self.compression.as_ref().map(|settings| Terms::of(&parts.headers, &settings.codings));
        let mut pending = PendingReply::new(self.clone(), guard, parts.method == Method::HEAD, terms);
        match &pending.guard {
            Some(guard) if body.is_end_stream() => {
                pending.spare = self.dispatch(&guard.exchange, parts, RequestBody::None, &mut pending.transaction)
            }
            // It waits for the first poll, by which the protocol has decoded what came with the head.
            Some(_) => pending.undispatched = Some(Box::new((parts, body))),
            None => {}
        }
        pending
    }

    pub(super) fn dispatch_with_body<B: UploadBody>(
        self: &Rc<Self>,
        exchange: &Rc<Exchange>,
        parts: Parts,
        mut body: B,
        transaction: &mut Option<Transaction>,
        cx: &mut Context,
    ) -> HeaderMap {
        let expects_continue = parts.version == Version::HTTP_11 && asks_to_continue(&parts);
        let length = body.size_hint().exact().filter(|length| *length <= MAX_INLINE_BODY && !expects_continue);
        let mut first = None;
        if let Some(length) = length
            && let Poll::Ready(frame) = Pin::new(&mut body).poll_frame(cx)
        {
            let data = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
            if let Some(data) = data.filter(|data: &&Bytes| data.len() as u64 == length) {
                return self.dispatch(exchange, parts, RequestBody::Inline(data), transaction);
            }
            first = Some(frame);
        }
        exchange.start_upload(body, first, expects_continue);
        self.dispatch(exchange, parts, RequestBody::Follows { expects_continue }, transaction)
    }

    /// Gives back the request's header map, emptied, which saves allocating one for the reply.
    fn dispatch(
        self: &Rc<Self>,
        exchange: &Rc<Exchange>,
        mut parts: Parts,
        body: RequestBody,
        transaction: &mut Option<Transaction>,
    ) -> HeaderMap {
        if !has_proper_host(&parts, self.requires_host) {
            exchange.count_refusal(Cause::MalformedHead);
            exchange.respond(plain_response(StatusCode::BAD_REQUEST));
        } else if let Some(cache) = &self.cache {
            // A hit is never routed.
            exchange.label_route(|| self.label_of(&parts));
            *transaction = Transaction::begin(cache, self, exchange, &mut parts, body);
        } else {
            let may_be_direct = matches!(body, RequestBody::None);
            self.route(exchange, &parts, body, may_be_direct);
        }
        parts.headers.clear();
        parts.headers
    }

    fn label_of(&self, parts: &Parts) -> RouteLabel {
        let Some(routes) = self.routes.as_ref().map(|routes| routes.read()) else { return RouteLabel::default() };
        match routes.find(&parts.method, parts.uri.path(), &mut Vec::new()) {
            Lookup::Found(route) => routes.label(route),
            Lookup::OtherMethods(_) | Lookup::Missing => RouteLabel::default(),
        }
    }

    /// Gives a request to whoever answers its route.
    pub(super) fn route(
        self: &Rc<Self>,
        exchange: &Rc<Exchange>,
        parts: &Parts,
        body: RequestBody,
        may_be_direct: bool,
    ) {
        self.route_by(exchange, parts, body, may_be_direct, |deadline| deadline);
    }

    /// The same, for a request that has already waited: `advance` brings its deadline forward.
    pub(super) fn route_by(
        self: &Rc<Self>,
        exchange: &Rc<Exchange>,
        parts: &Parts,
        body: RequestBody,
        may_be_direct: bool,
        advance: impl FnOnce(Instant) -> Instant,
    ) {
        let params = &mut *self.params.borrow_mut();
        params.clear();
        let routes = self.routes.as_ref().map(|routes| routes.read());
        let lookup = routes.as_ref().map(|routes| routes.find(&parts.method, parts.uri.path(), params));
        let (route, allow) = match &lookup {
            Some(Lookup::Found(route)) => (*route, ""),
            Some(Lookup::OtherMethods(allow)) => (NO_ROUTE, allow.as_str()),
            Some(Lookup::Missing) | None => (NO_ROUTE, ""),
        };
        exchange.label_route(|| routes.as_ref().map(|routes| routes.label(route)).unwrap_or_default());
        if let Some(Some(route)) = routes.as_ref().and_then(|routes| routes.direct.get(route as usize))
            && may_be_direct
            && direct::answer(self, exchange, route, parts)
        {
            return;
        }
        let deadline = exchange.deadline_after(routes.and_then(|routes| routes.handler_timeout(route)));
        let origin = exchange.protocol.origin();
        exchange.dispatch(&record::Request {
            handle: exchange.handle,
            connection: origin.connection,
            secure: origin.is_secure.get(),
            parts,
            route,
            params,
            allow,
            connection_facts: &origin.facts.borrow(),
            sent_head: exchange.protocol.sent_head().as_deref(),
            body,
            deadline: deadline.map(advance),
        });
    }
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
