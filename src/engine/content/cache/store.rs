//! The stored replies, within a size, and the record of purges.
//!
//! Eviction is S3-FIFO: a new key is on probation in a small queue until it is asked for again, so
//! a run of one-off URLs displaces only its like.

use super::entry::Entry;
use super::key::Key;
use http::{HeaderMap, HeaderName};
use quick_cache::{Lifecycle, OptionsBuilder, Weighter, unsync};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Bound::{Included, Unbounded};
use std::sync::Arc;

/// The share of the size that is for keys past their probation. No one entry can be larger.
const PROVEN_SHARE: f64 = 0.9;
/// It decides how many evicted keys are remembered, which skip probation if they come back.
const TYPICAL_WEIGHT: usize = 4096;
/// What a key takes in the table, the queues and the index, beside its bytes.
const KEY_OVERHEAD: usize = 256;
/// Purges are remembered by a hash of what they name. A collision only keeps one reply from being stored.
const PURGE_SLOTS: usize = 4096;

type SharedKey = Arc<[u8]>;

#[derive(Clone)]
enum Value {
    Reply(Arc<Entry>),
    /// Under a base key: its replies are under longer keys, by these headers.
    Varies(Box<[HeaderName]>),
}

/// The weight is kept, since that of an entry grows with each compressed form.
#[derive(Clone)]
struct Item {
    value: Value,
    weight: usize,
}

#[derive(Clone)]
struct Hooks;

impl Weighter<SharedKey, Item> for Hooks {
    fn weight(&self, _key: &SharedKey, item: &Item) -> u64 {
        item.weight as u64
    }
}

impl Lifecycle<SharedKey, Item> for Hooks {
    /// What an insertion has evicted or replaced, or its own item if that is too large.
    type RequestState = Vec<(SharedKey, Item)>;

    fn begin_request(&self) -> Self::RequestState {
        Vec::new()
    }

    fn on_evict(&self, evicted: &mut Self::RequestState, key: SharedKey, item: Item) {
        evicted.push((key, item));
    }
}

pub(super) struct Store {
    items: unsync::Cache<SharedKey, Item, Hooks, RandomState, Hooks>,
    /// The keys of `items` in order, and by the hashes of their tags.
    keys: BTreeSet<SharedKey>,
    tagged: BTreeSet<(u64, SharedKey)>,
    entries: u64,
    hasher: RandomState,
    /// Counts purges.
    clock: u64,
    /// The clock after the latest purge of everything, and of each hash.
    all_purged_at: u64,
    purged_at: Box<[u64]>,
}

impl Store {
    pub fn new(max_size: usize) -> Self {
        let options = OptionsBuilder::new()
            .weight_capacity(max_size as u64)
            .estimated_items_capacity(max_size / TYPICAL_WEIGHT + 1)
            .hot_allocation(PROVEN_SHARE)
            .build()
            .expect("both capacities are set");
        Self {
            items: unsync::Cache::with_options(options, Hooks, RandomState::new(), Hooks),
            keys: BTreeSet::new(),
            tagged: BTreeSet::new(),
            entries: 0,
            hasher: RandomState::new(),
            clock: 0,
            all_purged_at: 0,
            purged_at: vec![0; PURGE_SLOTS].into(),
        }
    }

    pub fn entries(&self) -> u64 {
        self.entries
    }

    pub fn size(&self) -> u64 {
        self.items.weight()
    }

    /// To be read before a request goes to JavaScript, and given to `insert` with its reply.
    pub fn clock(&self) -> u64 {
        self.clock
    }

    /// Leaves `key` as that of the request's variant, as far as that is known.
    pub fn find(&self, key: &mut Key, request: &HeaderMap) -> Option<&Arc<Entry>> {
        let mut value = &self.items.get(key.base())?.value;
        key.vary(if let Value::Varies(names) = value { names } else { &[] }, request);
        if let Value::Varies(_) = value {
            value = &self.items.get(key.bytes())?.value;
        }
        if let Value::Reply(entry) = value { Some(entry) } else { None }
    }

    /// Whether a purge that covers the entry has come since the clock showed `began`.
    pub fn is_purged(&self, key: &Key, entry: &Entry, began: u64) -> bool {
        let mut names = key.prefixes().chain(entry.head.tags.iter().map(|tag| &tag[..]));
        self.all_purged_at > began || names.any(|name| self.purged_at[self.slot_of(name)] > began)
    }

