//! How many loops a server gets, and who may lead them.

use super::{inline, uring};
use crate::engine::runtime::LeaderPolicy;
use crate::engine::server::Threading;
use napi::{Error, Result};
use napi_derive::napi;
use parking_lot::Mutex;

/// `None` leaves every loop to its I/O thread.
static POLICY: Mutex<Option<LeaderPolicy>> = Mutex::new(Some(LeaderPolicy::ByLoad));

pub fn plan(threads: usize, io_threads: usize, inline_io: bool) -> Threading {
    let has_spare_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > threads);
    // A loop that serves several JavaScript threads must not wait for one of them.
    let shared_loops = if io_threads >= threads { threads } else { 0 };
    let policy = POLICY.lock().filter(|_| inline_io);
    let sharing = policy.and_then(|policy| inline::sharing(has_spare_core, policy));
    Threading { io_threads, shared_loops, sharing, has_spare_core, batcher: uring::batcher() }
}

/// Overrides the choice of leader for the servers that start later, in the whole process. It serves
/// to show that a program behaves alike whoever leads.
#[napi(catch_unwind)]
pub fn set_leader_policy(policy: String, seed: u32) -> Result<()> {
    *POLICY.lock() = match policy.as_str() {
        "load" => Some(LeaderPolicy::ByLoad),
        "javascript" => Some(LeaderPolicy::JavaScript),
        "random" => Some(LeaderPolicy::Random(seed.into())),
        "io" => None,
        _ => return Err(Error::from_reason(format!("{policy:?} is not a leader policy"))),
    };
    Ok(())
}
