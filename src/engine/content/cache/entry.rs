//! A stored reply, and the response that a request gets from it.

use super::items;
use super::policy::{Lifetimes, Policy};
use crate::engine::content::compression::{Forms, Terms};
use crate::engine::content::files::conditional::{self, Validators, Verdict};
use crate::engine::content::files::range::{self, Selection};
use crate::engine::content::pending_reply::FileTerms;
use crate::engine::exchange::Content;
use crate::engine::runtime::{self, Instant};
use bytes::Bytes;
use http::header::{
    ACCEPT_ENCODING, ACCEPT_RANGES, AGE, CONNECTION, CONTENT_RANGE, DATE, ETAG, IF_NONE_MATCH, LAST_MODIFIED, RANGE,
};
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use hyper::ext::ReasonPhrase;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// What an entry and each of its fields take beside their text, with the allocator's rounding.
const ENTRY_OVERHEAD: usize = 640;
const FIELD_OVERHEAD: usize = 160;

/// All but the body. It shares no memory with the reply that it was made from.
pub struct Head {
    status: StatusCode,
    reason: Option<ReasonPhrase>,
    fields: Box<[(HeaderName, HeaderValue)]>,
    /// The coding that a file's site has chosen for this variant.
    file_terms: Option<Terms>,
    received: Instant,
    initial_age: Duration,
    pub lifetimes: Lifetimes,
    pub vary: Box<[HeaderName]>,
    pub tags: Box<[Box<[u8]>]>,
}

pub struct Entry {
    pub head: Head,
    pub body: Arc<Forms>,
}

/// How much of a reply a request is to get.
pub enum Extent {
    Whole,
    Part(std::ops::Range<u64>),
    /// Only this status.
    None(StatusCode),
}

/// Whether a field is about one connection or one client, or is worked out for each response.
fn is_left_out(name: &str) -> bool {
    const OF_CONNECTION: [&str; 7] =
        ["connection", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade", "content-length"];
    const OF_CLIENT: [&str; 4] = ["age", "authentication-info", "proxy-authenticate", "proxy-authentication-info"];
    OF_CONNECTION.contains(&name)
        || OF_CLIENT.contains(&name)
        || name.strip_prefix("x-").unwrap_or(name).starts_with("ratelimit")
}

impl Head {
    pub fn of(response: &Response<Content>, mut policy: Policy) -> Self {
        let headers = response.headers();
        let is_hop = |name: &str| items(headers, CONNECTION).any(|hop| hop.eq_ignore_ascii_case(name.as_bytes()));
        let date = (!headers.contains_key(DATE)).then(|| httpdate::fmt_http_date(SystemTime::now()));
        let fields = headers
            .iter()
            .filter(|(name, value)| {
                !(is_left_out(name.as_str()) || is_hop(name.as_str()) || *name == DATE && value.is_empty())
            })
            .map(|(name, value)| (name.clone(), value.as_bytes()))
            .chain(date.iter().map(|date| (DATE, date.as_bytes())))
            .filter_map(|(name, value)| Some((name, HeaderValue::from_bytes(value).ok()?)));
        let reason = response.extensions().get::<ReasonPhrase>();
        let file_terms = response.extensions().get().map(|FileTerms(terms)| *terms);
        if file_terms.is_some() {
            policy.vary_by(ACCEPT_ENCODING);
        }
        Self {
            status: response.status(),
            reason: reason.and_then(|reason| reason.as_bytes().try_into().ok()),
            fields: fields.collect(),
            file_terms,
            received: runtime::now(),
            initial_age: policy.initial_age,
            lifetimes: policy.lifetimes,
            vary: policy.vary.into(),
            // A head is Latin-1, and a purge names its tag in UTF-8.
            tags: items(headers, "cache-tag")
                .map(|tag| tag.iter().copied().map(char::from).collect::<String>().into_bytes().into())
                .collect(),
        }
    }

    pub fn age(&self) -> Duration {
        self.initial_age + runtime::now().saturating_duration_since(self.received)
    }

    pub fn has(&self, wanted: &HeaderName) -> bool {
        self.fields.iter().any(|(name, _)| name == wanted)
    }

    fn field(&self, wanted: HeaderName) -> Option<&HeaderValue> {
        self.fields.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value)
    }
}

impl Entry {
    pub fn weight(&self) -> usize {
        let Head { fields, reason, vary, tags, .. } = &self.head;
        let texts = (fields.iter().map(|(name, value)| name.as_str().len() + value.len()))
            .chain(vary.iter().map(|name| name.as_str().len()))
            .chain(tags.iter().map(|tag| tag.len()))
            .chain(reason.iter().map(|reason| reason.as_bytes().len()));
        ENTRY_OVERHEAD + self.body.weight() + texts.map(|length| length + FIELD_OVERHEAD).sum::<usize>()
    }

