//! A GET or HEAD on its way through the cache: looked up, perhaps made to wait for another, and
//! then answered from the store or by JavaScript, whose reply may be stored.

mod conclusion;
mod refresh;

use super::entry::{Entry, Extent};
use super::flights::{Lead, MAX_WAIT, Outcome, Role};
use super::key::Key;
use super::{Cache, items};
use crate::engine::channel::record::RequestBody;
use crate::engine::content::Dispatcher;
use crate::engine::exchange::{Content, Exchange};
use crate::engine::runtime::{self, Instant};
use http::header::{
    CACHE_CONTROL, CACHE_STATUS, EXPECT, HOST, IF_MATCH, IF_MODIFIED_SINCE, IF_NONE_MATCH, IF_RANGE,
    IF_UNMODIFIED_SINCE, RANGE, UPGRADE,
};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Version, request::Parts};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};

/// The headers that ask for less than the whole reply, and that a server is free to ignore.
const SHORTCUTS: [HeaderName; 4] = [IF_NONE_MATCH, IF_MODIFIED_SINCE, IF_RANGE, RANGE];
const PRECONDITIONS: [HeaderName; 2] = [IF_MATCH, IF_UNMODIFIED_SINCE];
/// The flights that one request waits for: to learn what the URL varies by, for its variant, and for a lead that left.
const MAX_WAITS: u8 = 3;

#[derive(Clone, Copy, Default)]
struct Traits {
    has_shortcut: bool,
    has_precondition: bool,
    /// Of a request's directives only `no-store` is obeyed, so that no client can force a handler to run.
    forbids_storing: bool,
}

pub struct Fetch {
    pub(super) cache: Arc<Cache>,
    /// As JavaScript gets them.
    parts: Parts,
    traits: Traits,
    /// The headers as they came, if the shortcuts have been taken out of `parts`.
    original_headers: Option<Box<HeaderMap>>,
    key: Key,
    arrived: Instant,
    /// The store's clock at the last lookup, and what that found too old to serve.
    began: u64,
    stale: Option<Arc<Entry>>,
    lead: Option<Lead>,
    waiting: Option<Pin<Box<dyn Future<Output = Outcome>>>>,
    waits: u8,
    /// It renews a stale reply, and has no client.
    is_refresh: bool,
}

impl Fetch {
    /// For a request without a body. `None` if the cache is to keep out of it, and otherwise it takes `parts`.
    pub(super) fn of(cache: &Arc<Cache>, exchange: &Exchange, parts: &mut Parts) -> Option<Self> {
        // JavaScript would see more of such a target than the key does.
        let is_absolute = parts.version <= Version::HTTP_11 && parts.uri.authority().is_some();
        let is_respelt = exchange.protocol.sent_head().is_some_and(|sent| !sent.target.is_empty());
        if !matches!(parts.method, Method::GET | Method::HEAD) || is_absolute || is_respelt {
            return None;
        }
        let (mut traits, mut has_host) = (Traits::default(), false);
        for name in parts.headers.keys() {
            match *name {
                UPGRADE | EXPECT => return None,
                HOST => has_host = true,
                CACHE_CONTROL => {
                    traits.forbids_storing =
                        items(&parts.headers, name).any(|item| item.eq_ignore_ascii_case(b"no-store"))
                }
                _ => {
                    traits.has_shortcut |= SHORTCUTS.contains(name);
                    traits.has_precondition |= PRECONDITIONS.contains(name);
                }
            }
        }
        has_host.then(|| Self::new(cache, exchange, std::mem::replace(parts, Request::new(()).into_parts().0), traits))
    }

    fn new(cache: &Arc<Cache>, exchange: &Exchange, parts: Parts, traits: Traits) -> Self {
        Self {
            cache: cache.clone(),
            key: Key::of(&parts, exchange.protocol.origin()),
            parts,
            traits,
            original_headers: None,
            arrived: runtime::now(),
            began: 0,
            stale: None,
            lead: None,
            waiting: None,
            waits: 0,
            is_refresh: false,
        }
    }

