//! The process-wide LRU cache of file metadata and small contents. It holds no file open.
//! Missing files are remembered apart, since any client can name as many as it likes.
//!
//! A slot is validated before it is used. Linux can do that from memory without ever blocking,
//! so there a change shows in the next request; elsewhere a check takes a trip to another thread,
//! and is made less often.

use super::Failure;
use super::disk::{self, Found, Stamp};
use super::entry::{Entry, split_key};
use crate::engine::content::compression::Forms;
use lru::LruCache;
use parking_lot::Mutex;
use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

const CAPACITY: usize = 64 * 1024 * 1024;
const MISS_CAPACITY: usize = 8 * 1024 * 1024;
/// Of a larger file only the metadata is kept.
const MAX_CONTENT: u64 = 2 * 1024 * 1024;
/// What a slot is taken to cost beside its key and its content.
const SLOT_WEIGHT: usize = 1024;
const MISS_WEIGHT: usize = 192;

/// Requests that come together share one check.
const CHECK_LASTS: Duration = Duration::from_micros(200);
/// The same, where the kernel cannot be asked without blocking.
const BLOCKING_CHECK_LASTS: Duration = Duration::from_millis(10);
/// After this the path is resolved again, since a network file system's cache may be out of date.
pub(super) const RESOLUTION_LASTS: Duration = Duration::from_secs(2);

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(|| Mutex::new(Cache::new(CAPACITY, MISS_CAPACITY)));

/// Whether the calling thread may wait for the disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockingMode {
    NonBlocking,
    Blocking,
}

#[derive(Clone)]
struct Slot {
    /// `None` records that nothing is there.
    entry: Option<Arc<Entry>>,
    resolved: Instant,
    checked: Instant,
    /// False if the file was read so soon after a write that the stamp may not show the next.
    is_settled: bool,
}

impl Slot {
    fn stamp(&self) -> Option<Stamp> {
        self.entry.as_ref().map(|entry| entry.stamp)
    }
}

/// Slots within a total weight.
struct Pool {
    /// Each with the weight at which it was counted.
    slots: LruCache<Arc<str>, (Slot, usize)>,
    weight: usize,
    capacity: usize,
}

impl Pool {
    fn new(capacity: usize) -> Self {
        Self { slots: LruCache::unbounded(), weight: 0, capacity }
    }

    /// The key must not be there.
    fn insert(&mut self, key: Arc<str>, slot: Slot, weight: usize) {
        self.slots.put(key, (slot, weight));
        self.weight += weight;
        while self.weight > self.capacity
            && let Some((_, (_, weight))) = self.slots.pop_lru()
        {
            self.weight -= weight;
        }
    }

    fn remove(&mut self, key: &str) -> Option<Slot> {
        let (slot, weight) = self.slots.pop(key)?;
        self.weight -= weight;
        Some(slot)
    }
}

/// A key is in at most one of the pools.
struct Cache {
    found: Pool,
    missing: Pool,
}

impl Cache {
    fn new(capacity: usize, miss_capacity: usize) -> Self {
        Self { found: Pool::new(capacity), missing: Pool::new(miss_capacity) }
    }

    /// Counts as a use.
    fn get(&mut self, key: &str) -> Option<&mut Slot> {
        self.found.slots.get_mut(key).or_else(|| self.missing.slots.get_mut(key)).map(|(slot, _)| slot)
    }

    /// Gives the slot that it replaces.
    fn put(&mut self, key: Arc<str>, slot: Slot) -> Option<Slot> {
        let replaced = self.remove(&key);
        let (pool, weight) = match &slot.entry {
            Some(entry) => {
                (&mut self.found, SLOT_WEIGHT + entry.content.as_ref().map_or(0, |content| content.weight()))
            }
            None => (&mut self.missing, MISS_WEIGHT),
        };
        let weight = weight + key.len();
        pool.insert(key, slot, weight);
        replaced
    }

    fn remove(&mut self, key: &str) -> Option<Slot> {
        self.found.remove(key).or_else(|| self.missing.remove(key))
    }

    fn weigh_again(&mut self, key: Arc<str>) {
        if let Some((slot, _)) = self.found.slots.peek(&key) {
            self.put(key, slot.clone());
        }
    }
}

/// One site's own limits on the bytes that it keeps in the cache.
pub struct CacheLimits {
    max_files: usize,
    max_size: u64,
    kept: Mutex<LruCache<Arc<str>, ()>>,
}

impl CacheLimits {
    pub fn new(max_files: usize, max_size: u64) -> Self {
        let max_size = if max_files == 0 { 0 } else { max_size.min(MAX_CONTENT) };
        // The cache has no room for more, so this bounds the list whatever is asked for.
        let max_files = max_files.min(CAPACITY / SLOT_WEIGHT);
        Self { max_files, max_size, kept: Mutex::new(LruCache::unbounded()) }
    }

    pub fn look_up(&self, key: &str, mode: BlockingMode) -> Result<Option<Arc<Entry>>, Failure> {
        let found = look_up_within(key, mode, self.max_size)?;
        // What is over `max_size` is kept for another site.
        let is_ours = |entry: &&Arc<Entry>| entry.content.is_some() && (1..=self.max_size).contains(&entry.size);
        if let Some(entry) = found.as_ref().filter(is_ours) {
            let mut kept = self.kept.lock();
            kept.put(entry.key.clone(), ());
            if kept.len() > self.max_files
                && let Some((oldest, ())) = kept.pop_lru()
            {
                CACHE.lock().remove(&oldest);
            }
        }
        Ok(found)
    }
}

