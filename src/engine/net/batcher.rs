//! Many reads or writes in one system call, where the operating system offers that.

use super::Stream;
use std::io;

/// The most calls in one batch.
pub const MAX_BATCH: usize = 64;

/// One read or write that never blocks.
pub struct Call<'a, Bytes> {
    pub stream: &'a Stream,
    pub bytes: Bytes,
    /// `None` if the call was not made.
    pub outcome: Option<io::Result<usize>>,
}

/// Makes calls on different sockets, and returns once none is in progress. Any thread may use it.
pub trait Batcher: Sync {
    fn receive(&self, calls: &mut [Call<&mut [u8]>]);
    fn send(&self, calls: &mut [Call<&[u8]>]);
}
