//! Compression of replies, as the last step before a head is sent.
//!
//! A compressed body is another sequence of bytes, so it loses the headers that describe the
//! plain one: its length, a strong ETag, and ranges.

mod encoder;
mod filter;
pub mod negotiation;
mod purge;
mod stream;

pub use crate::engine::exchange::Forms;
pub use filter::is_compressible;
pub use negotiation::{Accepted, Coding};
pub use purge::{PurgeOnDrop, set_purge};

use crate::engine::exchange::{BoxedBody, Content};
use crate::engine::runtime::{self, offload};
use bytes::Bytes;
use encoder::{Effort, compress};
use http::header::{
    ACCEPT_RANGES, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, ETAG, IF_NONE_MATCH,
    VARY,
};
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use stream::Compressed;
use tokio::sync::Semaphore;

/// Up to this size, compressing on the event loop costs little more than the trip to another thread.
const MAX_INLINE: usize = 32 * 1024;
/// A JavaScript thread has better things to do, and keeps only what costs less than that trip.
const MAX_INLINE_ON_JS_THREAD: usize = 2 * 1024;
/// A larger file is a download, which is better off with its length and its ranges.
const MAX_FILE: u64 = 32 * 1024 * 1024;
/// Headers that hold a digest of the bytes, which compression would falsify.
const DIGESTS: [&str; 4] = ["content-digest", "repr-digest", "digest", "content-md5"];

// Past either count, in the whole process, a reply is sent as it is.
static STREAMS: Semaphore = Semaphore::const_new(256);
static WAITING_BODIES: Semaphore = Semaphore::const_new(1024);

pub struct Settings {
    /// Best first.
    pub codings: Vec<Coding>,
    pub threshold: u64,
    /// Patterns in place of the default types.
    pub types: Option<Vec<String>>,
}

/// For a site that compresses on a server that does not.
pub static SITE_SETTINGS: Settings = Settings { codings: Vec::new(), threshold: 1024, types: None };

/// What a request says of how its reply may be compressed.
#[derive(Clone, Copy)]
pub struct Terms {
    pub coding: Option<Coding>,
    /// It revalidates a copy under a weak tag, which a 304 must then repeat.
    pub holds_weak_tag: bool,
}

impl Terms {
    pub fn of(request: &HeaderMap, offered: &[Coding]) -> Self {
        Self {
            coding: Accepted::of(request).choose(offered.iter().copied()),
            holds_weak_tag: request.get(IF_NONE_MATCH).is_some_and(|tags| tags.as_bytes().starts_with(b"W/")),
        }
    }
}

impl Settings {
    /// Compresses the reply if it should be, perhaps by making it [`Content::Later`].
    /// `pieces` gives the body of a [`Content::Stream`].
    pub fn apply(
        &self,
        terms: Terms,
        response: &mut Response<Content>,
        is_head: bool,
        pieces: impl FnOnce() -> BoxedBody,
    ) {
        let (status, length) = (response.status(), response.body().length());
        if !self.admits(status, response.headers()) {
            return;
        }
        let headers = response.headers_mut();
        vary_by_encoding(headers);
        let Some(coding) = terms.coding else { return };
        if status == StatusCode::NOT_MODIFIED {
            return if terms.holds_weak_tag {
                weaken_tag(headers)
            };
        }
        let declared = headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.trim().parse().ok());
        let is_left_out = is_head && length == Some(0);
        let length = if is_left_out { declared.or(length) } else { length.or(declared) };
        if status == StatusCode::PARTIAL_CONTENT
            || headers.keys().any(|name| name == CONTENT_RANGE || DIGESTS.contains(&name.as_str()))
            || length.is_some_and(|length| length < self.threshold.max(1))
        {
            return;
        }
        match response.body() {
            Content::Stream => compress_stream(response, coding, length, is_head, pieces),
            body if is_left_out || matches!(body, Content::Boxed(_)) => {
                if length.is_none_or(|length| length <= MAX_FILE) {
                    compress_stream(response, coding, length, is_head, pieces);
                }
            }
            Content::Whole(data) if fits_in_turn(data.len()) => {
                let packed = compress(data, coding, Effort::Quick);
                replace_body(response, coding, packed);
            }
            Content::Whole(data) => {
                let data = data.clone();
                compress_later(response, coding, move || compress(&data, coding, Effort::Quick));
            }
            Content::Kept(forms) => match forms.known(coding as usize) {
                Some(packed) => replace_body(response, coding, packed),
                None => {
                    let forms = forms.clone();
                    compress_later(response, coding, move || {
                        forms.make(coding as usize, |plain| compress(plain, coding, Effort::Thorough))
                    });
                }
            },
            Content::Unset | Content::Boxed(_) | Content::Later(_) => {}
        }
    }

    /// Whether such a reply is compressed for some clients.
    fn admits(&self, status: StatusCode, headers: &HeaderMap) -> bool {
        let has_fitting_type = match (headers.get(CONTENT_TYPE), &self.types) {
            (Some(value), Some(types)) => filter::matches_any(value.as_bytes(), types),
            (Some(value), None) => is_compressible(value.as_bytes()),
            (None, _) => status == StatusCode::NOT_MODIFIED,
        };
        has_fitting_type
            && !matches!(status.as_u16(), ..200 | 204 | 205)
            && !headers.contains_key(CONTENT_ENCODING)
            && !lists(headers, CACHE_CONTROL, "no-transform")
    }
}

