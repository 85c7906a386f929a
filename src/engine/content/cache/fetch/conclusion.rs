//! What becomes of the reply to a fetch: it is stored, passed on, or replaced by a stale one. Each way
//! releases the requests that wait for it.

use super::{Fetch, cache_status};
use crate::engine::content::cache::entry::{Entry, Head};
use crate::engine::content::cache::flights::Outcome;
use crate::engine::content::cache::policy::{self, Policy};
use crate::engine::content::cache::recorder::Recorder;
use crate::engine::content::compression::Forms;
use crate::engine::exchange::{BoxedBody, Content, Exchange, Pieces};
use bytes::Bytes;
use http::Response;
use http::header::{CACHE_STATUS, CONNECTION, CONTENT_LENGTH};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

impl Fetch {
    /// For a reply of JavaScript's that is not stored.
    pub fn pass(&mut self, status: u16) {
        self.count_miss();
        // These say nothing of what a plain GET would get.
        if self.may_store() && !matches!(status, 206 | 304 | 412 | 416 | 429) {
            self.release_unshared();
        }
    }

    fn count_miss(&self) {
        self.cache.misses.fetch_add(u64::from(!self.is_refresh), Relaxed);
    }

    /// The URL's reply is now one that cannot be stored, so the old one goes and nobody waits for the next.
    pub fn release_unshared(&mut self) {
        if let Some(stale) = self.stale.take() {
            self.cache.store.write().remove_entry(self.key.bytes(), &stale);
        }
        self.cache.flights.set_passes(self.key.bytes(), true);
        self.release(Outcome::Unshared);
    }

    /// While a stale reply covers the failure, a crowd still waits for one request.
    pub fn release_after_error(&mut self) {
        if !self.stale.as_deref().is_some_and(Entry::covers_errors) {
            self.cache.flights.set_passes(self.key.bytes(), true);
        }
        self.release(Outcome::Failed);
    }

    fn release(&mut self, outcome: Outcome) {
        if let Some(lead) = self.lead.take() {
            lead.end(outcome);
        }
    }

    pub fn conclude(mut self: Box<Self>, exchange: &Rc<Exchange>, response: &mut Response<Content>) {
        let (status, forward) = (response.status(), if self.stale.is_some() { "stale" } else { "miss" });
        if policy::is_error(status.as_u16()) {
            return self.conclude_error(exchange, response);
        }
        let declared = response.headers().get(CONTENT_LENGTH).map(|length| length.to_str().ok()?.trim().parse().ok());
        let length = response.body().length().or(declared.flatten());
        let policy = Policy::of(status, response.headers()).and_then(|policy| match length {
            _ if !self.may_store() => Err("request"),
            _ if declared.is_some_and(|declared| declared.is_none() || declared != length) => Err("length"),
            Some(length) if length > self.cache.max_entry_size as u64 => Err("too-large"),
            _ => Ok(policy),
        });
        let head = match policy {
            Ok(policy) => Head::of(response, policy),
            Err(refusal) => {
                let status_field = cache_status(format_args!("fwd={forward}; detail={refusal}"));
                _ = response.headers_mut().try_append(CACHE_STATUS, status_field);
                return self.pass(status.as_u16());
            }
        };
        self.count_miss();
        let record =
            |source: BoxedBody, fetch, head| Content::Boxed(Box::pin(Recorder::new(source, length, fetch, head)));
        let whole = match std::mem::take(response.body_mut()) {
            Content::Whole(body) => Ok(body),
            Content::Kept(forms) => Ok(forms.plain.clone()),
            Content::Stream => Err(Box::pin(Pieces(exchange.clone())) as BoxedBody),
            Content::Boxed(source) => Err(source),
            Content::Unset | Content::Later(_) => unreachable!("a reply that is concluded has its body"),
        };
        let mut stored = "";
        match whole {
            Ok(body) => match self.store(head, &body) {
                Some(entry) => {
                    (*response.body_mut(), stored) = (Content::Kept(entry.body.clone()), "; stored");
                    if self.original_headers.is_some() {
                        entry.cut(response, &self.extent_of(&entry));
                    }
                }
                None => *response.body_mut() = Content::Whole(body),
            },
            Err(source) => *response.body_mut() = record(source, self, head),
        }
        _ = response.headers_mut().try_append(CACHE_STATUS, cache_status(format_args!("fwd={forward}{stored}")));
    }

    fn conclude_error(&mut self, exchange: &Exchange, response: &mut Response<Content>) {
        self.count_miss();
        // A new lookup, since there may have been a purge.
        self.stale = self.cache.store.read().find(&mut self.key, &self.parts.headers).cloned();
        self.release_after_error();
        let Some(stale) = self.stale.take().filter(|stale| stale.covers_errors()) else {
            return;
        };
        if !self.is_refresh {
            let status =
                cache_status(format_args!("fwd=stale; fwd-status={}; ttl={}", response.status().as_u16(), stale.ttl()));
            let replacement = self.response_from(&stale, exchange, status);
            let failure = std::mem::replace(response, replacement);
            failure.headers().get(CONNECTION).map(|wish| response.headers_mut().try_insert(CONNECTION, wish.clone()));
        }
    }

    /// `None` if it has been purged since the lookup, or does not fit.
    pub fn store(&mut self, head: Head, body: &[u8]) -> Option<Arc<Entry>> {
        let (cache, flights) = (self.cache.clone(), &self.cache.flights);
        // Those who waited for a reply that is stale at once would only wait again.
        let serves_others = head.age() < head.lifetimes.while_revalidating;
        flights.set_passes(self.key.bytes(), false);
        self.key.vary(&head.vary, &self.parts.headers);
        flights.set_passes(self.key.bytes(), !serves_others);
        let (owner, key) = (Arc::downgrade(&cache), Box::<[u8]>::from(self.key.bytes()));
        let on_growth = Box::new(move || _ = owner.upgrade().map(|cache| cache.store.write().reweigh(&key)));
        let entry = Arc::new(Entry { head, body: Arc::new(Forms::new(Bytes::copy_from_slice(body), Some(on_growth))) });
        let mut store = cache.store.write();
        let is_purged = store.is_purged(&self.key, &entry, self.began);
        let is_stored = !is_purged && store.insert(&self.key, entry.clone());
        drop(store);
        match is_purged || is_stored {
            true => self.release(if serves_others { Outcome::Retry } else { Outcome::Unshared }),
            false => self.release_unshared(),
        }
        is_stored.then_some(entry)
    }
}
