//! The reply cache: its settings and counts as they cross, and what JavaScript can ask of it.

use super::attachment::with_attachment;
use crate::engine::content::cache::{Cache, Purge};
use crate::engine::net::Peers;
use napi::{Error, Result};
use napi_derive::napi;
use std::sync::Arc;

#[napi(object, object_to_js = false)]
pub struct CacheOptions {
    pub max_size: f64,
    pub max_entry_size: f64,
}

impl CacheOptions {
    pub(super) fn build(self) -> Arc<Cache> {
        Cache::new(self.max_size as usize, self.max_entry_size as usize)
    }
}

#[napi(object, object_from_js = false)]
pub struct CacheStats {
    pub hits: f64,
    pub misses: f64,
    pub entries: f64,
    pub size: f64,
}

fn with_cache<T>(attachment: f64, action: impl FnOnce(&Cache) -> T) -> Option<T> {
    with_attachment(attachment, |attachment| attachment.server.state.config.cache.as_deref().map(action)).flatten()
}

#[napi(catch_unwind)]
pub fn cache_stats(attachment: f64) -> Option<CacheStats> {
    with_cache(attachment, Cache::stats).map(|stats| CacheStats {
        hits: stats.hits as f64,
        misses: stats.misses as f64,
        entries: stats.entries as f64,
        size: stats.size as f64,
    })
}

/// By a target, or else by a tag, or else everything.
#[napi(catch_unwind)]
pub fn purge(attachment: f64, target: Option<String>, tag: Option<String>) {
    let what = target.as_deref().map(Purge::Target).or(tag.as_deref().map(Purge::Tag));
    with_cache(attachment, |cache| cache.purge(what.unwrap_or(Purge::All)));
}

/// Says that a reply's `header` holds its request's id, which is the request's own if its peer is `trusted`.
#[napi(catch_unwind)]
pub fn declare_request_id(attachment: f64, header: String, trusted: Vec<String>) -> Result<()> {
    let header = header.parse().map_err(|_| Error::from_reason("invalid header name"))?;
    let trusted = Peers::parse(&trusted).map_err(|_| Error::from_reason("invalid address range"))?;
    with_cache(attachment, |cache| cache.request_ids.declare(header, trusted));
    Ok(())
}
