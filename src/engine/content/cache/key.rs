//! The bytes under which a reply is stored. Two requests get one key only if an application that
//! sends a true `Vary` cannot tell them apart.
//!
//! A key starts with `path\n?query\nhost\n`, so that a purge is the removal of a prefix. Fields of
//! the form `\nname:value` follow. No part holds a line feed, so none can imitate another.

use crate::engine::channel::record::push_field;
use crate::engine::exchange::Origin;
use http::header::HOST;
use http::{HeaderMap, HeaderName, request::Parts};
use percent_encoding::percent_decode;

const USUAL_SIZE: usize = 256;

pub(super) struct Key {
    bytes: Vec<u8>,
    /// Where the part ends that does not depend on a reply's `Vary`.
    base: usize,
}

/// How a request header bears on the key.
#[derive(PartialEq, Eq)]
enum Bearing {
    None,
    /// Applications act on it and forget to say so.
    Always,
    /// The same, but they believe it only from some peers.
    FromProxy,
}

fn bearing(name: &str) -> Bearing {
    match name {
        "authorization" | "proxy-authorization" | "origin" => Bearing::Always,
        "x-http-method-override" | "x-http-method" | "x-method-override" => Bearing::Always,
        "forwarded" | "x-original-url" | "x-rewrite-url" | "x-original-host" | "x-host" => Bearing::FromProxy,
        "x-forwarded-for" => Bearing::None,
        _ if name.starts_with("x-forwarded-") => Bearing::FromProxy,
        _ => Bearing::None,
    }
}

impl Key {
    pub fn of(parts: &Parts, origin: &Origin) -> Self {
        let mut bytes = Vec::with_capacity(USUAL_SIZE);
        let (path, host) = (parts.uri.path(), host_of(parts));
        push_url(&mut bytes, path, parts.uri.query(), host);
        // The prefix has lost these spellings, which the application sees.
        if path.contains('%') || host.iter().any(u8::is_ascii_uppercase) {
            push_field(&mut bytes, "@path", path.as_bytes());
            push_field(&mut bytes, "@host", host);
        }
        let facts = origin.facts.borrow();
        if origin.is_secure.get() {
            let server_name = fact(&facts, b"tls:").rsplit(|byte| *byte == b' ').next().unwrap_or_default();
            push_field(&mut bytes, "@tls", server_name);
            push_field(&mut bytes, "@trust", fact(&facts, b"trust:"));
            push_field(&mut bytes, "@cert", fact(&facts, b"cert:"));
        }
        if push_headers(&mut bytes, &parts.headers) {
            push_field(&mut bytes, "@peer", peer_of(&facts));
        }
        Self { base: bytes.len(), bytes }
    }

    /// Makes it the key of the variant that `request` selects. Without names, it is the base again.
    pub fn vary(&mut self, names: &[HeaderName], request: &HeaderMap) {
        self.bytes.truncate(self.base);
        for name in names {
            push_field(&mut self.bytes, "@vary", name.as_str().as_bytes());
            request.get_all(name).iter().for_each(|line| push_field(&mut self.bytes, "", line.as_bytes()));
        }
    }

    pub fn base(&self) -> &[u8] {
        &self.bytes[..self.base]
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Those by which it can be purged: up to its path, its query and its host.
    pub fn prefixes(&self) -> impl Iterator<Item = &[u8]> {
        memchr::memchr_iter(b'\n', &self.bytes).take(3).map(|end| &self.bytes[..=end])
    }
}

/// True if the application's reading of them depends on who sent them.
fn push_headers(key: &mut Vec<u8>, headers: &HeaderMap) -> bool {
    let (mut is_from_proxy, mut has_list, mut previous) = (false, false, "");
    for (name, value) in headers {
        let (name, value, bearing) = (name.as_str(), value.as_bytes(), bearing(name.as_str()));
        if bearing == Bearing::FromProxy {
            is_from_proxy = true;
            has_list |= name == previous || value.contains(&b',');
        }
        if name == "forwarded" && !has_list {
            value.split(|byte| *byte == b';').filter(|pair| !names_client(pair)).for_each(|pair| {
                push_field(key, "@forwarded", pair);
            });
        } else if bearing != Bearing::None {
            push_field(key, name, value);
        }
        previous = name;
    }
    // Which item of a list is believed depends on the hops before it.
    for name in ["x-forwarded-for", "forwarded"].into_iter().filter(|_| has_list) {
        headers.get_all(name).iter().for_each(|line| push_field(key, name, line.as_bytes()));
    }
    is_from_proxy
}

/// Whether a pair of `Forwarded` is `for=` and an address, and can hide nothing else.
fn names_client(pair: &[u8]) -> bool {
    let Some(value) = pair.trim_ascii().strip_prefix(b"for=") else { return false };
    let bare = value.strip_prefix(b"\"").and_then(|value| value.strip_suffix(b"\"")).unwrap_or(value);
    bare.iter().all(|byte| byte.is_ascii_hexdigit() || b".:[]".contains(byte))
}

/// What the keys of a request's URL start with, whatever their scheme and variant.
pub(super) fn url_prefix(parts: &Parts) -> Vec<u8> {
    let mut prefix = Vec::with_capacity(USUAL_SIZE);
    push_url(&mut prefix, parts.uri.path(), parts.uri.query(), host_of(parts));
    prefix
}

/// What the keys of a path start with, or of a path and a query.
pub(super) fn target_prefix(target: &str) -> Vec<u8> {
    let mut prefix = Vec::new();
    let (path, query) = target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
    push_path(&mut prefix, path);
    if query.is_some() {
        push_query(&mut prefix, query);
    }
    prefix
}

fn push_url(key: &mut Vec<u8>, path: &str, query: Option<&str>, host: &[u8]) {
    push_path(key, path);
    push_query(key, query);
    key.extend(host.iter().map(u8::to_ascii_lowercase));
    key.push(b'\n');
}

/// Decoded, so that a purge finds every spelling.
fn push_path(key: &mut Vec<u8>, path: &str) {
    match path.contains('%') {
        true => key.extend(percent_decode(path.as_bytes()).filter(|byte| *byte != b'\n')),
        false => key.extend_from_slice(path.as_bytes()),
    }
    key.push(b'\n');
}

fn push_query(key: &mut Vec<u8>, query: Option<&str>) {
    if let Some(query) = query {
        key.push(b'?');
        key.extend_from_slice(query.as_bytes());
    }
    key.push(b'\n');
}

fn host_of(parts: &Parts) -> &[u8] {
    parts.headers.get(HOST).map_or(b"", |host| host.as_bytes())
}

/// Empty if the connection has no such fact.
fn fact<'a>(facts: &'a [u8], name_and_colon: &[u8]) -> &'a [u8] {
    facts.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(name_and_colon)).unwrap_or_default()
}

