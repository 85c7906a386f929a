//! A request's head, checked and put as HTTP/1 would have it.

use crate::engine::metrics::Cause;
use crate::engine::proto::Config;
use http::header::{CONTENT_LENGTH, COOKIE, HOST, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderValue, Method, StatusCode, request::Parts};

#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// The stream is reset (RFC 9113, section 8.1.1).
    Malformed,
    Refused(StatusCode),
}

/// Takes Host from the authority and joins split cookies. A body of unknown length is marked as
/// chunked, which is how body parsers tell that there is one.
pub fn normalise(parts: &mut Parts, has_body: bool, config: &Config) -> Result<(), Fault> {
    check_and_join(parts, has_body, config).inspect_err(|fault| {
        let cause = if *fault == Fault::Malformed { Cause::MalformedHead } else { Cause::HeadTooLarge };
        config.metrics.as_ref().inspect(|metrics| metrics.count_refusal(cause));
    })
}

fn check_and_join(parts: &mut Parts, has_body: bool, config: &Config) -> Result<(), Fault> {
    if parts.headers.len() > config.max_headers_count {
        return Err(Fault::Refused(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE));
    }
    if !has_proper_target(parts) {
        return Err(Fault::Malformed);
    }
    let Parts { headers, uri, .. } = parts;
    let (mut host, mut cookies, mut has_length) = (None, 0, false);
    for (name, value) in headers.iter() {
        if value.as_bytes().trim_ascii().len() != value.len() || super::reply::is_connection_field(name, value) {
            return Err(Fault::Malformed);
        }
        host = host.or((name == HOST).then_some(value));
        cookies += usize::from(name == COOKIE);
        has_length |= name == CONTENT_LENGTH;
    }
    if has_length && declared_length(headers).is_none_or(|length| length > 0 && !has_body) {
        return Err(Fault::Malformed);
    }
    match (uri.authority().map(|authority| authority.as_str()), host) {
        (Some(authority), _) if authority.contains('@') => return Err(Fault::Malformed),
        (Some(authority), Some(host)) if !host.as_bytes().eq_ignore_ascii_case(authority.as_bytes()) => {
            return Err(Fault::Malformed);
        }
        (Some(authority), None) => {
            let host = HeaderValue::from_str(authority).map_err(|_| Fault::Malformed)?;
            headers.try_insert(HOST, host).map_err(|_| Fault::Malformed)?;
        }
        (None, None) => return Err(Fault::Malformed),
        (_, Some(_)) => {}
    }
    if cookies > 1 {
        let crumbs: Vec<_> = headers.get_all(COOKIE).iter().map(HeaderValue::as_bytes).collect();
        let joined = HeaderValue::from_bytes(&crumbs.join(&b"; "[..])).map_err(|_| Fault::Malformed)?;
        headers.try_insert(COOKIE, joined).map_err(|_| Fault::Malformed)?;
    }
    if has_body && !has_length {
        headers.try_insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked")).map_err(|_| Fault::Malformed)?;
    }
    Ok(())
}

fn has_proper_target(Parts { method, uri, .. }: &Parts) -> bool {
    match uri.path() {
        _ if method == Method::CONNECT => true,
        "*" => method == Method::OPTIONS,
        path => path.starts_with('/'),
    }
}

/// `None` also for a length that is no plain number, or is given twice in different ways.
pub fn declared_length(headers: &HeaderMap) -> Option<u64> {
    let mut values = headers.get_all(CONTENT_LENGTH).iter();
    let first = values.next().filter(|first| first.as_bytes().iter().all(u8::is_ascii_digit))?;
    values.all(|other| other == first).then(|| first.to_str().ok()?.parse().ok())?
}
