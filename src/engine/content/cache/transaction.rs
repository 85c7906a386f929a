//! The cache's part in one request, from its dispatch until its reply is known.

use super::fetch::Fetch;
use super::{Cache, key, policy};
use crate::engine::channel::record::RequestBody;
use crate::engine::content::Dispatcher;
use crate::engine::exchange::{Content, Exchange, Given};
use http::{Method, Response, request::Parts};
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};

pub enum Transaction {
    /// A GET or HEAD that the cache could not answer at once.
    Fetch(Box<Fetch>),
    Change(Box<Change>),
}

/// A request that may change what its URL stands for. Dropping it clears that URL, unless it is
/// known to have failed: a handler goes on when its client leaves.
pub struct Change {
    cache: Arc<Cache>,
    url_prefix: Vec<u8>,
    has_failed: bool,
}

impl Drop for Change {
    fn drop(&mut self) {
        if !self.has_failed {
            self.cache.store.write().purge_prefix(&self.url_prefix);
        }
    }
}

impl Transaction {
    /// Answers a request, routes it, or has it wait. It may take `parts`, and leave empty ones.
    pub fn begin(
        cache: &Arc<Cache>,
        dispatcher: &Rc<Dispatcher>,
        exchange: &Rc<Exchange>,
        parts: &mut Parts,
        body: RequestBody,
    ) -> Option<Self> {
        let has_no_body = matches!(body, RequestBody::None);
        if has_no_body && let Some(mut fetch) = Fetch::of(cache, exchange, parts) {
            return (!fetch.advance(dispatcher, exchange, None)).then(|| Self::Fetch(Box::new(fetch)));
        }
        dispatcher.route(exchange, parts, body, has_no_body);
        (!parts.method.is_safe() && parts.method != Method::CONNECT).then(|| {
            Self::Change(Box::new(Change {
                cache: cache.clone(),
                url_prefix: key::url_prefix(parts),
                has_failed: false,
            }))
        })
    }

    /// Ready once the reply has been given. It empties `slot`, unless the reply is to pass through `conclude`.
    pub fn poll_given(
        slot: &mut Option<Self>,
        dispatcher: &Rc<Dispatcher>,
        exchange: &Rc<Exchange>,
        cx: &mut Context,
    ) -> Poll<()> {
        if let Some(Self::Fetch(fetch)) = slot
            && std::task::ready!(fetch.poll_wait(dispatcher, exchange, cx))
        {
            *slot = None;
        }
        std::task::ready!(exchange.poll_given(cx));
        let (status, lines) = match &*exchange.given().borrow() {
            Some(Given::Packed(reply, _)) => (reply.status, Some(policy::may_consent(reply.lines()))),
            Some(Given::Built(response)) => (response.status().as_u16(), None),
            None => return Poll::Ready(()),
        };
        match (slot.as_mut(), lines) {
            (Some(Self::Fetch(_)), _) if policy::is_error(status) || lines == Some(true) => return Poll::Ready(()),
            (Some(Self::Fetch(fetch)), Some(_)) => fetch.pass(status),
            // A file or a constant, which the engine has a better way to keep.
            (Some(Self::Fetch(fetch)), None) => fetch.release_unshared(),
            // After the engine's own 503, the handler may still make its change.
            (Some(Self::Change(change)), _) => change.has_failed = status >= 400 && (lines.is_some() || status != 503),
            (None, _) => {}
        }
        *slot = None;
        Poll::Ready(())
    }

    /// Stores the reply, has it stored once its body has passed, or puts a stale one in its place.
    pub fn conclude(self, exchange: &Rc<Exchange>, response: &mut Response<Content>) {
        if let Self::Fetch(fetch) = self {
            fetch.conclude(exchange, response);
        }
    }
}
