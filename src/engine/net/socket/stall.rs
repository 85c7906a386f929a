//! The stall timeout on writing.

use super::Line;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use tokio::time::{Sleep, sleep};

#[derive(Default)]
pub(super) struct StallTimer(Option<Pin<Box<Sleep>>>);

impl StallTimer {
    /// Writes straight to the stream, and fails once it has taken no byte for too long.
    pub fn poll_write(&mut self, line: &Line, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        let stream = &mut *line.stream.borrow_mut();
        if let Poll::Ready(outcome) = stream.poll_write(cx, parts) {
            self.0 = None;
            return Poll::Ready(outcome);
        }
        let Some(timeout) = line.local.server.config.limits.stall_timeout.duration() else { return Poll::Pending };
        ready!(self.0.get_or_insert_with(|| Box::pin(sleep(timeout))).as_mut().poll(cx));
        self.0 = None;
        // The kernel reports room only when a third of its buffer is free. A slow reader has
        // made less than that, and is not stalled.
        let first = parts.iter().find(|part| !part.is_empty()).map_or(&[][..], |part| part);
        Poll::Ready(stream.send(first, false).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => io::ErrorKind::TimedOut.into(),
            _ => error,
        }))
    }
}
