//! `stale-while-revalidate`: a copy of a request that got a stale reply goes to JavaScript, with no client behind it.

use super::{Fetch, PRECONDITIONS, SHORTCUTS, Traits};
use crate::engine::channel::record::RequestBody;
use crate::engine::content::cache::Transaction;
use crate::engine::content::cache::entry::Entry;
use crate::engine::content::cache::flights::{Lead, MAX_FLIGHT};
use crate::engine::content::{Dispatcher, PendingReply};
use crate::engine::exchange::{Exchange, ReplyGuard};
use crate::engine::runtime;
use bytes::Bytes;
use http::Method;
use http_body_util::{BodyExt, Empty};
use std::rc::Rc;
use std::sync::Arc;

impl Fetch {
    pub(super) fn refresh(&self, dispatcher: &Rc<Dispatcher>, exchange: &Exchange, lead: Lead, stale: Arc<Entry>) {
        let mut parts = self.parts.clone();
        parts.method = Method::GET;
        SHORTCUTS.iter().chain(&PRECONDITIONS).for_each(|name| _ = parts.headers.remove(name));
        let mut fetch = Box::new(Self::new(&self.cache, exchange, parts, Traits::default()));
        fetch.key.vary(&stale.head.vary, &self.parts.headers);
        (fetch.began, fetch.stale, fetch.lead, fetch.is_refresh) = (self.began, Some(stale), Some(lead), true);
        let dispatcher = dispatcher.clone();
        exchange.protocol.run_without_client(Box::new(move |guard| {
            Box::pin(async move { _ = runtime::timeout(MAX_FLIGHT, fetch.run_refresh(dispatcher, guard)).await })
        }));
    }

    async fn run_refresh(self: Box<Self>, dispatcher: Rc<Dispatcher>, guard: ReplyGuard) {
        let mut room = self.cache.max_entry_size;
        dispatcher.route(&guard.exchange, &self.parts, RequestBody::None, true);
        let mut reply = PendingReply::<Empty<Bytes>>::new(dispatcher, Some(guard), false, None);
        reply.transaction = Some(Transaction::Fetch(self));
        let Ok(mut response) = reply.await else { return };
        while let Some(Ok(frame)) = response.body_mut().frame().await
            && let Some(left) = room.checked_sub(frame.data_ref().map_or(0, Bytes::len))
        {
            room = left;
            // A handler that writes as fast as this reads must not keep the turn.
            runtime::yield_now().await;
        }
    }
}
