//! The usual reply, written from JavaScript's lines without a header map in between.
//!
//! hyper is given a stand-in that has no headers and no body. It still decides whether the
//! connection lives on, and the lines that it adds to the stand-in are added to the reply.

use crate::engine::exchange::Reply;
use http::StatusCode;
use std::ops::Range;

/// hyper gives a reply with this status no framing of its own.
pub const STAND_IN: StatusCode = StatusCode::NO_CONTENT;
const STAND_IN_LINE: &[u8] = b"HTTP/1.1 204 No Content\r\n";
/// A larger body is not copied, so it would gain little.
const MAX_BODY: usize = 16 * 1024;
/// For the status line, the length, and hyper's lines.
const ROOM: usize = 160;

/// The lower case of each byte that a name may hold, and zero for the others.
static NAME_BYTES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0u8);
    while byte < 128 {
        if byte.is_ascii_alphanumeric()
            || matches!(byte, b'!' | b'#'..=b'\'' | b'*' | b'+' | b'-' | b'.' | b'^'..=b'`' | b'|' | b'~')
        {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

pub struct Rendered {
    pub status: StatusCode,
    head: Vec<u8>,
    /// Where in the head the application promised to keep the connection.
    keep_alive: Range<usize>,
    keeps_spelling: bool,
    reply: Reply,
}

impl Rendered {
    /// For a whole reply to an HTTP/1.1 request. It is given back if it is unusual or invalid.
    pub fn new(reply: Reply, keeps_spelling: bool) -> Result<Self, Reply> {
        let status = StatusCode::from_u16(reply.status).ok().filter(|_| !matches!(reply.status, ..200 | 204 | 304));
        let (lines, body) = reply.data.split_at(reply.head_length);
        let Some(status) = status.filter(|_| body.len() <= MAX_BODY) else { return Err(reply) };
        match render(status, lines, body.len(), keeps_spelling) {
            Some((head, keep_alive)) => Ok(Self { status, head, keep_alive, keeps_spelling, reply }),
            None => Err(reply),
        }
    }

    /// Takes hyper's head of the stand-in, and gives the head and the body to send in its place.
    pub(super) fn complete(&mut self, stand_in: &[u8]) -> [&[u8]; 2] {
        let added = stand_in.strip_prefix(STAND_IN_LINE).expect("hyper writes the stand-in by itself");
        // The date is the last line, and nearly always the only one.
        if !added.starts_with(b"date:") && closes(added) {
            self.head.drain(self.keep_alive.clone());
        }
        let start = self.head.len();
        self.head.extend_from_slice(added);
        if self.keeps_spelling {
            super::spelling::respell(&mut self.head[start..], b"");
        }
        [&self.head, &self.reply.data[self.reply.head_length..]]
    }
}

#[cold]
fn closes(lines: &[u8]) -> bool {
    lines.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"connection:"))
}

fn render(status: StatusCode, lines: &[u8], length: usize, keeps_spelling: bool) -> Option<(Vec<u8>, Range<usize>)> {
    // Without an early exit, so that it is vectorised.
    let is_control = |byte: u8| (byte < b' ' && byte != b'\n' && byte != b'\t') || byte == 0x7f;
    if lines.iter().fold(false, |found, byte| found | is_control(*byte)) {
        return None;
    }
    let (lines, reason) = split_reason(lines)?;
    let mut head = Vec::with_capacity(ROOM + lines.len() + lines.len() / 8);
    if status == StatusCode::OK && reason.is_none() {
        head.extend_from_slice(b"HTTP/1.1 200 OK\r\n");
    } else {
        let reason = reason.or(status.canonical_reason().map(str::as_bytes))?;
        let parts = [b"HTTP/1.1 ", status.as_str().as_bytes(), b" ", reason, b"\r\n"];
        parts.iter().for_each(|part| head.extend_from_slice(part));
    }
    let mut digits = itoa::Buffer::new();
    let length = digits.format(length).as_bytes();
    let (mut rest, mut keep_alive, mut has_length) = (lines, 0..0, false);
    while let Some(end) = memchr::memchr(b'\n', rest) {
        let (line, start) = (&rest[..end], head.len());
        rest = &rest[end + 1..];
        let colon = line.iter().position(|byte| NAME_BYTES[*byte as usize] == 0)?;
        let (name, value) = (&line[..colon], line[colon..].strip_prefix(b":").filter(|_| colon > 0)?);
        if keeps_spelling {
            head.extend_from_slice(name);
        } else {
            head.extend(name.iter().map(|byte| NAME_BYTES[*byte as usize]));
        }
        head.extend_from_slice(b": ");
        head.extend_from_slice(value);
        head.extend_from_slice(b"\r\n");
        let is = |known: &[u8]| name.eq_ignore_ascii_case(known);
        if is(b"content-length") {
            has_length = (value == length && !has_length).then_some(true)?;
        } else if is(b"connection") {
            keep_alive = (value == b"keep-alive" && keep_alive.is_empty()).then_some(start..head.len())?;
        } else if is(b"transfer-encoding") || is(b"trailer") || is(b"date") || is(b"alt-svc") {
            return None;
        }
    }
    if !has_length {
        head.extend_from_slice(if keeps_spelling { b"Content-Length: " } else { b"content-length: " });
        head.extend_from_slice(length);
        head.extend_from_slice(b"\r\n");
    }
    Some((head, keep_alive))
}

/// The reason phrase is a line without a name, which comes last if it is here at all.
fn split_reason(lines: &[u8]) -> Option<(&[u8], Option<&[u8]>)> {
    let Some(ended) = lines.strip_suffix(b"\n") else { return lines.is_empty().then_some((lines, None)) };
    let last = memchr::memrchr(b'\n', ended).map_or(0, |end| end + 1);
    Some(ended[last..].strip_prefix(b":").map_or((lines, None), |reason| (&lines[..last], Some(reason))))
}