    pub fn covers_errors(&self) -> bool {
        self.head.age() < self.head.lifetimes.if_error
    }

    /// The seconds for which it is still fresh, which are negative once it is stale.
    pub fn ttl(&self) -> i64 {
        (self.head.lifetimes.fresh.as_secs_f64() - self.head.age().as_secs_f64()).floor() as i64
    }

    /// Applies the conditions and the range of a request.
    pub fn extent_for(&self, request: &HeaderMap, is_head: bool) -> Extent {
        let head = &self.head;
        if !head.status.is_success() {
            return Extent::Whole;
        }
        let tag = head.field(ETAG).map(HeaderValue::as_bytes);
        let weak_tag = tag.and_then(|tag| tag.strip_prefix(b"W/"));
        let modified = head.field(LAST_MODIFIED).and_then(conditional::seconds);
        let validators = Validators { tag: tag.filter(|_| weak_tag.is_none()), modified };
        let mut held = request.get_all(IF_NONE_MATCH).iter();
        match validators.judge(request) {
            Verdict::Failed => return Extent::None(StatusCode::PRECONDITION_FAILED),
            Verdict::Send if !held.any(|list| conditional::list_has(list.as_bytes(), weak_tag, true)) => {}
            Verdict::Send | Verdict::NotModified => return Extent::None(StatusCode::NOT_MODIFIED),
        }
        let has_ranges = head.status == StatusCode::OK && head.field(ACCEPT_RANGES).is_none_or(|unit| unit == "bytes");
        let asked = request.get(RANGE).filter(|_| has_ranges && !is_head && validators.allows_range(request));
        match asked.map(|asked| range::select(asked.as_bytes(), self.body.plain.len() as u64)) {
            None | Some(Selection::Whole) => Extent::Whole,
            Some(Selection::Part(part)) => Extent::Part(part),
            Some(Selection::Unsatisfiable) => Extent::None(StatusCode::RANGE_NOT_SATISFIABLE),
        }
    }

    /// The terms on which the reply's site compresses it for a request.
    pub(super) fn file_terms_for(&self, request: &HeaderMap) -> Option<FileTerms> {
        self.head.file_terms.map(|terms| FileTerms(Terms::of(request, terms.coding.as_slice())))
    }

    /// `headers` is empty, and only saves an allocation.
    pub fn response(&self, extent: &Extent, mut headers: HeaderMap) -> Response<Content> {
        for (name, value) in &self.head.fields {
            _ = headers.try_append(name, value.clone());
        }
        _ = headers.try_insert(AGE, self.head.age().as_secs().into());
        let mut response = Response::new(Content::Kept(self.body.clone()));
        (*response.status_mut(), *response.headers_mut()) = (self.head.status, headers);
        if let (Extent::Whole, Some(reason)) = (extent, &self.head.reason) {
            response.extensions_mut().insert(reason.clone());
        }
        self.cut(&mut response, extent);
        response
    }

    /// Makes the whole reply into the extent of it.
    pub fn cut(&self, response: &mut Response<Content>, extent: &Extent) {
        let size = self.body.plain.len();
        let (status, body, range) = match extent {
            Extent::Whole => return,
            Extent::Part(part) => {
                let range = format!("bytes {}-{}/{size}", part.start, part.end - 1);
                (
                    StatusCode::PARTIAL_CONTENT,
                    self.body.plain.slice(part.start as usize..part.end as usize),
                    Some(range),
                )
            }
            Extent::None(status) => (
                *status,
                Bytes::new(),
                (*status == StatusCode::RANGE_NOT_SATISFIABLE).then(|| format!("bytes */{size}")),
            ),
        };
        (*response.status_mut(), *response.body_mut()) = (status, Content::Whole(body));
        response.extensions_mut().remove::<ReasonPhrase>();
        let headers = response.headers_mut();
        if let Extent::None(_) = extent {
            ["content-type", "content-encoding", "content-language"]
                .into_iter()
                .for_each(|name| _ = headers.remove(name));
        }
        // A cache further on must not keep one client's failure.
        if status.is_client_error() {
            ["cache-control", "expires"].into_iter().for_each(|name| _ = headers.remove(name));
        }
        if let Some(range) = range.and_then(|range| range.try_into().ok()) {
            _ = headers.try_insert(CONTENT_RANGE, range);
        }
    }
}
