//! Conditional requests, in the order of RFC 9110, section 13.2.2.

use http::header::{IF_MATCH, IF_MODIFIED_SINCE, IF_NONE_MATCH, IF_RANGE, IF_UNMODIFIED_SINCE};
use http::{HeaderMap, HeaderName, HeaderValue};
use std::time::UNIX_EPOCH;

/// What the reply says of its version. A condition on a validator that it lacks never matches.
#[derive(Clone, Copy)]
pub struct Validators<'a> {
    /// Strong, with its quotes.
    pub tag: Option<&'a [u8]>,
    /// In seconds since 1970.
    pub modified: Option<u64>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Send,
    NotModified,
    Failed,
}

impl Validators<'_> {
    /// For a GET or a HEAD.
    pub fn judge(self, request: &HeaderMap) -> Verdict {
        let holds = self.is_listed(request, IF_MATCH, false);
        if !holds.or_else(|| self.is_unchanged_since(request, IF_UNMODIFIED_SINCE)).unwrap_or(true) {
            return Verdict::Failed;
        }
        let is_held = self.is_listed(request, IF_NONE_MATCH, true);
        match is_held.or_else(|| self.is_unchanged_since(request, IF_MODIFIED_SINCE)) {
            Some(true) => Verdict::NotModified,
            _ => Verdict::Send,
        }
    }

    /// False if the client's part is of another version, so that it needs the whole.
    pub fn allows_range(self, request: &HeaderMap) -> bool {
        request.get(IF_RANGE).is_none_or(|value| {
            Some(value.as_bytes()) == self.tag || seconds(value).is_some_and(|date| Some(date) == self.modified)
        })
    }

    /// `None` without the header.
    fn is_listed(self, request: &HeaderMap, name: HeaderName, weak_counts: bool) -> Option<bool> {
        let mut lines = request.get_all(name).into_iter().peekable();
        lines.peek()?;
        Some(lines.any(|line| list_has(line.as_bytes(), self.tag, weak_counts)))
    }

    /// `None` without the header, or if there are not two dates to compare.
    fn is_unchanged_since(self, request: &HeaderMap, name: HeaderName) -> Option<bool> {
        Some(self.modified? <= seconds(request.get(name)?)?)
    }
}

/// Whether a list of entity tags is `*` or has `tag`. A tag may hold commas.
pub fn list_has(list: &[u8], tag: Option<&[u8]>, weak_counts: bool) -> bool {
    let mut is_quoted = false;
    let mut items = list.split(|byte| {
        is_quoted ^= *byte == b'"';
        *byte == b',' && !is_quoted
    });
    list.trim_ascii() == b"*"
        || items.any(|item| {
            let item = item.trim_ascii();
            Some(item.strip_prefix(b"W/").filter(|_| weak_counts).unwrap_or(item)) == tag
        })
}

pub fn seconds(date: &HeaderValue) -> Option<u64> {
    Some(httpdate::parse_http_date(date.to_str().ok()?).ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs())
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    const FILE: Validators = Validators { tag: Some(b"\"v1\""), modified: Some(784_111_777) };
    const ITS_DATE: &str = "Sun, 06 Nov 1994 08:49:37 GMT";
    const EARLIER: &str = "Sun, 06 Nov 1994 08:49:36 GMT";

    fn request(fields: &[(HeaderName, &'static str)]) -> HeaderMap {
        fields.iter().map(|(name, value)| (name.clone(), HeaderValue::from_static(value))).collect()
    }

    #[test]
    fn a_tag_overrules_a_date_and_a_failure_comes_first() {
        for (fields, expected) in [
            (&[(IF_NONE_MATCH, "W/\"v1\"")][..], NotModified),
            (&[(IF_NONE_MATCH, "\"v0\""), (IF_NONE_MATCH, "\"v1\"")], NotModified),
            (&[(IF_NONE_MATCH, "\"v0\""), (IF_MODIFIED_SINCE, ITS_DATE)], Send),
            (&[(IF_MODIFIED_SINCE, "Sun Nov  6 08:49:37 1994")], NotModified),
            (&[(IF_MODIFIED_SINCE, EARLIER)], Send),
            (&[(IF_MODIFIED_SINCE, "yesterday")], Send),
            (&[(IF_MATCH, "W/\"v1\"")], Failed),
            (&[(IF_MATCH, "*"), (IF_UNMODIFIED_SINCE, EARLIER)], Send),
            (&[(IF_UNMODIFIED_SINCE, EARLIER), (IF_NONE_MATCH, "*")], Failed),
            (&[(IF_UNMODIFIED_SINCE, "yesterday")], Send),
        ] {
            assert_eq!(FILE.judge(&request(fields)), expected, "{fields:?}");
        }
    }

    #[test]
    fn a_range_needs_the_strong_tag_or_the_very_date() {
        for (value, expected) in
            [("\"v1\"", true), (ITS_DATE, true), ("W/\"v1\"", false), (EARLIER, false), ("", false)]
        {
            assert_eq!(FILE.allows_range(&request(&[(IF_RANGE, value)])), expected, "{value}");
        }
    }

    #[test]
    fn a_list_has_just_the_tags_that_were_put_in_it() {
        let mut random = fastrand::Rng::with_seed(3);
        let tags = ["\"a\"", "\"a,b\"", "\",\"", "\"*\"", "\"\"", "\"W/\"", "\"b\""];
        for _ in 0..3000 {
            let items: Vec<_> = (0..random.usize(..5)).map(|_| (random.bool(), tags[random.usize(..7)])).collect();
            let list: Vec<_> =
                items.iter().map(|(weak, tag)| format!("{}{tag}", if *weak { "W/" } else { "" })).collect();
            let (list, wanted, weak_counts) = (list.join(" , "), tags[random.usize(..7)], random.bool());
            let expected = items.iter().any(|(weak, tag)| *tag == wanted && (weak_counts || !weak));
            assert_eq!(list_has(list.as_bytes(), Some(wanted.as_bytes()), weak_counts), expected, "{wanted} in {list}");
        }
    }
}
