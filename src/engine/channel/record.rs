//! The packed format of everything that travels to JavaScript. `lib/core/exchange` reads it.
//!
//! A record starts on an 8-byte boundary with `[kind: u32, size: u32, handle: f64]`, in the
//! machine's byte order. A request goes on with `connection: f64`, the words of [`Word`], two
//! offsets per parameter, its text and its body, and may end with `arrival: f64, deadline: f64`. Any other record
//! goes on with `[value: u32, payload length: u32]` and its payload.

use super::protocol::flag::{
    BODY_ASCII, BODY_FOLLOWS, BODY_INLINE, EXPECTS_CONTINUE, HAS_DEADLINE, REPEATED_HEADERS, SECURE,
};
use super::protocol::{Kind, METHOD_SHIFT, METHODS, VERSION_SHIFT, VERSIONS, Word};
use crate::engine::runtime::table::Handle;
use crate::engine::runtime::{self, Instant};
use http::{Method, Version, request::Parts};
use std::io::Write;
use std::net::SocketAddr;
use std::sync::OnceLock;

/// What a parser does not keep of a head, for a server that shows heads as they were sent.
#[derive(Default)]
pub struct SentHead {
    /// Empty unless the parsed target differs. It starts with its path.
    pub target: Vec<u8>,
    /// The headers' names in order, each followed by a colon.
    pub names: Vec<u8>,
    /// The lines behind a chunked body.
    pub trailers: Vec<u8>,
}

pub enum RequestBody<'a> {
    None,
    Inline(&'a [u8]),
    Follows { expects_continue: bool },
}

/// The text of a request is its target, then its facts, then its headers. Facts and headers are
/// `\nname:value` each, which no valid field can imitate.
pub struct Request<'a> {
    pub handle: Handle,
    pub connection: Handle,
    pub secure: bool,
    pub parts: &'a Parts,
    pub route: u32,
    /// Start and end of each parameter in the path.
    pub params: &'a [(u32, u32)],
    /// For a path that only other methods serve, those methods.
    pub allow: &'a str,
    pub connection_facts: &'a [u8],
    pub sent_head: Option<&'a SentHead>,
    pub body: RequestBody<'a>,
    pub deadline: Option<Instant>,
}

impl Request<'_> {
    pub fn pack(&self, out: &mut Vec<u8>) {
        let Parts { method, uri, version, headers, .. } = self.parts;
        let start = open(out, Kind::Request as u32, self.handle);
        out.extend_from_slice(&self.connection.number().to_ne_bytes());
        let text = start + 4 * Word::Params as usize + 8 * self.params.len();
        out.resize(text, 0);
        let offset = |out: &Vec<u8>| (out.len() - text) as u32;

        // Only HTTP/1 has an absolute form; later versions carry the authority as the host.
        let absolute = *version <= Version::HTTP_11 || uri.scheme().is_none();
        if let Some(authority) = uri.authority().filter(|_| absolute) {
            if let Some(scheme) = uri.scheme_str() {
                out.extend_from_slice(scheme.as_bytes());
                out.extend_from_slice(b"://");
            }
            out.extend_from_slice(authority.as_str().as_bytes());
        }
        let path_start = offset(out);
        let (path, query) = match self.sent_head.map(|sent| &sent.target[..]) {
            None | Some([]) => (uri.path().as_bytes(), uri.query().map(str::as_bytes)),
            Some(target) => {
                memchr::memchr(b'?', target).map_or((target, None), |at| (&target[..at], Some(&target[at + 1..])))
            }
        };
        out.extend_from_slice(path);
        let path_end = offset(out);
        if let Some(query) = query {
            out.push(b'?');
            out.extend_from_slice(query);
        }
        let target_end = offset(out);

        if let Some(sent) = self.sent_head {
            push_field(out, "names", &sent.names);
        }
        out.extend_from_slice(self.connection_facts);
        let method_code = method_code(method);
        if method_code == 0 {
            push_field(out, "method", method.as_str().as_bytes());
        }
        if !self.allow.is_empty() {
            push_field(out, "allow", self.allow.as_bytes());
        }
        let headers_start = offset(out);
        let mut name_lengths = 0;
        for (name, value) in headers {
            let name = name.as_str();
            name_lengths |= 1 << (name.len() % 32);
            push_field(out, name, value.as_bytes());
        }
        let text_length = offset(out);

        let mut flags = version_code(*version) << VERSION_SHIFT | method_code << METHOD_SHIFT;
        flags |= u32::from(headers.len() != headers.keys_len()) * REPEATED_HEADERS;
        flags |= u32::from(self.secure) * SECURE;
        flags |= match self.body {
            RequestBody::None => 0,
            RequestBody::Inline(body) => {
                out.extend_from_slice(body);
                BODY_INLINE | (u32::from(body.is_ascii()) * BODY_ASCII)
            }
            RequestBody::Follows { expects_continue } => {
                BODY_FOLLOWS | (u32::from(expects_continue) * EXPECTS_CONTINUE)
            }
        };
        let body_length = offset(out) - text_length;
        if let Some(deadline) = self.deadline {
            flags |= HAS_DEADLINE;
            out.resize(out.len().next_multiple_of(8), 0);
            out.extend_from_slice(&timestamp(runtime::now()).to_ne_bytes());
            out.extend_from_slice(&timestamp(deadline).to_ne_bytes());
        }

        let words = &mut out[start..text];
        set_word(words, Word::Flags as usize, flags);
        set_word(words, Word::Route as usize, self.route);
        set_word(words, Word::PathStart as usize, path_start);
        set_word(words, Word::PathEnd as usize, path_end);
        set_word(words, Word::TargetEnd as usize, target_end);
        set_word(words, Word::HeadersStart as usize, headers_start);
        set_word(words, Word::TextLength as usize, text_length);
        set_word(words, Word::BodyLength as usize, body_length);
        set_word(words, Word::NameLengths as usize, name_lengths);
        set_word(words, Word::ParamCount as usize, self.params.len() as u32);
        for (index, (from, to)) in self.params.iter().enumerate() {
            set_word(words, Word::Params as usize + 2 * index, path_start + from);
            set_word(words, Word::Params as usize + 2 * index + 1, path_start + to);
        }
        close(out, start);
    }
}

