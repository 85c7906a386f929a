//! The usual reply, written from JavaScript's lines without a header map in between.
//!
//! hyper is given a stand-in that has no headers and no body. It still decides whether the
//! connection lives on, and the lines that it adds to the stand-in are added to the reply.

use super::head_text::HeadText;
use crate::engine::channel::{Loan, Reply};
use http::StatusCode;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

/// hyper gives a reply with this status no framing of its own.
pub(super) const STAND_IN: StatusCode = StatusCode::NO_CONTENT;
const STAND_IN_LINE: &[u8] = b"HTTP/1.1 204 No Content\r\n";
/// Of the head and a body that is not lent. A larger reply would gain little, and what does not leave at once is copied.
const MAX_SIZE: usize = 16 * 1024;
/// For the length and hyper's lines.
const ROOM: usize = 96;

/// The last head, and what it was made from. Most replies repeat it.
#[derive(Default)]
struct Last {
    key: Option<(StatusCode, bool)>,
    lines: Vec<u8>,
    head: HeadText,
}

thread_local!(static LAST: RefCell<Last> = RefCell::default());

impl Last {
    fn head_for(&mut self, status: StatusCode, lines: &[u8], keeps_spelling: bool) -> Option<&HeadText> {
        let key = Some((status, keeps_spelling));
        if self.key != key || lines != self.lines {
            self.key = None;
            self.head.write(status, lines, keeps_spelling)?;
            self.key = key;
            lines.clone_into(&mut self.lines);
        }
        Some(&self.head)
    }
}

pub(super) struct Rendered {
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
        let is_usual = reply.data.len() <= MAX_SIZE && !matches!(reply.status, ..200 | 204 | 304);
        let Some(status) = StatusCode::from_u16(reply.status).ok().filter(|_| is_usual) else { return Err(reply) };
        let (lines, body) = reply.data.split_at(reply.head_length);
        let length = reply.loan.as_ref().map_or(body.len(), |loan| loan.length());
        let framed = LAST.with_borrow_mut(|last| {
            let head = last.head_for(status, lines, keeps_spelling)?;
            Some((with_length(head, length, keeps_spelling)?, head.keep_alive.clone().unwrap_or_default()))
        });
        match framed {
            Some((head, keep_alive)) => Ok(Self { status, head, keep_alive, keeps_spelling, reply }),
            None => Err(reply),
        }
    }

    /// A body that follows what `complete` gives.
    pub(super) fn take_loan(&mut self) -> Option<Arc<dyn Loan>> {
        self.reply.loan.take()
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

/// `None` if the head declares another length.
fn with_length(head: &HeadText, length: usize, keeps_spelling: bool) -> Option<Vec<u8>> {
    let mut digits = itoa::Buffer::new();
    let length = digits.format(length).as_bytes();
    let mut text = Vec::with_capacity(head.text.len() + ROOM);
    text.extend_from_slice(&head.text);
    if let Some(declared) = head.length.clone() {
        return (text[declared] == *length).then_some(text);
    }
    text.extend_from_slice(if keeps_spelling { b"Content-Length: " } else { b"content-length: " });
    text.extend_from_slice(length);
    text.extend_from_slice(b"\r\n");
    Some(text)
}
