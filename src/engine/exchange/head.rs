//! Reply heads: read from JavaScript's lines, and made to agree with their bodies.

use super::Content;
use crate::engine::channel::Reply;
use crate::engine::channel::protocol::ReplyOptions;
use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use hyper::ext::ReasonPhrase;

/// A reply that only names its status.
pub fn plain_response(status: StatusCode) -> Response<Content> {
    let text = status.canonical_reason().unwrap_or_default();
    let mut response = Response::new(Content::Whole(Bytes::from_static(text.as_bytes())));
    *response.status_mut() = status;
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    match status {
        StatusCode::SERVICE_UNAVAILABLE => _ = headers.insert(RETRY_AFTER, HeaderValue::from_static("1")),
        StatusCode::BAD_REQUEST | StatusCode::REQUEST_TIMEOUT => {
            _ = headers.insert(CONNECTION, HeaderValue::from_static("close"))
        }
        _ => {}
    }
    response
}

/// Adds `name:value\n` lines to `fields`, and gives the reason phrase, which is a line without
/// a name. `None` if a line is invalid.
pub fn parse_fields(lines: &Bytes, fields: &mut HeaderMap) -> Option<Option<ReasonPhrase>> {
    let (mut start, mut reason) = (0, None);
    for end in memchr::memchr_iter(b'\n', lines) {
        let colon = start + lines[start..end].iter().position(|byte| *byte == b':')?;
        let value = lines.slice(colon + 1..end);
        if colon == start {
            reason = Some(ReasonPhrase::try_from(value).ok()?);
        } else {
            let name = HeaderName::from_bytes(&lines[start..colon]).ok()?;
            fields.try_append(name, HeaderValue::from_maybe_shared(value).ok()?).ok()?;
        }
        start = end + 1;
    }
    (start == lines.len()).then_some(reason)
}

/// JavaScript's reply as a response, with its headers in the empty `headers`. `None` if its head is invalid.
pub fn parse_reply(reply: Reply, mut headers: HeaderMap) -> Option<Response<Content>> {
    let mut body = Bytes::from(reply.data);
    let reason = parse_fields(&body.split_to(reply.head_length), &mut headers)?;
    let body = reply.loan.map_or(body, |loan| loan.take(&mut |_| 0));
    let streams = reply.options.has(ReplyOptions::STREAMS);
    let mut response = Response::new(if streams { Content::Stream } else { Content::Whole(body) });
    *response.status_mut() = StatusCode::from_u16(reply.status).ok()?;
    *response.headers_mut() = headers;
    if let Some(reason) = reason {
        response.extensions_mut().insert(reason);
    }
    Some(response)
}

/// hyper sends a wrong length as it is, and drops the connection for a length beside a coding.
/// Gives the length that a stream has declared.
pub fn settle_framing(response: &mut Response<Content>, is_head: bool) -> Option<u64> {
    let status = response.status();
    let length = response.body().length();
    let headers = response.headers_mut();
    if status == StatusCode::NO_CONTENT || status == StatusCode::NOT_MODIFIED {
        headers.remove(TRANSFER_ENCODING);
        headers.remove(CONTENT_LENGTH);
        *response.body_mut() = Content::Whole(Bytes::new());
        return None;
    }
    // Comparing a few names is cheaper than hashing for them.
    let (mut has_length, mut has_coding) = (false, false);
    for name in headers.keys() {
        has_length |= name == CONTENT_LENGTH;
        has_coding |= name == TRANSFER_ENCODING;
    }
    if has_coding {
        end_codings_with_chunked(headers);
    }
    let mut declared = None;
    if has_length {
        let is_needed = !has_coding && (length.is_none() || is_head);
        declared = headers
            .get(CONTENT_LENGTH)
            .filter(|_| is_needed)
            .and_then(|value| value.to_str().ok()?.trim().parse::<u64>().ok());
        match (declared, length.filter(|_| !has_coding && !is_head)) {
            (Some(length), _) | (None, Some(length)) => headers.insert(CONTENT_LENGTH, length.into()),
            (None, None) => headers.remove(CONTENT_LENGTH),
        };
    }
    if is_head {
        if let Some(length) = length.filter(|length| *length > 0 && !has_length && !has_coding) {
            headers.insert(CONTENT_LENGTH, length.into());
        }
        *response.body_mut() = Content::Whole(Bytes::new());
    }
    declared
}

/// Left to itself, hyper adds `chunked` to every header that follows as well.
fn end_codings_with_chunked(headers: &mut HeaderMap) {
    let chunked = HeaderValue::from_static("chunked");
    let Some(codings) = headers.get_all(TRANSFER_ENCODING).iter().next_back() else { return };
    let last = codings.as_bytes().rsplit(|byte| *byte == b',').next().unwrap_or_default().trim_ascii();
    if last.eq_ignore_ascii_case(b"identity") {
        headers.insert(TRANSFER_ENCODING, chunked);
    } else if !last.eq_ignore_ascii_case(b"chunked") {
        _ = headers.try_append(TRANSFER_ENCODING, chunked);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(lines: &'static str) -> Option<HeaderMap> {
        let mut fields = HeaderMap::new();
        parse_fields(&Bytes::from(lines), &mut fields).map(|_| fields)
    }

    #[test]
    fn repeated_names_stay_apart_and_values_keep_their_colons() {
        let fields = parse("Set-Cookie:a=1\n:Fine\nset-cookie:b=2:3\n").unwrap();
        assert_eq!(fields.get_all("set-cookie").iter().collect::<Vec<_>>(), ["a=1", "b=2:3"]);
    }

    #[test]
    fn a_line_that_could_split_the_head_is_invalid() {
        for lines in ["a:b\rc\n", "a b:c\n", "no colon\n", "a:b", ":x\ry\n"] {
            assert_eq!(parse(lines), None, "{lines:?}");
        }
    }
}
