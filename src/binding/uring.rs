//! The engine's batches of reads and writes, through Linux's io_uring.
//!
//! No call waits for its socket, so each is over when its batch returns, and the kernel never keeps
//! a buffer. Readiness still comes from epoll.

use crate::engine::net::{Batcher, Call, MAX_BATCH};
use io_uring::{EnterFlags, IoUring, opcode, squeue, types::Fd};
use std::cell::RefCell;
use std::io;
use std::os::fd::AsRawFd;

/// `None` where Node is told not to use io_uring.
pub fn batcher() -> Option<&'static dyn Batcher> {
    std::env::var_os("UV_USE_IO_URING").is_none_or(|value| value != "0").then_some(&ThreadRings)
}

/// A ring takes calls from one thread only, so each leader opens its own with its first batch.
struct ThreadRings;

thread_local!(static RING: RefCell<Ring> = RefCell::new(Ring::open()));

/// `None` before Linux 6.1, in a sandbox that forbids io_uring, and once the kernel has turned a call down.
struct Ring(Option<IoUring>);

impl Ring {
    fn open() -> Self {
        Self(IoUring::builder().setup_single_issuer().setup_defer_taskrun().build(MAX_BATCH as u32).ok())
    }

    /// # Safety
    /// `describe` must point only into the bytes of its call, and write to them only if they are mutable.
    unsafe fn run<B>(&mut self, calls: &mut [Call<B>], describe: impl Fn(Fd, &mut B) -> squeue::Entry) {
        let Some(ring) = &mut self.0 else { return };
        let mut queue = ring.submission();
        for (index, call) in calls.iter_mut().enumerate() {
            let entry = describe(Fd(call.stream.socket().as_raw_fd()), &mut call.bytes).user_data(index as u64);
            // SAFETY: the bytes and the socket outlive this function, which waits for every entry that the
            // kernel takes, and closes the ring on any that it does not.
            if unsafe { queue.push(&entry) }.is_err() {
                break;
            }
        }
        let queued = queue.len();
        drop(queue);

        let submitted = ring.submit_and_wait(queued).unwrap_or(0);
        while ring.completion().len() < submitted {
            // SAFETY: it submits nothing and passes no argument.
            let waited =
                unsafe { ring.submitter().enter::<()>(0, submitted as u32, EnterFlags::GETEVENTS.bits(), None) };
            if waited.is_err_and(|error| error.kind() != io::ErrorKind::Interrupted) {
                break;
            }
        }
        let completed = ring.completion().len();
        // Nobody knows what a call without a completion has done, so its connection cannot go on.
        calls[..submitted].iter_mut().for_each(|call| call.outcome = Some(Err(io::ErrorKind::Other.into())));
        for done in ring.completion() {
            let size = usize::try_from(done.result()).map_err(|_| io::Error::from_raw_os_error(-done.result()));
            calls[done.user_data() as usize].outcome = Some(size);
        }
        if completed < queued {
            self.0 = None;
        }
    }
}

impl Batcher for ThreadRings {
    fn receive(&self, calls: &mut [Call<&mut [u8]>]) {
        // SAFETY: it writes within the call's own mutable bytes.
        RING.with_borrow_mut(|ring| unsafe {
            ring.run(calls, |socket, room| {
                opcode::Recv::new(socket, room.as_mut_ptr(), room.len() as u32).flags(libc::MSG_DONTWAIT).build()
            });
        });
    }

    fn send(&self, calls: &mut [Call<&[u8]>]) {
        let flags = libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL;
        // SAFETY: it only reads the call's own bytes.
        RING.with_borrow_mut(|ring| unsafe {
            ring.run(calls, |socket, data| {
                opcode::Send::new(socket, data.as_ptr(), data.len() as u32).flags(flags).build()
            });
        });
    }
}
