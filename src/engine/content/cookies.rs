//! Reading and writing cookies. The cookie crate checks nothing that it writes, so every part is
//! checked or escaped here first.

use cookie::time::{Duration, OffsetDateTime};
use cookie::{Cookie, SameSite};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// What RFC 6265 bars from a value, and the escape character itself.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\').add(b'%');

#[derive(Default)]
pub struct Attributes {
    pub path: Option<String>,
    pub domain: Option<String>,
    pub max_age: Option<i64>,
    /// Seconds since 1970.
    pub expires: Option<i64>,
    pub secure: Option<bool>,
    pub http_only: bool,
    pub partitioned: bool,
    pub same_site: Option<String>,
}

/// The first value under `name` in a Cookie header, unquoted and decoded where it can be.
pub fn find(header: &str, name: &str) -> Option<String> {
    let cookie = Cookie::split_parse(header).flatten().find(|cookie| cookie.name() == name)?;
    let value = cookie.value_trimmed();
    Some(percent_decode_str(value).decode_utf8().map_or_else(|_| value.into(), String::from))
}

/// A Set-Cookie value. The error says which part is invalid.
pub fn format(name: &str, value: &str, attributes: Attributes) -> Result<String, &'static str> {
    if http::HeaderName::from_bytes(name.as_bytes()).is_err() {
        return Err("its name must be an HTTP token");
    }
    if value.contains(['\r', '\n']) {
        return Err("its value holds a line break");
    }
    let is_plain = |text: &str| text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b';');
    let mut cookie = Cookie::new(name, utf8_percent_encode(value, ESCAPED).to_string());
    if let Some(path) = attributes.path {
        if !is_plain(&path) {
            return Err("its path must be printable ASCII without \";\"");
        }
        cookie.set_path(path);
    }
    if let Some(domain) = attributes.domain {
        if !is_plain(&domain) || domain.contains(' ') {
            return Err("its domain must be printable ASCII without spaces or \";\"");
        }
        cookie.set_domain(domain);
    }
    if let Some(seconds) = attributes.expires {
        cookie.set_expires(
            OffsetDateTime::from_unix_timestamp(seconds.max(0)).map_err(|_| "its expiry date is out of range")?,
        );
    }
    cookie.set_same_site(match attributes.same_site.map(|text| text.to_ascii_lowercase()).as_deref() {
        None => None,
        Some("lax") => Some(SameSite::Lax),
        Some("strict") => Some(SameSite::Strict),
        Some("none") => Some(SameSite::None),
        Some(_) => return Err("its sameSite must be Lax, Strict or None"),
    });
    cookie.set_max_age(attributes.max_age.map(|seconds| Duration::seconds(seconds.max(0))));
    cookie.set_secure(attributes.secure);
    cookie.set_http_only(attributes.http_only);
    cookie.set_partitioned(attributes.partitioned);
    Ok(cookie.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_value_comes_back_as_it_went_and_adds_no_attribute() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let value: String = (0..random.usize(..12))
                .filter_map(|_| random.choice(['a', ';', ' ', '%', '4', '1', '"', '=', 'é', '東', '\0']))
                .collect();
            let line = format("name", &value, Attributes::default()).unwrap();
            assert!(!line.contains(';'), "{line}");
            assert_eq!(find(&format!("other=1; {line}"), "name"), Some(value));
        }
    }

    #[test]
    fn a_value_that_cannot_be_decoded_is_kept() {
        assert_eq!(find("a=%ff; a=second", "a").as_deref(), Some("%ff"));
    }
}