fn fits_in_turn(size: usize) -> bool {
    size <= if runtime::is_on_js_thread() { MAX_INLINE_ON_JS_THREAD } else { MAX_INLINE }
}

fn compress_stream(
    response: &mut Response<Content>,
    coding: Coding,
    length: Option<u64>,
    is_head: bool,
    pieces: impl FnOnce() -> BoxedBody,
) {
    let Ok(permit) = STREAMS.try_acquire() else { return };
    mark(response.headers_mut(), coding);
    *response.body_mut() = match std::mem::take(response.body_mut()) {
        _ if is_head => Content::Stream,
        Content::Boxed(source) => Content::Boxed(Box::pin(Compressed::new(source, coding, length, permit))),
        _ => Content::Boxed(Box::pin(Compressed::new(pieces(), coding, length, permit))),
    };
}

fn compress_later(
    response: &mut Response<Content>,
    coding: Coding,
    work: impl FnOnce() -> Option<Bytes> + Send + 'static,
) {
    let Ok(permit) = WAITING_BODIES.try_acquire() else { return };
    let mut plain = std::mem::take(response);
    *response.body_mut() = Content::Later(Box::pin(async move {
        replace_body(&mut plain, coding, offload::compute(work).await.flatten());
        drop(permit);
        plain
    }));
}

fn replace_body(response: &mut Response<Content>, coding: Coding, packed: Option<Bytes>) {
    if let Some(packed) = packed {
        mark(response.headers_mut(), coding);
        *response.body_mut() = Content::Whole(packed);
    }
}

fn mark(headers: &mut HeaderMap, coding: Coding) {
    headers.remove(CONTENT_LENGTH);
    headers.remove(ACCEPT_RANGES);
    headers.insert(CONTENT_ENCODING, HeaderValue::from_static(coding.name()));
    weaken_tag(headers);
}

pub fn weaken_tag(headers: &mut HeaderMap) {
    if let Some(tag) = headers.get_mut(ETAG).filter(|tag| tag.as_bytes().starts_with(b"\""))
        && let Ok(weak) = HeaderValue::try_from([b"W/", tag.as_bytes()].concat())
    {
        *tag = weak;
    }
}

pub fn vary_by_encoding(headers: &mut HeaderMap) {
    const NAME: &str = "Accept-Encoding";
    if !headers.contains_key(VARY) {
        headers.insert(VARY, HeaderValue::from_static(NAME));
    } else if !lists(headers, VARY, NAME) && !lists(headers, VARY, "*") {
        let mut names: Vec<_> = headers.get_all(VARY).iter().map(HeaderValue::as_bytes).collect();
        names.push(NAME.as_bytes());
        if let Ok(joined) = HeaderValue::try_from(names.join(&b", "[..])) {
            headers.insert(VARY, joined);
        }
    }
}

/// Whether a comma-separated field has this item.
fn lists(headers: &HeaderMap, name: HeaderName, wanted: &str) -> bool {
    let mut items = headers.get_all(name).into_iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b','));
    items.any(|item| item.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()))
}
