//! The messages of one socket that wait for compression, and all that were sent after them.
//!
//! The event loop compresses only small messages, and only for a share of its time. The rest is
//! done by `offload::compute`, one batch at a time for each socket, so frames keep their order.

use super::deflater::Deflater;
use super::outgoing::Outgoing;
use crate::engine::runtime::offload;
use bytes::Bytes;
use std::cell::Cell;
use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

/// A larger message is never compressed on the event loop.
const MAX_INLINE: usize = 32 * 1024;
/// What the event loop may compress in one period: a few milliseconds of work.
const INLINE_BUDGET: usize = 256 * 1024;
const INLINE_PERIOD: Duration = Duration::from_millis(10);
/// What a message counts for beside its data, in memory and in work.
const MESSAGE_OVERHEAD: usize = 256;
/// A batch ends with the message that reaches this size, so that sockets take turns.
const BATCH_SIZE: usize = 256 * 1024;
pub const MAX_QUEUED: usize = 64 * 1024 * 1024;

fn cost(outgoing: &Outgoing) -> usize {
    MESSAGE_OVERHEAD + outgoing.message.data.len()
}

/// Shared by the sockets of one event loop.
#[derive(Default)]
pub struct InlineBudget {
    left: Cell<usize>,
    refilled_at: Cell<Option<Instant>>,
}

impl InlineBudget {
    /// Whether the event loop may compress this many bytes now.
    pub fn spend(&self, length: usize) -> bool {
        if length > MAX_INLINE {
            return false;
        }
        let cost = MESSAGE_OVERHEAD + length;
        if self.left.get() < cost && self.refilled_at.get().is_none_or(|at| at.elapsed() >= INLINE_PERIOD) {
            self.left.set(INLINE_BUDGET);
            self.refilled_at.set(Some(Instant::now()));
        }
        self.left.get().checked_sub(cost).inspect(|&left| self.left.set(left)).is_some()
    }
}

type Batch = Pin<Box<dyn Future<Output = Option<(Deflater, Vec<Bytes>)>>>>;

pub struct DeflateQueue {
    /// `None` while a batch has it, and after a batch has failed.
    deflater: Option<Deflater>,
    waiting: VecDeque<Arc<Outgoing>>,
    /// The batch under way, and its share of `size`.
    running: Option<(Batch, usize)>,
    size: usize,
}

impl DeflateQueue {
    pub fn new(deflater: Deflater) -> Self {
        Self { deflater: Some(deflater), waiting: VecDeque::new(), running: None, size: 0 }
    }

    /// Zero only if the queue is empty.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The deflater, if no message is ahead.
    pub fn idle_deflater(&mut self) -> Option<&mut Deflater> {
        self.deflater.as_mut().filter(|_| self.size == 0)
    }

    pub fn push(&mut self, outgoing: Arc<Outgoing>) {
        self.size += cost(&outgoing);
        self.waiting.push_back(outgoing);
    }

    /// Starts a batch unless one is running. Messages that `is_wanted` refuses are dropped.
    pub fn start(&mut self, mut is_wanted: impl FnMut(&Outgoing) -> bool) {
        if self.running.is_some() {
            return;
        }
        let (mut batch, mut batch_size) = (Vec::new(), 0);
        while batch_size < BATCH_SIZE
            && let Some(outgoing) = self.waiting.pop_front()
        {
            if is_wanted(&outgoing) {
                batch_size += cost(&outgoing);
                batch.push(outgoing);
            } else {
                self.size -= cost(&outgoing);
            }
        }
        if self.waiting.is_empty() {
            self.waiting = VecDeque::new();
        }
        if !batch.is_empty() {
            let deflater = self.deflater.take();
            let work = move || {
                let mut deflater = deflater?;
                let frames = batch.iter().map(|outgoing| outgoing.frame_for(&mut deflater)).collect::<Option<_>>()?;
                Some((deflater, frames))
            };
            self.running = Some((Box::pin(async { offload::compute(work).await.flatten() }), batch_size));
        }
    }

    /// The frames of the running batch, or `None` if it failed. Pending also when none is running.
    pub fn poll_frames(&mut self, cx: &mut Context) -> Poll<Option<Vec<Bytes>>> {
        let Some((batch, batch_size)) = &mut self.running else { return Poll::Pending };
        let (deflater, frames) = ready!(batch.as_mut().poll(cx)).unzip();
        self.size -= *batch_size;
        (self.deflater, self.running) = (deflater, None);
        Poll::Ready(frames)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_event_loop_compresses_no_large_message_and_a_limited_number_of_tiny_ones() {
        let budget = InlineBudget::default();
        assert!(!budget.spend(MAX_INLINE + 1));
        assert!(budget.spend(0));
        budget.refilled_at.set(Some(Instant::now() + Duration::from_secs(3600)));
        assert_eq!((0..5000).filter(|_| budget.spend(0)).count(), INLINE_BUDGET / MESSAGE_OVERHEAD - 1);
        budget.refilled_at.set(Instant::now().checked_sub(INLINE_PERIOD));
        assert!(budget.spend(MAX_INLINE));
    }
}