    /// Looks the request up, at first or `after` a wait. True if that has answered it.
    pub(super) fn advance(
        &mut self,
        dispatcher: &Rc<Dispatcher>,
        exchange: &Rc<Exchange>,
        after: Option<Outcome>,
    ) -> bool {
        // It is held until a flight is joined, so that no reply is stored between the two.
        let store = self.cache.store.read();
        let found = store.find(&mut self.key, &self.parts.headers).cloned();
        self.began = store.clock();
        if let Some(entry) = &found {
            let (age, lifetimes) = (entry.head.age(), entry.head.lifetimes);
            if age < lifetimes.while_revalidating || (after == Some(Outcome::Failed) && age < lifetimes.if_error) {
                let needs_refresh = age >= lifetimes.fresh && after.is_none() && !self.traits.forbids_storing;
                let role = needs_refresh.then(|| self.cache.flights.join(self.key.bytes(), true, false));
                drop(store);
                if let Some(Role::Lead(lead)) = role {
                    self.refresh(dispatcher, exchange, lead, entry.clone());
                }
                let status = match after {
                    _ if age >= lifetimes.fresh => cache_status(format_args!("hit; ttl={}", entry.ttl())),
                    None => const { HeaderValue::from_static("unode-rs; hit") },
                    Some(_) => const { HeaderValue::from_static("unode-rs; fwd=miss; collapsed") },
                };
                self.cache.hits.fetch_add(1, Relaxed);
                exchange.respond(self.response_from(entry, exchange, status));
                return true;
            }
        }
        // With a reply that was shareable, it pays to ask for the whole. Otherwise the request is left as it is.
        let Traits { has_shortcut, has_precondition, forbids_storing } = self.traits;
        let may_lead = self.may_store() && !has_precondition && (!has_shortcut || found.is_some());
        let may_queue = after.is_none_or(|outcome| outcome == Outcome::Retry) && self.waits < MAX_WAITS;
        let role = match may_queue && !self.cache.flights.passes(self.key.bytes()) {
            true => self.cache.flights.join(self.key.bytes(), may_lead, true),
            false => Role::Alone,
        };
        drop(store);
        self.stale = found.filter(|_| !forbids_storing);
        match role {
            Role::Wait(wait) => {
                self.waits += 1;
                self.waiting = Some(Box::pin(wait.outcome(self.arrived + MAX_WAIT)));
                return false;
            }
            Role::Lead(lead) => {
                self.lead = Some(lead);
                if has_shortcut {
                    self.original_headers = Some(Box::new(self.parts.headers.clone()));
                    SHORTCUTS.iter().for_each(|name| _ = self.parts.headers.remove(name));
                }
            }
            Role::Alone => {}
        }
        // The wait counts against its timeout. But it keeps half, unless the handler has just failed the lead.
        let (now, has_failed) = (runtime::now(), after == Some(Outcome::Failed));
        let advance =
            |deadline: Instant| deadline - (now - self.arrived).min((deadline - now) / if has_failed { 1 } else { 2 });
        dispatcher.route_by(exchange, &self.parts, RequestBody::None, true, advance);
        false
    }

    /// Ready once it waits for no other request, with true if the cache has answered it.
    pub(super) fn poll_wait(
        &mut self,
        dispatcher: &Rc<Dispatcher>,
        exchange: &Rc<Exchange>,
        cx: &mut Context,
    ) -> Poll<bool> {
        while let Some(waiting) = &mut self.waiting {
            let outcome = ready!(waiting.as_mut().poll(cx));
            self.waiting = None;
            if self.advance(dispatcher, exchange, Some(outcome)) {
                return Poll::Ready(true);
            }
        }
        Poll::Ready(false)
    }

    fn may_store(&self) -> bool {
        self.parts.method == Method::GET && !self.traits.forbids_storing
    }

    fn extent_of(&self, entry: &Entry) -> Extent {
        if !self.traits.has_shortcut && !self.traits.has_precondition {
            return Extent::Whole;
        }
        entry.extent_for(
            self.original_headers.as_deref().unwrap_or(&self.parts.headers),
            self.parts.method == Method::HEAD,
        )
    }

    /// It uses up the request's headers.
    fn response_from(&mut self, entry: &Entry, exchange: &Exchange, status: HeaderValue) -> Response<Content> {
        let (extent, request) =
            (self.extent_of(entry), self.original_headers.as_deref().unwrap_or(&self.parts.headers));
        let file_terms = entry.file_terms_for(request);
        let ids = self.cache.request_ids.renew(|name| entry.head.has(name), request, exchange.protocol.origin());
        self.parts.headers.clear();
        let mut response = entry.response(&extent, std::mem::take(&mut self.parts.headers));
        file_terms.map(|terms| response.extensions_mut().insert(terms));
        ids.into_iter().for_each(|(name, id)| _ = response.headers_mut().try_insert(name, id));
        _ = response.headers_mut().try_append(CACHE_STATUS, status);
        response
    }
}

/// RFC 9211.
fn cache_status(parameters: std::fmt::Arguments) -> HeaderValue {
    format!("unode-rs; {parameters}").try_into().expect("the parameters are words and numbers")
}
