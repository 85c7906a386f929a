//! Keeps a JavaScript thread within two strides of the I/O threads, which bounds their mailboxes.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, TryRecvError, channel};
use std::time::Duration;

const STRIDE: usize = 4 * 1024 * 1024;
/// What a command counts for beside its data.
const COMMAND_OVERHEAD: usize = 256;

pub struct SendThrottle {
    patience: Duration,
    /// What has been posted in this stride.
    posted: usize,
    /// Disconnects once the I/O threads have obeyed the stride before this one.
    earlier_stride: Option<Receiver<()>>,
    /// The stride for which a wait was given up.
    overdue: Option<Receiver<()>>,
}

impl SendThrottle {
    pub fn new(patience: Duration) -> Self {
        Self { patience, posted: 0, earlier_stride: None, overdue: None }
    }

    /// Follows a command. At the end of a stride, `mark` must have each I/O thread drop a clone of
    /// the marker when it gets that far.
    pub fn count(&mut self, size: usize, mark: impl FnOnce(Sender<()>)) {
        self.posted += COMMAND_OVERHEAD + size;
        if self.posted < STRIDE || self.is_overdue() {
            return;
        }
        self.posted = 0;
        let (marker, reached) = channel();
        mark(marker);
        let earlier = self.earlier_stride.replace(reached);
        self.overdue = earlier.filter(|stride| stride.recv_timeout(self.patience) == Err(RecvTimeoutError::Timeout));
    }

    /// While this holds nothing waits, so no more messages may be posted.
    pub fn is_overdue(&mut self) -> bool {
        self.overdue.take_if(|stride| stride.try_recv() == Err(TryRecvError::Disconnected));
        self.overdue.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_given_up_once_and_is_overdue_until_its_stride_is_obeyed() {
        let (mut throttle, mut markers) = (SendThrottle::new(Duration::from_millis(10)), Vec::new());
        throttle.count(STRIDE, |marker| markers.push(marker));
        assert!(!throttle.is_overdue());
        for _ in 0..3 {
            throttle.count(STRIDE, |marker| markers.push(marker));
            assert!(throttle.is_overdue());
        }
        assert_eq!(markers.len(), 2);
        markers.remove(0);
        assert!(!throttle.is_overdue());
    }

    #[test]
    fn a_wait_ends_when_its_stride_is_obeyed() {
        let mut throttle = SendThrottle::new(Duration::from_secs(60));
        for _ in 0..3 {
            throttle.count(STRIDE, |marker| {
                std::thread::spawn(move || {
                    std::thread::sleep(Duration::from_millis(10));
                    drop(marker);
                });
            });
            assert!(!throttle.is_overdue());
        }
    }
}
