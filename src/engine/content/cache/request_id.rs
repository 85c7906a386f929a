//! Gives a hit an id of its own, in place of that of the request for which its reply was made.
//! The rules are those of `lib/app/middleware/request-id.js`.

use super::{items, key};
use crate::engine::exchange::Origin;
use http::{HeaderMap, HeaderName, HeaderValue};
use parking_lot::RwLock;
use std::net::{IpAddr, Ipv4Addr};

const MAX_ID_LENGTH: usize = 200;

/// An address and the length of its prefix.
pub type AddressRange = (IpAddr, u32);

/// The headers that hold an id, each with the peers whose own id is repeated.
pub struct RequestIds(RwLock<Vec<(HeaderName, Vec<AddressRange>)>>);

impl Default for RequestIds {
    fn default() -> Self {
        Self(RwLock::new(vec![(HeaderName::from_static("x-request-id"), Vec::new())]))
    }
}

impl RequestIds {
    pub fn declare(&self, header: HeaderName, trusted: Vec<AddressRange>) {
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
        let renew = |(name, trusted): &(HeaderName, Vec<AddressRange>)| {
            let given = items(request, name).last().filter(|id| is_plausible(id) && is_among(origin, trusted));
            Some((name.clone(), given.map_or_else(|| uuid().try_into(), HeaderValue::from_bytes).ok()?))
        };
        self.0.read().iter().filter(|(name, _)| has(name)).filter_map(renew).collect()
    }
}

fn is_plausible(id: &[u8]) -> bool {
    id.len() <= MAX_ID_LENGTH && id.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:;=+/@|-".contains(byte))
}

/// The peer of a Unix socket counts as loopback.
fn is_among(origin: &Origin, ranges: &[AddressRange]) -> bool {
    let peer = str::from_utf8(key::peer_of(&origin.facts.borrow())).ok().and_then(|text| text.parse().ok());
    ranges.iter().any(|range| match (peer.unwrap_or(IpAddr::V4(Ipv4Addr::LOCALHOST)), *range) {
        (IpAddr::V4(peer), (IpAddr::V4(start), length)) => (peer.to_bits() ^ start.to_bits()).leading_zeros() >= length,
        (IpAddr::V6(peer), (IpAddr::V6(start), length)) => (peer.to_bits() ^ start.to_bits()).leading_zeros() >= length,
        _ => false,
    })
}

/// Of version 4.
fn uuid() -> String {
    let digits = format!("{:032x}", fastrand::u128(..) & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62);
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}
