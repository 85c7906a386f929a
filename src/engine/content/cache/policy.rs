//! Whether a reply may be stored, and for how long. Nothing is assumed, and what cannot be read is a refusal.

use super::items;
use http::header::{
    ACCEPT_ENCODING, AGE, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, DATE, SET_COOKIE, TRAILER, TRANSFER_ENCODING,
    VARY,
};
use http::{HeaderMap, HeaderName, StatusCode};
use std::time::{Duration, SystemTime};

/// RFC 9111, section 1.2.2.
const MAX_SECONDS: u64 = 1 << 31;
/// Each costs every hit a search of the request.
const MAX_VARY_NAMES: usize = 32;

/// The ages up to which a reply may be served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lifetimes {
    pub fresh: Duration,
    pub while_revalidating: Duration,
    pub if_error: Duration,
}

#[derive(Debug)]
pub struct Policy {
    pub lifetimes: Lifetimes,
    pub initial_age: Duration,
    /// Sorted.
    pub vary: Vec<HeaderName>,
}

/// A word for `Cache-Status`.
pub(super) type Refusal = &'static str;

#[derive(Default)]
struct Directives {
    is_public: bool,
    forbids_stale: bool,
    max_age: Option<u64>,
    shared_max_age: Option<u64>,
    while_revalidating: Option<u64>,
    if_error: Option<u64>,
}

impl Policy {
    pub fn of(status: StatusCode, headers: &HeaderMap) -> Result<Self, Refusal> {
        let lifetimes = Directives::of(headers)?.lifetimes().ok_or("no-consent")?;
        // Any other is a part, an error, or about one client or one malformed request.
        if !matches!(status.as_u16(), 200 | 203 | 204 | 300..=303 | 307 | 308 | 404 | 405 | 410) {
            return Err("status");
        }
        if headers.contains_key(SET_COOKIE) || headers.contains_key("set-cookie2") {
            return Err("set-cookie");
        }
        let is_event_stream = |kind: &[u8]| kind.get(..17).is_some_and(|kind| is(kind, "text/event-stream"));
        if headers.contains_key(TRAILER)
            || items(headers, TRANSFER_ENCODING).any(|coding| !is(coding, "chunked"))
            || items(headers, CONTENT_TYPE).any(is_event_stream)
        {
            return Err("stream");
        }
        let initial_age = initial_age(headers);
        if initial_age >= lifetimes.while_revalidating.max(lifetimes.if_error) {
            return Err("expired");
        }
        let mut policy = Self { lifetimes, initial_age, vary: Vec::new() };
        for name in items(headers, VARY) {
            policy.vary_by(HeaderName::from_bytes(name).ok().filter(|name| name != "*").ok_or("vary")?);
            if policy.vary.len() > MAX_VARY_NAMES {
                return Err("vary");
            }
        }
        if headers.contains_key(CONTENT_ENCODING) {
            policy.vary_by(ACCEPT_ENCODING);
        }
        Ok(policy)
    }

    pub fn vary_by(&mut self, name: HeaderName) {
        if let Err(at) = self.vary.binary_search_by(|known| known.as_str().cmp(name.as_str())) {
            self.vary.insert(at, name);
        }
    }
}

impl Directives {
    fn of(headers: &HeaderMap) -> Result<Self, Refusal> {
        let mut directives = Self::default();
        for line in headers.get_all(CACHE_CONTROL) {
            let line = line.as_bytes();
            if line.contains(&b'\\') || memchr::memchr_iter(b'"', line).count() % 2 == 1 {
                return Err("malformed");
            }
            let mut is_quoted = false;
            let items = line.split(|byte| {
                is_quoted ^= *byte == b'"';
                *byte == b',' && !is_quoted
            });
            items.map(<[u8]>::trim_ascii).filter(|item| !item.is_empty()).try_for_each(|item| directives.add(item))?;
        }
        Ok(directives)
    }

    fn add(&mut self, item: &[u8]) -> Result<(), Refusal> {
        let mut halves = item.splitn(2, |byte| *byte == b'=');
        let name = HeaderName::from_bytes(halves.next().unwrap_or_default()).map_err(|_| "malformed")?;
        let value = halves.next();
        let slot = match name.as_str() {
            "private" => return Err("private"),
            "no-store" => return Err("no-store"),
            "no-cache" => return Err("no-cache"),
            "max-age" => &mut self.max_age,
            "s-maxage" => &mut self.shared_max_age,
            "stale-while-revalidate" => &mut self.while_revalidating,
            "stale-if-error" => &mut self.if_error,
            other => {
                self.is_public |= other == "public";
                self.forbids_stale |= matches!(other, "must-revalidate" | "proxy-revalidate");
                return Ok(());
            }
        };
        let unquoted =
            value.map(|value| value.strip_prefix(b"\"").and_then(|v| v.strip_suffix(b"\"")).unwrap_or(value));
        let given = unquoted.map_or(Some(0), seconds).ok_or("malformed")?;
        *slot = Some(slot.map_or(given, |earlier| earlier.min(given)));
        Ok(())
    }