/// A time as JavaScript is told it: in milliseconds, from an origin that all threads share.
pub fn timestamp(time: Instant) -> f64 {
    static ORIGIN: OnceLock<Instant> = OnceLock::new();
    let origin = *ORIGIN.get_or_init(Instant::now);
    (time.duration_since(origin).as_secs_f64() - origin.duration_since(time).as_secs_f64()) * 1000.0
}

pub fn pack_event(out: &mut Vec<u8>, kind: u32, handle: Handle, value: u32, payload: &[u8]) {
    let start = open(out, kind, handle);
    out.extend_from_slice(&value.to_ne_bytes());
    out.extend_from_slice(&(payload.len() as u32).to_ne_bytes());
    out.extend_from_slice(payload);
    close(out, start);
}

pub fn push_field(out: &mut Vec<u8>, name: &str, value: &[u8]) {
    out.push(b'\n');
    out.extend_from_slice(name.as_bytes());
    out.push(b':');
    out.extend_from_slice(value);
}

pub fn push_address(out: &mut Vec<u8>, name: &str, address: SocketAddr) {
    push_field(out, name, b"");
    _ = write!(out, "{} {}", address.ip().to_canonical(), address.port());
}

/// The size of the record that `records` starts with.
pub fn first_size(records: &[u8]) -> usize {
    u32::from_ne_bytes([records[4], records[5], records[6], records[7]]) as usize
}

fn open(out: &mut Vec<u8>, kind: u32, handle: Handle) -> usize {
    let start = out.len();
    let mut header = [0; 16];
    header[..4].copy_from_slice(&kind.to_ne_bytes());
    header[8..].copy_from_slice(&handle.number().to_ne_bytes());
    out.extend_from_slice(&header);
    start
}

fn close(out: &mut Vec<u8>, start: usize) {
    let end = out.len().next_multiple_of(8);
    out.extend_from_slice(&[0; 8]);
    out.truncate(end);
    set_word(&mut out[start..], Word::Size as usize, (end - start) as u32);
}

fn set_word(record: &mut [u8], index: usize, value: u32) {
    record[4 * index..][..4].copy_from_slice(&value.to_ne_bytes());
}

fn method_code(method: &Method) -> u32 {
    position(&METHODS, method.as_str())
}

fn version_code(version: Version) -> u32 {
    match version {
        Version::HTTP_11 => position(&VERSIONS, "1.1"),
        Version::HTTP_2 => position(&VERSIONS, "2.0"),
        Version::HTTP_3 => position(&VERSIONS, "3.0"),
        _ => position(&VERSIONS, "1.0"),
    }
}

#[inline(always)]
fn position(names: &[&str], name: &str) -> u32 {
    names.iter().position(|each| *each == name).unwrap_or(0) as u32
}
