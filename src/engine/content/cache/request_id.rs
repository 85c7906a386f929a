//! Gives a hit an id of its own, in place of that of the request for which its reply was made.
//! The rules are those of `lib/app/middleware/request-id.js`.

use super::{items, key};
use crate::engine::exchange::Origin;
use crate::engine::net::Peers;
use http::{HeaderMap, HeaderName, HeaderValue};
use parking_lot::RwLock;
use std::net::SocketAddr;

const MAX_ID_LENGTH: usize = 200;

/// The headers that hold an id, each with the peers whose own id is repeated.
pub struct RequestIds(RwLock<Vec<(HeaderName, Peers)>>);

impl Default for RequestIds {
    fn default() -> Self {
        Self(RwLock::new(vec![(HeaderName::from_static("x-request-id"), Peers::default())]))
    }
}

impl RequestIds {
    pub fn declare(&self, header: HeaderName, trusted: Peers) {
        let mut headers = self.0.write();
        headers.retain(|(name, _)| *name != header);
        headers.push((header, trusted));
    }

    /// The new ids for a reply that `has` some of those headers.
    pub(super) fn renew(
        &self,
        has: impl Fn(&HeaderName) -> bool,
        request: &HeaderMap,
        origin: &Origin,
    ) -> Vec<(HeaderName, HeaderValue)> {
        let renew = |(name, trusted): &(HeaderName, Peers)| {
            let given = items(request, name).last().filter(|id| is_plausible(id) && trusted.contains(peer_of(origin)));
            Some((name.clone(), given.map_or_else(|| uuid().try_into(), HeaderValue::from_bytes).ok()?))
        };
        self.0.read().iter().filter(|(name, _)| has(name)).filter_map(renew).collect()
    }
}

fn is_plausible(id: &[u8]) -> bool {
    id.len() <= MAX_ID_LENGTH && id.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:;=+/@|-".contains(byte))
}

fn peer_of(origin: &Origin) -> Option<SocketAddr> {
    Some(SocketAddr::new(str::from_utf8(key::peer_of(&origin.facts.borrow())).ok()?.parse().ok()?, 0))
}

/// Of version 4.
fn uuid() -> String {
    let digits = format!("{:032x}", fastrand::u128(..) & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62);
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}
