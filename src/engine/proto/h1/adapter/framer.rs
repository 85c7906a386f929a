//! Cuts a connection's input into requests, so that hyper gets one at a time, and only a head that
//! is whole and checked. However the input is split, the same bytes pass.

use super::chunk_scan::ChunkScan;
use super::head_scan::HeadScan;
use crate::engine::channel::record::SentHead;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Length(u64),
    Chunked,
}

enum Place {
    Head(HeadScan),
    /// This much of a body is left.
    Body(u64),
    Chunks(ChunkScan),
}

pub struct Framer {
    place: Place,
    max_head_size: usize,
}

/// What to do with the start of the input.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// Nothing, until more has come or a request may begin.
    Wait,
    /// The same, in the middle of a head.
    WaitInHead,
    /// Drop this many bytes: empty lines before a request mean nothing, nor do chunk extensions.
    Skip(usize),
    /// Pass this many on. They belong to a body.
    Body(usize),
    /// Pass this many on, or else `escaped`. They are a head and what has come of its body.
    Request {
        size: usize,
        head_size: usize,
        framing: Framing,
        escaped: Option<Vec<u8>>,
    },
    /// Pass everything on, since hyper will refuse it and knows best why.
    Malformed,
    RefuseHead(&'static str),
    RefuseBody(&'static str),
}

impl Framer {
    pub fn new(max_head_size: usize) -> Self {
        Self { place: Place::Head(HeadScan::default()), max_head_size }
    }

    /// `input` is all that earlier steps have not used. `sent` is filled in for each request.
    pub fn step(&mut self, input: &[u8], may_begin_request: bool, mut sent: Option<&mut SentHead>) -> Step {
        let scan = match &mut self.place {
            Place::Chunks(ChunkScan::Broken(reason)) => return Step::RefuseBody(reason),
            _ if input.is_empty() => return Step::Wait,
            Place::Head(_) if !may_begin_request => return Step::Wait,
            Place::Head(scan) => scan,
            Place::Chunks(scan @ ChunkScan::Extension(..)) => return Step::Skip(scan.skip_extension(input)),
            Place::Body(_) | Place::Chunks(_) => return Step::Body(self.take_body(input, sent)),
        };
        if let b'\r' | b'\n' = input[0] {
            return Step::Skip(input.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count());
        }
        let is_first_piece = !scan.has_begun();
        let head = match scan.advance(input, sent.as_deref_mut()) {
            Ok(Some(head)) => head,
            Ok(None) if input.len() >= self.max_head_size => return Step::Malformed,
            // A client that speaks another protocol waits for an answer, and must not wait long.
            Ok(None) => return if is_first_piece && is_malformed(input) { Step::Malformed } else { Step::WaitInHead },
            Err(reason) => return if is_malformed(input) { Step::Malformed } else { Step::RefuseHead(reason) },
        };
        match head.framing {
            Framing::Length(0) => {}
            Framing::Length(length) => self.place = Place::Body(length),
            Framing::Chunked => self.place = Place::Chunks(ChunkScan::START),
        }
        let size = head.size + self.take_body(&input[head.size..], sent);
        let escaped = head.escaped.map(|escaped| [&escaped, &input[head.size..size]].concat());
        Step::Request { size, head_size: head.size, framing: head.framing, escaped }
    }

    pub fn is_between_requests(&self) -> bool {
        matches!(self.place, Place::Head(_))
    }

    fn take_body(&mut self, input: &[u8], sent: Option<&mut SentHead>) -> usize {
        let (size, has_ended) = match &mut self.place {
            Place::Head(_) => return 0,
            Place::Body(left) => {
                let size = (*left).min(input.len() as u64);
                *left -= size;
                (size as usize, *left == 0)
            }
            Place::Chunks(scan) => (scan.advance(input, sent), matches!(scan, ChunkScan::Ended)),
        };
        if has_ended {
            self.place = Place::Head(HeadScan::default());
        }
        size
    }
}

/// Whether hyper's own parser refuses the start of this head.
#[cold]
fn is_malformed(input: &[u8]) -> bool {
    let mut headers = vec![httparse::EMPTY_HEADER; memchr::memchr_iter(b'\n', input).count()];
    httparse::Request::new(&mut headers).parse(input).is_err()
}

#[cfg(test)]
mod tests;
