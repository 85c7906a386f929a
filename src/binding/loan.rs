//! JavaScript's memory, lent to the engine for the length of one call. What the engine has not used
//! by then is copied, so the caller may change or free its buffer as soon as the call returns.

use crate::engine::channel::Loan;
use bytes::Bytes;
use parking_lot::Mutex;
use std::sync::Arc;

struct Borrowed(*const [u8]);

// SAFETY: it stands for a `&[u8]`, which any thread may read.
unsafe impl Send for Borrowed {}

enum Memory {
    Borrowed(Borrowed),
    Owned(Bytes),
}

struct Lent {
    length: usize,
    memory: Mutex<Memory>,
}

impl Loan for Lent {
    fn length(&self) -> usize {
        self.length
    }

    fn take(&self, consume: &mut dyn FnMut(&[u8]) -> usize) -> Bytes {
        let mut memory = self.memory.lock();
        match std::mem::replace(&mut *memory, Memory::Owned(Bytes::new())) {
            Memory::Owned(bytes) => bytes.slice(consume(&bytes)..),
            Memory::Borrowed(Borrowed(bytes)) => {
                // SAFETY: `lend` has not returned, since its `Recall` must first get the lock that is held here.
                let bytes = unsafe { &*bytes };
                Bytes::copy_from_slice(&bytes[consume(bytes)..])
            }
        }
    }
}

/// Ends the borrowing, even in a panic.
struct Recall<'a>(Arc<Lent>, &'a [u8]);

impl Drop for Recall<'_> {
    fn drop(&mut self) {
        let mut memory = self.0.memory.lock();
        if let Memory::Borrowed(_) = *memory {
            *memory = Memory::Owned(Bytes::copy_from_slice(self.1));
        }
    }
}

/// The loan reads `bytes` in place while `action` runs, and a copy afterwards.
pub fn lend(bytes: &[u8], action: impl FnOnce(Arc<dyn Loan>)) {
    let memory = Mutex::new(Memory::Borrowed(Borrowed(bytes)));
    let recall = Recall(Arc::new(Lent { length: bytes.len(), memory }), bytes);
    action(recall.0.clone());
}
