//! The event loop, and who leads it.
//!
//! A loop is a poller and the tasks that it wakes. It belongs to one I/O thread and at most one
//! JavaScript thread, and whichever of them holds its lock turns it. The lock is never held while
//! JavaScript runs. tokio runs beside each loop, for timers, blocking work and QUIC.
//!
//! [`spawn`], [`sleep`] and the other free functions work only during a turn.

mod current;
mod event_loop;
mod io_thread;
mod load;
mod notifier;
pub mod offload;
mod poller;
mod scheduler;
mod shared_loop;
mod standby;
pub mod table;
mod timer;

pub use current::{contain, enter_tokio, is_on_js_thread, is_running, now, spawn};
pub use event_loop::{Driver, EventLoop, Leader};
pub use load::CpuClock;
pub use poller::{Readiness, Registration, Source};
pub use scheduler::{Task, yield_now};
pub use shared_loop::{JsTurn, LeaderPolicy, SharedLoop, Sharing, Unstarted};
pub use timer::{LazyTimer, sleep, timeout};
pub use tokio::time::{Instant, Sleep};