/// The address without its port. Empty on a Unix socket.
pub(super) fn peer_of(facts: &[u8]) -> &[u8] {
    fact(facts, b"peer:").split(|byte| *byte == b' ').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use http::Request;

    fn key(target: &str, headers: &[(&str, &str)], facts: &str) -> Key {
        let request = headers.iter().fold(Request::get(target), |request, (name, value)| request.header(*name, *value));
        let parts = request.body(()).unwrap().into_parts().0;
        let origin = Origin {
            connection: Default::default(),
            is_secure: facts.contains("\ntls:").into(),
            facts: facts.as_bytes().to_vec().into(),
        };
        let mut key = Key::of(&parts, &origin);
        key.vary(&[HeaderName::from_static("a"), HeaderName::from_static("b")], &parts.headers);
        key
    }

    #[test]
    fn requests_that_an_application_can_tell_apart_have_different_keys() {
        let (near, far) = ("\npeer:10.0.0.1 1", "\npeer:10.0.0.2 1");
        let keys = [
            key("/a", &[], near),
            key("/a?", &[], near),
            key("/%61", &[], near),
            key("/a%0A", &[], near),
            key("/a%3Fb", &[], near),
            key("/a?b", &[], near),
            key("/a", &[("host", "?b")], near),
            key("/a", &[("host", "h")], near),
            key("/a", &[("host", "H")], near),
            key("/a", &[], "\ntls:3 1301 0 h2 "),
            key("/a", &[], "\ntls:3 1301 0 h2 name"),
            key("/a", &[], "\ntrust:OK\ncert:aa\ntls:3 1301 0 h2 "),
            key("/a", &[], "\ntrust:OK\ncert:bb\ntls:3 1301 0 h2 "),
            key("/a", &[], "\ntrust:CERT_REVOKED\ncert:bb\ntls:3 1301 0 h2 "),
            key("/a", &[("a", "")], near),
            key("/a", &[("b", "")], near),
            key("/a", &[("a", "1"), ("a", "2")], near),
            key("/a", &[("a", "1"), ("b", "2")], near),
            key("/a", &[("a", "12")], near),
            key("/a", &[("authorization", "1")], near),
            key("/a", &[("origin", "1")], near),
            key("/a", &[("x-forwarded-host", "h")], near),
            key("/a", &[("x-forwarded-host", "h")], far),
            key("/a", &[("x-forwarded-host", "g, h"), ("x-forwarded-for", "10.0.0.3")], near),
            key("/a", &[("x-forwarded-host", "g, h"), ("x-forwarded-for", "10.0.0.4")], near),
            key("/a", &[("x-forwarded-host", "g"), ("x-forwarded-host", "h"), ("x-forwarded-for", "10.0.0.3")], near),
            key("/a", &[("x-forwarded-host", "g"), ("x-forwarded-host", "h"), ("x-forwarded-for", "10.0.0.4")], near),
            key("/a", &[("forwarded", "for=1.1.1.1;host=h")], near),
            key("/a", &[("forwarded", "for=\"1;host=h")], near),
            key("/a", &[("forwarded", "for=1.1.1.1;host=h"), ("forwarded", "host=g")], near),
            key("/a", &[("forwarded", "for=1.1.1.2;host=h"), ("forwarded", "host=g")], near),
        ];
        for (at, key) in keys.iter().enumerate() {
            assert_eq!(keys.iter().position(|other| other.bytes == key.bytes), Some(at));
        }
    }

    #[test]
    fn the_clients_of_one_proxy_share_a_key() {
        let through = |client: &str, facts| {
            let forwarded = format!("for=\"[{client}]:80\";proto=https");
            key("/", &[("x-forwarded-for", client), ("x-forwarded-proto", "https"), ("forwarded", &forwarded)], facts)
        };
        let first = through("::2", "\npeer:10.0.0.1 1\ntls:3 1301 0 h2 name");
        assert_eq!(first.bytes, through("::3", "\npeer:10.0.0.1 2\ntls:2 c02b 1 http/1.1 name").bytes);
    }

    #[test]
    fn a_target_is_a_prefix_of_its_own_keys_only() {
        let key = key("/caf%C3%A9?x=1", &[("host", "h")], "");
        let purges = |target| key.prefixes().any(|prefix| prefix == target_prefix(target));
        assert!(["/café", "/caf%c3%a9", "/café?x=1"].into_iter().all(purges));
        assert!(!["/caf", "/café/", "/café?", "/café?x", "/"].into_iter().any(purges));
    }
}
