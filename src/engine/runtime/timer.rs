//! Timers. tokio keeps them on its own thread, so they fire whoever leads the loop.

use super::current::enter_tokio;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::time::error::Elapsed;
use tokio::time::{Instant, Sleep};

pub fn sleep(duration: Duration) -> Sleep {
    enter_tokio(|| tokio::time::sleep(duration))
}

pub fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> impl Future<Output = Result<T, Elapsed>> {
    enter_tokio(|| tokio::time::timeout(limit, work))
}

/// A timer for a deadline that keeps being put off.
///
/// It is moved only when it has fired or the deadline comes nearer, so a busy connection pays for
/// it once per timeout and not once per request. It must be polled by one task only.
#[derive(Default)]
pub struct LazyTimer(Option<Pin<Box<Sleep>>>);

impl LazyTimer {
    pub fn poll_until(&mut self, deadline: Instant, cx: &mut Context) -> Poll<()> {
        if self.0.as_ref().is_some_and(|timer| !timer.is_elapsed() && timer.deadline() <= deadline) {
            return Poll::Pending;
        }
        if deadline <= Instant::now() {
            return Poll::Ready(());
        }
        self.0.insert(Box::pin(enter_tokio(|| tokio::time::sleep_until(deadline)))).as_mut().poll(cx)
    }
}
