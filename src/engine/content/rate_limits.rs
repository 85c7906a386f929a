//! The counts of a server's rate limiters, which all its threads share.
//!
//! A key's window starts with its first request. Only a keyed hash of the key is kept, so its length
//! costs nothing. Each limiter has a table of its own, so that a flood on one erases no count of another.

use lru::LruCache;
use parking_lot::{Mutex, RwLock};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

/// Past this, a limiter forgets the key that it has not seen for longest.
const MAX_KEYS: usize = 100_000;
const MAX_LIMITERS: usize = 1024;

#[derive(Default)]
pub struct RateLimits {
    limiters: RwLock<HashMap<String, Mutex<Limiter>>>,
    hasher: RandomState,
}

#[derive(Clone, Copy)]
pub struct Window {
    pub count: u64,
    pub ends: Instant,
}

struct Limiter(LruCache<u64, Window>);

impl RateLimits {
    /// Counts a request, and gives its key's window. `None` if the server has too many limiters.
    pub fn count(&self, name: &str, key: &[u8], length: Duration, now: Instant) -> Option<Window> {
        let key = self.hasher.hash_one(key);
        if let Some(limiter) = self.limiters.read().get(name) {
            return Some(limiter.lock().count(key, length, now));
        }
        let mut limiters = self.limiters.write();
        let has_room = limiters.len() < MAX_LIMITERS || limiters.contains_key(name);
        let make = || Mutex::new(Limiter(LruCache::unbounded()));
        has_room.then(|| limiters.entry(name.into()).or_insert_with(make).get_mut().count(key, length, now))
    }
}

impl Limiter {
    fn count(&mut self, key: u64, length: Duration, now: Instant) -> Window {
        let windows = &mut self.0;
        let window = windows.get_or_insert_mut(key, || Window { count: 0, ends: now });
        if window.ends <= now {
            *window = Window { count: 0, ends: now + length };
        }
        window.count += 1;
        let counted = *window;
        // More than one, so that the table shrinks after a flood; few, so that no request pays for all.
        for _ in 0..2 {
            if windows.len() > MAX_KEYS || windows.peek_lru().is_some_and(|(_, oldest)| oldest.ends <= now) {
                windows.pop_lru();
            }
        }
        counted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[test]
    fn a_window_starts_with_its_first_request_and_later_ones_do_not_move_it() {
        let (limits, start) = (RateLimits::default(), Instant::now());
        let count = |seconds| limits.count("a", b"key", MINUTE, start + Duration::from_secs(seconds)).unwrap().count;
        assert_eq!([0, 30, 59, 60, 119, 500].map(count), [1, 2, 3, 1, 2, 1]);
    }

    #[test]
    fn a_flood_of_keys_is_bounded_and_spares_busy_keys_and_other_limiters() {
        let (limits, now) = (RateLimits::default(), Instant::now());
        let count = |name, key: usize| limits.count(name, &key.to_ne_bytes(), MINUTE, now).unwrap().count;
        assert_eq!([count("other", 0), count("flooded", 0), count("flooded", 1)], [1, 1, 1]);
        for key in 2..MAX_KEYS + 10 {
            count("flooded", if key == MAX_KEYS / 2 { 0 } else { key });
        }
        assert_eq!([count("other", 0), count("flooded", 0), count("flooded", 1)], [2, 3, 1]);
        assert_eq!(limits.limiters.read()["flooded"].lock().0.len(), MAX_KEYS);
    }
}