    /// `key` is that of the entry's variant. False if it does not fit.
    pub fn insert(&mut self, key: &Key, entry: Arc<Entry>) -> bool {
        let vary = &entry.head.vary;
        let is_known = |item: &Item| matches!(&item.value, Value::Varies(names) if names == vary);
        if !vary.is_empty() && !self.items.peek(key.base()).is_some_and(is_known) {
            self.put(key.base(), Value::Varies(vary.clone()), false);
        }
        self.put(key.bytes(), Value::Reply(entry), false)
    }

    /// For an entry that has gained a compressed form.
    pub fn reweigh(&mut self, key: &[u8]) {
        if let Some(item) = self.items.peek(key) {
            self.put(key, item.value.clone(), true);
        }
    }

    /// Unless another has taken its place.
    pub fn remove_entry(&mut self, key: &[u8], entry: &Arc<Entry>) {
        if self
            .items
            .peek(key)
            .is_some_and(|item| matches!(&item.value, Value::Reply(held) if Arc::ptr_eq(held, entry)))
        {
            self.remove(key);
        }
    }

    pub fn purge_prefix(&mut self, prefix: &[u8]) {
        self.note_purge(prefix);
        let keys = self.keys.range::<[u8], _>((Included(prefix), Unbounded)).take_while(|key| key.starts_with(prefix));
        keys.cloned().collect::<Vec<_>>().iter().for_each(|key| self.remove(key));
    }

    pub fn purge_tag(&mut self, tag: &[u8]) {
        self.note_purge(tag);
        let hash = self.hasher.hash_one(tag);
        let tagged = self.tagged.range((hash, SharedKey::default())..).take_while(|(other, _)| *other == hash);
        tagged.map(|(_, key)| key.clone()).collect::<Vec<_>>().iter().for_each(|key| self.remove(key));
    }

    /// Purges everything, and gives it.
    pub fn replace_with(&mut self, empty: Self) -> Self {
        let clock = self.clock + 1;
        std::mem::replace(self, Self { clock, all_purged_at: clock, ..empty })
    }

    fn slot_of(&self, name: &[u8]) -> usize {
        self.hasher.hash_one(name) as usize % PURGE_SLOTS
    }

    fn note_purge(&mut self, name: &[u8]) {
        self.clock += 1;
        self.purged_at[self.slot_of(name)] = self.clock;
    }

    /// `is_reweighing` keeps it from counting as a use.
    fn put(&mut self, key: &[u8], value: Value, is_reweighing: bool) -> bool {
        let held = match &value {
            Value::Reply(entry) => entry.weight(),
            Value::Varies(names) => names.iter().map(|name| 2 * size_of::<HeaderName>() + name.as_str().len()).sum(),
        };
        // An entry has a copy of its key, by which it is weighed again.
        let (key, item) = (SharedKey::from(key), Item { value, weight: KEY_OVERHEAD + 2 * key.len() + held });
        if item.weight as f64 > (self.items.capacity() as f64 * PROVEN_SHARE).floor() {
            self.remove(&key);
            return false;
        }
        let evicted = match is_reweighing {
            true => self.items.replace_with_lifecycle(key.clone(), item.clone(), true).unwrap_or_default(),
            false => self.items.insert_with_lifecycle(key.clone(), item.clone()),
        };
        evicted.iter().for_each(|(key, item)| self.unindex(key, item));
        let is_held = self.items.contains_key(&key);
        if is_held {
            self.index(&key, &item);
        }
        is_held
    }

    fn remove(&mut self, key: &[u8]) {
        if let Some((key, item)) = self.items.remove(key) {
            self.unindex(&key, &item);
        }
    }

    fn index(&mut self, key: &SharedKey, item: &Item) {
        self.keys.insert(key.clone());
        if let Value::Reply(entry) = &item.value {
            self.entries += 1;
            self.tagged.extend(entry.head.tags.iter().map(|tag| (self.hasher.hash_one(&tag[..]), key.clone())));
        }
    }

    /// An item that was evicted by its own insertion was never in the index.
    fn unindex(&mut self, key: &SharedKey, item: &Item) {
        if let (true, Value::Reply(entry)) = (self.keys.remove(key), &item.value) {
            self.entries -= 1;
            for tag in &entry.head.tags {
                self.tagged.remove(&(self.hasher.hash_one(&tag[..]), key.clone()));
            }
        }
    }
}
