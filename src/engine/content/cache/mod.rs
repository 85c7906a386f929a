//! A shared cache of replies (RFC 9111), one for all the loops of a server.
//!
//! No client may get a reply that was made for another. So a reply is stored only if it says that
//! it may be shared (`policy.rs`), only whole (`recorder.rs`), and under all that could tell two
//! clients apart without the application's knowing (`key.rs`). When in doubt, JavaScript answers.

mod entry;
mod fetch;
mod flights;
mod key;
mod policy;
mod recorder;
mod request_id;
mod store;
mod transaction;

pub use request_id::RequestIds;
pub(super) use transaction::Transaction;

use flights::Flights;
use http::header::{AsHeaderName, HeaderMap};
use parking_lot::RwLock;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use store::Store;
use tokio::sync::Semaphore;

pub struct Cache {
    max_size: usize,
    /// Of a body.
    max_entry_size: usize,
    /// Taken before the lock of `flights`, by whoever holds both.
    store: RwLock<Store>,
    flights: Flights,
    /// A permit for each byte of the streamed bodies that are being collected.
    recording_room: Semaphore,
    pub request_ids: RequestIds,
    hits: AtomicU64,
    misses: AtomicU64,
}

pub enum Purge<'a> {
    All,
    /// On every host. Without a query, with any query.
    Target(&'a str),
    Tag(&'a str),
}

pub struct Stats {
    pub hits: u64,
    pub misses: u64,
    pub entries: u64,
    pub size: u64,
}

impl Cache {
    pub fn new(max_size: usize, max_entry_size: usize) -> Arc<Self> {
        Arc::new(Self {
            max_size,
            max_entry_size,
            store: RwLock::new(Store::new(max_size)),
            flights: Flights::default(),
            recording_room: Semaphore::new((max_size / 4).max(max_entry_size).min(Semaphore::MAX_PERMITS)),
            request_ids: RequestIds::default(),
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
        })
    }

    /// Once this returns, no loop finds what it names, and no reply that is on its way brings that back.
    pub fn purge(&self, what: Purge) {
        match what {
            Purge::All => {
                // What the old one holds is freed outside the lock.
                let _old = self.store.write().replace_with(Store::new(self.max_size));
            }
            Purge::Target(target) => self.store.write().purge_prefix(&key::target_prefix(target)),
            Purge::Tag(tag) => self.store.write().purge_tag(tag.as_bytes()),
        }
    }

    pub fn stats(&self) -> Stats {
        let store = self.store.read();
        let (hits, misses) = (self.hits.load(Relaxed), self.misses.load(Relaxed));
        Stats { hits, misses, entries: store.entries(), size: store.size() }
    }
}

/// The items of a comma-separated field, over all its lines.
fn items(headers: &HeaderMap, name: impl AsHeaderName) -> impl Iterator<Item = &[u8]> {
    let items = headers.get_all(name).into_iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b','));
    items.map(<[u8]>::trim_ascii).filter(|item| !item.is_empty())
}
