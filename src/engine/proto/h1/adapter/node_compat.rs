//! What node:http offers and hyper does not, done between it and the socket, for a server that asks for it:
//! heads as they were spelt, interim replies, trailers for any client, replies that JavaScript frames
//! itself, and the bytes of a head that hyper refuses.

use super::framer::Step;
use super::spelling::respell;
use crate::engine::channel::protocol::Kind;
use crate::engine::channel::record::SentHead;
use crate::engine::proto::Connection;
use crate::engine::proto::h1::raw::RawOutput;
use crate::engine::proto::h1::state::{H1State, Phase};
use crate::engine::runtime::{self, Instant};
use bytes::Bytes;
use http::HeaderMap;
use std::cell::{Cell, RefCell};
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use tokio::io::AsyncWrite;

/// How hyper ends a chunked body. It is always a part of its own.
const LAST_CHUNK: &[u8] = b"0\r\n\r\n";
/// hyper writes this when a body is first read. JavaScript sends its own, if it wants to.
const CONTINUE: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\n";
/// JavaScript begins a head with this to have no date sent. It keeps hyper from adding one.
const WITHOUT_DATE: &[u8] = b"Date:\n";
/// The parts that go out together with a head. hyper offers the rest again.
const MAX_PARTS: usize = 16;

thread_local!(static HEAD: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

#[derive(Default)]
pub(super) struct NodeCompat {
    pub raw: RawOutput,
    pub sent_head: RefCell<SentHead>,
    /// The lines of the next reply's head, as JavaScript gave them.
    pub spelling: Cell<Vec<u8>>,
    /// hyper's next write begins with a head.
    pub head_follows: Cell<bool>,
    /// What takes the place of hyper's last chunk.
    trailers: RefCell<Option<Bytes>>,
    /// hyper's own answer to a malformed request was held back.
    pub has_refused: Cell<bool>,
    /// hyper has written all that it has buffered.
    pub is_flushed: Cell<bool>,
    /// hyper's next write is the stand-in for a reply that has been written already.
    pub drops_head: Cell<bool>,
    /// The last head that hyper was given, of which it keeps only some if it refuses it.
    pub head: RefCell<Vec<u8>>,
    /// How much of the body went with that head.
    pub body_size: Cell<usize>,
    /// How much of a head that is not yet whole JavaScript has been told of.
    reported: Cell<usize>,
    pub pipeline: Cell<Pipeline>,
    /// JavaScript has been told that the input ends in a body.
    pub is_body_cut: Cell<bool>,
}

/// What waits behind the request in progress.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Pipeline {
    #[default]
    Empty,
    Since(Instant),
    Reported,
}

impl NodeCompat {
    /// Takes note of a step of the framer, and gives the step to follow.
    pub fn review(&self, step: Step, input: &[u8], connection: &Connection) -> Step {
        match step {
            Step::Request { size, head_size, .. } => {
                input[..head_size].clone_into(&mut self.head.borrow_mut());
                self.body_size.set(size - head_size);
                self.reported.set(0);
                self.pipeline.set(Pipeline::Empty);
            }
            // Node's parser knows best what is wrong with it.
            Step::Malformed => return Step::RefuseHead("the head is malformed"),
            Step::WaitInHead if input.len() > self.reported.get() => {
                let piece = Bytes::copy_from_slice(&input[self.reported.replace(input.len())..]);
                connection.emit(Kind::HeadProgress, 0, piece);
            }
            Step::Wait if self.pipeline.get() == Pipeline::Empty && !input.trim_ascii_start().is_empty() => {
                self.pipeline.set(Pipeline::Since(runtime::now()));
            }
            _ => {}
        }
        step
    }

    pub fn end_with(&self, trailers: &HeaderMap) {
        let mut chunk = b"0\r\n".to_vec();
        for (name, value) in trailers {
            chunk.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
        }
        chunk.extend_from_slice(b"\r\n");
        respell(&mut chunk, b"");
        self.trailers.replace(Some(chunk.into()));
    }

    /// Writes some of what hyper offers.
    pub fn poll_write(
        &self,
        transport: &mut (impl AsyncWrite + Unpin),
        state: &H1State,
        cx: &mut Context,
        mut parts: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let Some(first) = parts.first() else { return Poll::Ready(Ok(0)) };
        self.is_flushed.set(false);
        if self.raw.is_midway() {
            ready!(self.raw.poll_write(transport, &state.connection, cx))?;
        }
        let begins_head =
            self.head_follows.get() || self.drops_head.get() || !matches!(state.phase.get(), Phase::Writing(_));
        if begins_head && first.starts_with(CONTINUE) {
            return Poll::Ready(Ok(CONTINUE.len()));
        }
        if self.drops_head.take() {
            return Poll::Ready(Ok(first.len()));
        }
        if !state.is_reply_due() && first.starts_with(b"HTTP/1.") && first.get(9) == Some(&b'4') {
            self.has_refused.set(true);
            return Poll::Ready(Ok(first.len()));
        }
        if self.trailers.borrow().is_some()
            && let [others @ .., last] = parts
            && **last == *LAST_CHUNK
        {
            if others.is_empty() {
                self.raw.push_own(self.trailers.take().unwrap_or_default());
                return Poll::Ready(Ok(LAST_CHUNK.len()));
            }
            parts = others;
        }
        if !self.head_follows.get() {
            return Pin::new(transport).poll_write_vectored(cx, parts);
        }
        let spelling = self.spelling.take();
        if spelling.starts_with(WITHOUT_DATE) {
            self.head_follows.set(false);
            self.raw.push_urgent(undated(first, &spelling));
            return Poll::Ready(Ok(first.len()));
        }
        let written = HEAD.with_borrow_mut(|head| {
            head.clear();
            head.extend_from_slice(first);
            as_node_writes(head, &spelling);
            let (mut respelt, count) = ([IoSlice::new(head); MAX_PARTS], parts.len().min(MAX_PARTS));
            respelt[1..count].copy_from_slice(&parts[1..count]);
            Pin::new(transport).poll_write_vectored(cx, &respelt[..count])
        });
        match written {
            Poll::Pending => self.spelling.set(spelling),
            Poll::Ready(_) => self.head_follows.set(false),
        }
        written
    }
}

#[cold]
fn undated(head: &[u8], spelling: &[u8]) -> Bytes {
    let lines = head.split_inclusive(|byte| *byte == b'\n').filter(|line| *line != b"date: \r\n");
    let mut head: Vec<u8> = lines.flatten().copied().collect();
    as_node_writes(&mut head, spelling);
    head.into()
}

/// Node names its own version, whichever the client's is.
fn as_node_writes(head: &mut [u8], spelling: &[u8]) {
    if head.starts_with(b"HTTP/1.0") {
        head[..8].copy_from_slice(b"HTTP/1.1");
    }
    respell(head, spelling);
}
