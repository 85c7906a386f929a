//! A file's bytes, moved from the page cache to a socket by the kernel. That may wait for the disk,
//! so it runs on the disk's threads. Those never wait for the peer.

use super::BufferedSocket;
use crate::engine::runtime::{self, offload, timeout};
use rustix::io::Errno;
use std::fs::File;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::{AsFd, OwnedFd};
use std::rc::Rc;
use std::sync::Arc;

/// After this much, a download whose client keeps up lets others have its thread.
const MAX_STEP: u64 = 8 * 1024 * 1024;

impl BufferedSocket {
    /// Sends at least one byte from the start of `range`, and gives how many. Nothing else may be
    /// written meanwhile. It fails with `TimedOut` if the peer has stalled.
    pub async fn send_file(self: Rc<Self>, file: Arc<File>, range: Range<u64>) -> io::Result<u64> {
        self.release(false);
        poll_fn(|cx| self.poll_uncongested(cx)).await;
        let range = range.start..range.end.min(range.start + MAX_STEP);
        loop {
            let room = poll_fn(|cx| self.writable.poll_io(cx, || Ok(())));
            // As in `poll_write`, a slow reader may have made room that the kernel does not report.
            let is_overdue = match self.stall_timeout() {
                Some(limit) => timeout(limit, room).await.is_err(),
                None => room.await.is_err(),
            };
            // The connection may close during the call, and its descriptor's number be used again.
            let (socket, file, range) =
                (self.stream.socket().as_fd().try_clone_to_owned()?, file.clone(), range.clone());
            // Before the call, so that an event during it is not lost.
            self.writable.clear();
            self.is_duplicated.set(true);
            let step = offload::wait_for_disk(move || send_until_full(&socket, &file, range)).await;
            self.is_duplicated.set(false);
            let (sent, stop) = step.unwrap_or((0, Some(Errno::IO)));
            self.batch.count_sent(&Ok(sent as usize));
            if stop != Some(Errno::AGAIN) {
                self.writable.set();
            }
            match (sent, stop) {
                (1.., _) => {
                    self.written_at.set(Some(runtime::now()));
                    return Ok(sent);
                }
                (0, Some(Errno::AGAIN)) if is_overdue => return Err(ErrorKind::TimedOut.into()),
                (0, Some(Errno::AGAIN)) => {}
                // Not as its own kind, since a file system may time out too.
                (0, Some(error)) => return Err(io::Error::other(error)),
                (0, None) => return Err(ErrorKind::UnexpectedEof.into()),
            }
        }
    }
}

/// Gives how many bytes were sent, and the error that ended it, if one did.
fn send_until_full(socket: &OwnedFd, file: &File, range: Range<u64>) -> (u64, Option<Errno>) {
    let mut position = range.start;
    while position < range.end {
        let count = (range.end - position) as usize;
        match rustix::fs::sendfile(socket, file, Some(&mut position), count) {
            Ok(0) => break,
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return (position - range.start, Some(error)),
        }
    }
    (position - range.start, None)
}