/// The file or folder as it is now, or `None` if there is none.
pub fn look_up(key: &str, mode: BlockingMode) -> Result<Option<Arc<Entry>>, Failure> {
    look_up_within(key, mode, MAX_CONTENT)
}

fn look_up_within(key: &str, mode: BlockingMode, max_content: u64) -> Result<Option<Arc<Entry>>, Failure> {
    let now = Instant::now();
    let known = CACHE.lock().get(key).cloned().filter(|slot| slot.is_settled);
    match known {
        Some(slot) if is_current(key, &slot, now) => Ok(slot.entry),
        _ if mode == BlockingMode::NonBlocking => Err(Failure::WouldBlock),
        known => {
            let known = known.and_then(|slot| slot.entry);
            match (load(key.into(), known.clone(), max_content), known) {
                (Err(error), Some(entry))
                    if disk::is_out_of_descriptors(&error) && disk::stamp(split_key(key).1)? == Some(entry.stamp) =>
                {
                    Ok(Some(entry))
                }
                (loaded, _) => Ok(loaded?),
            }
        }
    }
}

fn is_current(key: &str, slot: &Slot, now: Instant) -> bool {
    if now - slot.checked < CHECK_LASTS {
        return true;
    }
    if now - slot.resolved > RESOLUTION_LASTS {
        return false;
    }
    let Some(stamp) = disk::stamp_now(split_key(key).1) else { return now - slot.resolved < BLOCKING_CHECK_LASTS };
    if stamp != slot.stamp() {
        return false;
    }
    if let Some(slot) = CACHE.lock().get(key).filter(|slot| slot.stamp() == stamp) {
        slot.checked = now;
    }
    true
}

/// A version that was looked up a moment ago, even if the file has changed since.
pub fn recall(key: &str, version: u64) -> Option<Arc<Entry>> {
    let cache = CACHE.lock();
    let find = |key: &str| cache.found.slots.peek(key)?.0.entry.clone().filter(|entry| entry.version == version);
    find(key).or_else(|| find(&superseded_key(key, version)))
}

/// No path holds a NUL, so no lookup has such a key.
fn superseded_key(key: &str, version: u64) -> String {
    format!("\0\0{version}\0{key}")
}

fn load(key: Arc<str>, known: Option<Arc<Entry>>, max_content: u64) -> io::Result<Option<Arc<Entry>>> {
    let now = Instant::now();
    let (root, path) = split_key(&key);
    if path.contains('\0') {
        return Ok(None);
    }
    let (entry, is_settled) = match disk::open(root, path)? {
        Found::Nothing => (None, true),
        Found::File(_, stamp) if known.as_ref().is_some_and(|entry| entry.stamp == stamp) => (known, true),
        Found::File(file, stamp) if stamp.size <= max_content => {
            let is_settled = !stamp.may_hide_a_write();
            let content = read_content(&key, file, stamp.size)?;
            let entry = Entry::new(key.clone(), stamp, content);
            // The stamp of a file that the system makes up, as under /proc, says nothing of its bytes.
            let is_settled = is_settled && entry.size == stamp.size;
            (Some(Arc::new(entry)), is_settled)
        }
        Found::File(_, stamp) | Found::Directory(stamp) => (Some(Arc::new(Entry::new(key.clone(), stamp, None))), true),
    };
    let mut cache = CACHE.lock();
    // A head may already have been made for the version that this one replaces.
    if let Some(old) = cache.put(key.clone(), Slot { entry: entry.clone(), resolved: now, checked: now, is_settled })
        && let Some(version) = old.entry.as_ref().map(|old| old.version)
        && entry.as_ref().is_none_or(|new| new.version != version)
    {
        cache.put(superseded_key(&key, version).into(), old);
    }
    Ok(entry)
}

/// `None` if the file has outgrown the cache since it was measured.
fn read_content(key: &Arc<str>, file: File, size: u64) -> io::Result<Option<Arc<Forms>>> {
    let mut content = Vec::with_capacity(size as usize);
    let is_whole = file.take(MAX_CONTENT + 1).read_to_end(&mut content)? as u64 <= MAX_CONTENT;
    let key = key.clone();
    let on_growth = Box::new(move || CACHE.lock().weigh_again(key.clone()));
    Ok(is_whole.then(|| Arc::new(Forms::new(content.into_boxed_slice().into(), Some(on_growth)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_go_once_the_capacity_is_passed_and_never_for_a_miss() {
        let stamp = Stamp::of(&std::env::temp_dir().metadata().unwrap());
        let mut random = fastrand::Rng::with_seed(4);
        let mut cache = Cache::new(40_000, 2000);
        let mut by_age: Vec<(Arc<str>, usize)> = Vec::new();
        for _ in 0..2000 {
            let (key, size): (Arc<str>, _) = (random.u8(..30).to_string().into(), random.usize(..9000));
            let entry = Entry::new(key.clone(), stamp, Some(Arc::new(Forms::new(vec![0; size].into(), None))));
            let now = Instant::now();
            cache
                .put(key.clone(), Slot { entry: Some(Arc::new(entry)), resolved: now, checked: now, is_settled: true });
            let miss = Slot { entry: None, resolved: now, checked: now, is_settled: true };
            cache.put(format!("missing {}", random.u32(..)).into(), miss);
            assert!((1..=2000).contains(&cache.missing.weight));
            by_age.retain(|(other, _)| *other != key);
            by_age.push((key.clone(), SLOT_WEIGHT + key.len() + size));
            while by_age.iter().map(|(_, weight)| weight).sum::<usize>() > 40_000 {
                by_age.remove(0);
            }
            assert!(cache.found.slots.iter().rev().map(|(key, _)| key).eq(by_age.iter().map(|(key, _)| key)));
        }
    }
}
