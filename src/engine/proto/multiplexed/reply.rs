//! A reply, given what hyper adds over HTTP/1 and rid of what only HTTP/1 allows.

use crate::engine::exchange::ReplyBody;
use crate::engine::proto::Config;
use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_LENGTH, DATE, TE, TRANSFER_ENCODING, UPGRADE};
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use hyper::body::{Body, Frame};
use std::cell::RefCell;
use std::time::{SystemTime, UNIX_EPOCH};

thread_local!(static TODAY: RefCell<(u64, HeaderValue)> = const { RefCell::new((0, HeaderValue::from_static(""))) });

/// A body on its way. Dropping it aborts the exchange, even after its last frame was taken: that
/// frame may be large, and wait long for the client's window.
pub struct Undelivered {
    pub body: ReplyBody,
    is_delivered: bool,
}

impl Undelivered {
    pub fn deliver(mut self) {
        self.is_delivered = true;
    }
}

impl Drop for Undelivered {
    fn drop(&mut self) {
        if !self.is_delivered {
            self.body.fail();
        }
    }
}

/// The head to send, and the body unless there is none.
pub fn finish_head(
    response: Response<ReplyBody>,
    is_head: bool,
    config: &Config,
) -> (Response<()>, Option<Undelivered>) {
    let (mut parts, body) = response.into_parts();
    // An interim status cannot end a stream.
    if parts.status.is_informational() {
        return (bare_head(StatusCode::INTERNAL_SERVER_ERROR), None);
    }
    let headers = &mut parts.headers;
    config.transports.add_alt_svc(headers);
    strip_connection_fields(headers);
    let (mut date_given, mut has_length) = (None, false);
    for (name, value) in headers.iter() {
        if name == DATE {
            date_given = Some(!value.is_empty());
        }
        has_length |= name == CONTENT_LENGTH;
    }
    let is_bodiless = is_head || matches!(parts.status, StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED);
    if let Some(length) = body.size_hint().exact().filter(|_| !has_length && !is_bodiless) {
        _ = headers.try_insert(CONTENT_LENGTH, length.into());
    }
    match date_given {
        None => _ = headers.try_insert(DATE, date()),
        // An empty one asks for none.
        Some(false) => _ = headers.remove(DATE),
        Some(true) => {}
    }
    (Response::from_parts(parts, ()), (!body.is_end_stream()).then(|| Undelivered { body, is_delivered: false }))
}

/// A head that only names its status.
pub fn bare_head(status: StatusCode) -> Response<()> {
    let mut response = Response::new(());
    *response.status_mut() = status;
    response.headers_mut().insert(DATE, date());
    response
}

pub fn trailers_of(frame: Frame<Bytes>) -> HeaderMap {
    let mut trailers = frame.into_trailers().unwrap_or_default();
    strip_connection_fields(&mut trailers);
    trailers
}

pub(super) fn is_connection_field(name: &HeaderName, value: &HeaderValue) -> bool {
    match *name {
        CONNECTION | TRANSFER_ENCODING | UPGRADE => true,
        TE => value != "trailers",
        _ => matches!(name.as_str(), "keep-alive" | "proxy-connection"),
    }
}

/// Also trims values. A client treats either fault as a broken reply.
fn strip_connection_fields(fields: &mut HeaderMap) {
    let mut unwanted = Vec::new();
    for (name, value) in fields.iter_mut() {
        if name == CONNECTION {
            let named = value.as_bytes().split(|byte| *byte == b',');
            unwanted.extend(named.filter_map(|name| HeaderName::from_bytes(name.trim_ascii()).ok()));
        }
        if is_connection_field(name, value) {
            unwanted.push(name.clone());
        }
        let trimmed = value.as_bytes().trim_ascii();
        if trimmed.len() != value.len()
            && let Ok(trimmed) = HeaderValue::from_bytes(trimmed)
        {
            *value = trimmed;
        }
    }
    for name in unwanted {
        fields.remove(name);
    }
}

fn date() -> HeaderValue {
    let now = SystemTime::now();
    let second = now.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs());
    TODAY.with_borrow_mut(|today| {
        if today.0 != second
            && let Ok(value) = httpdate::fmt_http_date(now).try_into()
        {
            *today = (second, value);
        }
        today.1.clone()
    })
}