    fn lifetimes(&self) -> Option<Lifetimes> {
        let fresh = self.shared_max_age.or(self.max_age.filter(|_| self.is_public))?;
        let with = |stale: Option<u64>| Duration::from_secs(fresh + stale.filter(|_| !self.forbids_stale).unwrap_or(0));
        let (while_revalidating, if_error) = (with(self.while_revalidating), with(self.if_error));
        Some(Lifetimes { fresh: with(None), while_revalidating, if_error })
    }
}

/// Of a reply that the application has from another cache. A date has only whole seconds, so a part of one is no age.
fn initial_age(headers: &HeaderMap) -> Duration {
    let stated = items(headers, AGE).map(|age| seconds(age).unwrap_or(MAX_SECONDS)).max();
    let date = headers.get(DATE).and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
    let apparent = date.and_then(|date| SystemTime::now().duration_since(date).ok()).map(|age| age.as_secs());
    Duration::from_secs(stated.max(apparent).unwrap_or(0))
}

/// False if JavaScript's `name:value\n` lines give no consent, which spares most replies a parse.
pub(super) fn may_consent(lines: &[u8]) -> bool {
    const NAME: &str = "cache-control:";
    let has = |value: &[u8], word: &str| value.windows(word.len()).any(|part| is(part, word));
    let mut start = 0;
    memchr::memchr_iter(b'\n', lines).any(|end| {
        let line = &lines[std::mem::replace(&mut start, end + 1)..end];
        line.split_at_checked(NAME.len())
            .is_some_and(|(name, value)| is(name, NAME) && (has(value, "s-maxage") || has(value, "public")))
    })
}

/// The failures that `stale-if-error` covers (RFC 5861, section 4).
pub(super) fn is_error(status: u16) -> bool {
    matches!(status, 500 | 502..=504)
}

fn is(text: &[u8], word: &str) -> bool {
    text.eq_ignore_ascii_case(word.as_bytes())
}

fn seconds(digits: &[u8]) -> Option<u64> {
    let add = |sum: u64, digit: &u8| Some((sum * 10 + u64::from(char::from(*digit).to_digit(10)?)).min(MAX_SECONDS));
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::exchange::parse_fields;

    /// The three lifetimes in seconds.
    fn judge(lines: &str) -> Result<[u64; 3], Refusal> {
        let (lines, mut headers) = (bytes::Bytes::from(format!("{lines}\n")), HeaderMap::new());
        parse_fields(&lines, &mut headers).unwrap();
        let Lifetimes { fresh, while_revalidating, if_error } = Policy::of(StatusCode::OK, &headers)?.lifetimes;
        assert!(may_consent(&lines));
        Ok([fresh, while_revalidating, if_error].map(|lifetime| lifetime.as_secs()))
    }

    #[test]
    fn only_plain_consent_counts() {
        for (directives, expected) in [
            ("S-MaxAge=\"5\", max-age=9", Ok([5; 3])),
            ("max-age=9,,PUBLIC", Ok([9; 3])),
            ("s-maxage=9, s-maxage=5", Ok([5; 3])),
            ("s-maxage=99999999999999999999999", Ok([MAX_SECONDS; 3])),
            ("s-maxage=5, stale-while-revalidate=2, stale-if-error=4", Ok([5, 7, 9])),
            ("s-maxage=5, stale-while-revalidate", Ok([5; 3])),
            ("s-maxage=5, stale-if-error=4, must-revalidate", Ok([5; 3])),
            ("s-maxage=0, stale-if-error=4", Ok([0, 0, 4])),
            ("public, max-age=9, s-maxage=0", Err("expired")),
            ("max-age=9", Err("no-consent")),
            ("public", Err("no-consent")),
            ("x=\"a, s-maxage=5, b\"", Err("no-consent")),
            ("s-maxage=5, Private", Err("private")),
            ("s-maxage=5, private=\"x-user\"", Err("private")),
            ("s-maxage=5\nCache-Control:é=1, no-store", Err("malformed")),
            ("s-maxage=5\nCache-Control:no-store", Err("no-store")),
            ("s-maxage=5, no-cache", Err("no-cache")),
            ("s-maxage=5, x=\"a, private", Err("malformed")),
            ("s-maxage=5; private", Err("malformed")),
            ("s-maxage=5, public private", Err("malformed")),
            ("s-maxage=-1", Err("malformed")),
            ("s-maxage=5\nAge:5", Err("expired")),
            ("s-maxage=5\nDate:Sun, 06 Nov 1994 08:49:37 GMT", Err("expired")),
            ("s-maxage=5\nSet-Cookie:", Err("set-cookie")),
            ("s-maxage=5\nVary:a\nVary:b, *", Err("vary")),
            ("s-maxage=5\nVary:a b", Err("vary")),
            ("s-maxage=5\nContent-Type:Text/Event-Stream; charset=utf-8", Err("stream")),
            ("s-maxage=5\nTransfer-Encoding:gzip, chunked", Err("stream")),
        ] {
            assert_eq!(judge(&format!("Cache-Control:{directives}")), expected, "{directives}");
        }
    }
}
