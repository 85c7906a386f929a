//! A body that is compressed as it passes. Whatever its source has ready is flushed at once, so a
//! client never waits for a piece that has been written.

use super::encoder::Encoder;
use super::{Coding, PurgeOnDrop, fits_in_turn};
use crate::engine::exchange::{Aborted, BoxedBody, EngineBody};
use crate::engine::runtime::offload;
use bytes::Bytes;
use hyper::body::{Body, Frame};
use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use tokio::sync::SemaphorePermit;

/// The most that is compressed in one step, which bounds the memory of a step.
const MAX_STEP: usize = 256 * 1024;

/// The encoder, unless it has finished, and its output.
type Step = io::Result<(Option<Encoder>, Vec<u8>)>;
type Polled = Option<Result<Frame<Bytes>, Aborted>>;

pub struct Compressed {
    source: BoxedBody,
    coding: Coding,
    /// Made at the first step, so a stream that is still silent holds none.
    encoder: Option<Encoder>,
    taken: VecDeque<Bytes>,
    taken_size: usize,
    /// The bytes still expected, if the source declared a length.
    remaining: Option<u64>,
    /// Once the source is over: its trailers, its failure, or nothing.
    ending: Option<Polled>,
    finished: bool,
    running: Option<Pin<Box<dyn Future<Output = Option<Step>>>>>,
    _permit: SemaphorePermit<'static>,
    _purge: PurgeOnDrop,
}

impl Compressed {
    pub fn new(source: BoxedBody, coding: Coding, length: Option<u64>, permit: SemaphorePermit<'static>) -> Self {
        Self {
            source,
            coding,
            encoder: None,
            taken: VecDeque::new(),
            taken_size: 0,
            remaining: length,
            ending: None,
            finished: false,
            running: None,
            _permit: permit,
            _purge: PurgeOnDrop,
        }
    }

    fn take_from_source(&mut self, cx: &mut Context) {
        while self.ending.is_none() && self.taken_size < MAX_STEP {
            let polled =
                if self.remaining == Some(0) { Poll::Ready(None) } else { self.source.as_mut().poll_frame(cx) };
            let Poll::Ready(frame) = polled else { return };
            match frame.map(|frame| frame.map(Frame::into_data)) {
                Some(Ok(Ok(mut piece))) => {
                    if let Some(remaining) = &mut self.remaining {
                        piece.truncate(usize::try_from(*remaining).unwrap_or(usize::MAX));
                        *remaining -= piece.len() as u64;
                    }
                    self.taken_size += piece.len();
                    self.taken.push_back(piece);
                }
                Some(Ok(Err(trailers))) if self.remaining.is_none() => self.ending = Some(Some(Ok(trailers))),
                None if self.remaining.is_none_or(|remaining| remaining == 0) => self.ending = Some(None),
                _ => self.ending = Some(Some(Err(Aborted))),
            }
        }
    }

    /// The size and the work of the next step.
    fn next_step(&mut self) -> (usize, impl FnOnce() -> Step + Send + use<>) {
        let (mut pieces, mut size) = (Vec::new(), 0);
        while size < MAX_STEP
            && let Some(mut piece) = self.taken.pop_front()
        {
            if piece.len() > MAX_STEP {
                self.taken.push_front(piece.split_off(MAX_STEP));
            }
            size += piece.len();
            pieces.push(piece);
        }
        self.taken_size -= size;
        self.finished = self.taken.is_empty() && matches!(self.ending, Some(None | Some(Ok(_))));
        let (encoder, coding, is_last) = (self.encoder.take(), self.coding, self.finished);
        let work = move || {
            let mut encoder = encoder.map_or_else(|| Encoder::new(coding), Ok)?;
            pieces.iter().try_for_each(|piece| encoder.write(piece))?;
            if is_last { Ok((None, encoder.finish()?)) } else { encoder.flush().map(|out| (Some(encoder), out)) }
        };
        (size, work)
    }
}

impl EngineBody for Compressed {}

impl Body for Compressed {
    type Data = Bytes;
    type Error = Aborted;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Polled> {
        loop {
            let step = if let Some(running) = &mut self.running {
                let step = ready!(running.as_mut().poll(cx));
                self.running = None;
                step
            } else {
                self.take_from_source(cx);
                let has_failed = matches!(self.ending, Some(Some(Err(_))));
                match &self.ending {
                    None if self.taken.is_empty() => return Poll::Pending,
                    // After a failure the encoding is left unfinished, so that it cannot pass for whole.
                    Some(_) if self.taken.is_empty() && (self.finished || has_failed) => {
                        self.finished = true;
                        return Poll::Ready(self.ending.replace(None).flatten());
                    }
                    _ => {}
                }
                let (size, work) = self.next_step();
                if !fits_in_turn(size) {
                    self.running = Some(Box::pin(offload::compute(work)));
                    continue;
                }
                Some(work())
            };
            let Some(Ok((encoder, out))) = step else { return Poll::Ready(Some(Err(Aborted))) };
            self.encoder = encoder;
            if !out.is_empty() {
                return Poll::Ready(Some(Ok(Frame::data(out.into()))));
            }
        }
    }
}
