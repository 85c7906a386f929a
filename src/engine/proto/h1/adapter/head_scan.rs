//! The checks on a request's head that cannot be made once hyper has parsed it. Everything else
//! is left to hyper. A head that arrives in pieces is scanned once, not once for each piece.

use super::framer::Framing;
use crate::engine::channel::record::SentHead;
use percent_encoding::percent_encode_byte;
use std::ops::Range;

pub(super) const BARE_LINE_FEED: &str = "a line ends without a carriage return";
const TWO_FRAMINGS: &str = "invalid content-length beside transfer-encoding";
const TARGET_WITHOUT_PATH: &str = "invalid URI";
/// For a server that shows heads as they were sent.
const READ_OTHERWISE_BY_NODE: &str = "hyper would not read this head as Node does";

#[derive(Default)]
pub(super) struct HeadScan {
    /// Where the first line that is not yet whole begins.
    line: usize,
    /// How far line feeds have been searched for.
    searched: usize,
    length: Option<u64>,
    has_coding: bool,
    /// The target, if it has a character that hyper would refuse or cut off.
    odd_target: Option<Range<usize>>,
}

pub(super) struct Head {
    pub size: usize,
    pub framing: Framing,
    /// What hyper is to get in its place.
    pub escaped: Option<Vec<u8>>,
}

impl HeadScan {
    pub fn has_begun(&self) -> bool {
        self.searched > 0
    }

    /// `input` begins with the head, on every call. `None` until it is whole; then the scan begins anew.
    pub fn advance(&mut self, input: &[u8], mut sent: Option<&mut SentHead>) -> Result<Option<Head>, &'static str> {
        let from = std::mem::replace(&mut self.searched, input.len());
        for end in memchr::memchr_iter(b'\n', &input[from..]).map(|at| from + at) {
            let start = std::mem::replace(&mut self.line, end + 1);
            let line = input[start..end].strip_suffix(b"\r").ok_or(BARE_LINE_FEED)?;
            if start == 0 {
                self.check_request_line(line, sent.as_deref_mut())?;
            } else if line.is_empty() {
                return std::mem::take(self).finish(&input[..=end], sent.is_some()).map(Some);
            } else {
                self.note_field(line, sent.as_deref_mut())?;
            }
        }
        Ok(None)
    }

    fn check_request_line(&mut self, line: &[u8], sent: Option<&mut SentHead>) -> Result<(), &'static str> {
        let start = line.iter().position(|byte| *byte == b' ').map_or(line.len(), |space| space + 1);
        let end = line.iter().rposition(|byte| *byte == b' ').unwrap_or(0).max(start);
        let target = &line[start..end];
        if !target.starts_with(b"/") && target != b"*" && !line.starts_with(b"CONNECT ") && !has_scheme(target) {
            return Err(TARGET_WITHOUT_PATH);
        }
        // Without an early exit, so that it is vectorised.
        let is_odd = target.iter().fold(false, |found, byte| found | is_escaped(*byte, sent.is_some()));
        self.odd_target = (is_odd && target.starts_with(b"/")).then_some(start..end);
        if let Some(sent) = sent {
            if !has_usual_method(line) || (!target.starts_with(b"/") && (is_odd || is_normalised(target))) {
                return Err(READ_OTHERWISE_BY_NODE);
            }
            sent.names.clear();
            sent.trailers.clear();
            sent.target = self.odd_target.as_ref().map_or(Vec::new(), |_| target.into());
        }
        Ok(())
    }

    /// hyper refuses a length or a coding that it cannot read.
    fn note_field(&mut self, line: &[u8], sent: Option<&mut SentHead>) -> Result<(), &'static str> {
        if let Some(value) = value_of(line, b"content-length:") {
            if self.length.is_some() && sent.is_some() {
                return Err(READ_OTHERWISE_BY_NODE);
            }
            self.length = Some(str::from_utf8(value.trim_ascii()).ok().and_then(|text| text.parse().ok()).unwrap_or(0));
        }
        if let Some(value) = value_of(line, b"transfer-encoding:") {
            if sent.is_some() && (self.has_coding || !value.trim_ascii().eq_ignore_ascii_case(b"chunked")) {
                return Err(READ_OTHERWISE_BY_NODE);
            }
            self.has_coding = true;
        }
        if let Some(sent) = sent
            && let Some(colon) = line.iter().position(|byte| *byte == b':')
        {
            sent.names.extend_from_slice(&line[..=colon]);
        }
        Ok(())
    }

    fn finish(self, head: &[u8], keeps_fragment: bool) -> Result<Head, &'static str> {
        let framing = match (self.length, self.has_coding) {
            (Some(_), true) => return Err(TWO_FRAMINGS),
            (None, true) => Framing::Chunked,
            (length, false) => Framing::Length(length.unwrap_or(0)),
        };
        let escaped = self.odd_target.map(|target| escape(head, target, keeps_fragment));
        Ok(Head { size: head.len(), framing, escaped })
    }
}

fn value_of<'a>(line: &'a [u8], name_and_colon: &[u8]) -> Option<&'a [u8]> {
    let (name, value) = line.split_at_checked(name_and_colon.len())?;
    (name.last() == Some(&b':') && name.eq_ignore_ascii_case(name_and_colon)).then_some(value)
}

/// Only letters, as in Node. A proxy that appends `.a.example://b/` to a host's name would reach another host.
#[cold]
fn has_scheme(target: &[u8]) -> bool {
    let letters = target.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    letters > 0 && target[letters..].starts_with(b"://")
}

/// hyper takes any token for a method, and Node only those of a list that grows with its versions.
fn has_usual_method(line: &[u8]) -> bool {
    const METHODS: &str = "POST PUT PATCH DELETE HEAD OPTIONS CONNECT QUERY TRACE PURGE SEARCH REPORT PROPFIND \
        PROPPATCH MKCOL MKCALENDAR COPY MOVE LOCK UNLOCK ACL LINK UNLINK MERGE NOTIFY SUBSCRIBE UNSUBSCRIBE";
    let is_method = |method: &str| line.strip_prefix(method.as_bytes()).is_some_and(|rest| rest.starts_with(b" "));
    is_method("GET") || METHODS.split(' ').any(is_method)
}

/// Whether hyper changes a target in absolute form: it adds a missing path, and lower-cases the scheme.
#[cold]
fn is_normalised(target: &[u8]) -> bool {
    let Some(at) = memchr::memmem::find(target, b"://") else { return false };
    target[..at].iter().any(u8::is_ascii_uppercase)
        || target[at + 3..].iter().find(|byte| b"/?".contains(byte)) != Some(&b'/')
}

fn is_escaped(byte: u8, keeps_fragment: bool) -> bool {
    matches!(byte, b'"' | b'<' | b'>' | b'`') | (keeps_fragment & (byte == b'#'))
}

/// Percent-encoding means the same to a router, as a stand-in character would not.
#[cold]
fn escape(head: &[u8], target: Range<usize>, keeps_fragment: bool) -> Vec<u8> {
    let mut escaped = head[..target.start].to_vec();
    let mut is_in_query = false;
    for &byte in &head[target.clone()] {
        // hyper takes these two where it finds them, and they reach the application as they are.
        let is_taken = byte == if is_in_query { b'`' } else { b'"' };
        match is_escaped(byte, keeps_fragment) && !is_taken {
            true => escaped.extend_from_slice(percent_encode_byte(byte).as_bytes()),
            false => escaped.push(byte),
        }
        is_in_query |= byte == b'?';
    }
    escaped.extend_from_slice(&head[target.end..]);
    escaped
}
