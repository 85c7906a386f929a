//! How eagerly an I/O thread and JavaScript wake each other.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Pace {
    /// Commands after which the I/O thread is woken, though JavaScript is still in its batch.
    pub wake_every: usize,
    /// The longest that a command waits for a wake-up that was put off.
    pub watch_interval: Duration,
    /// While requests keep arriving, the further looks at the sockets before JavaScript is woken.
    pub extra_looks: usize,
}

/// One thread can write while the other works through its batch.
const SIDE_BY_SIDE: Pace = Pace { wake_every: 16, watch_interval: Duration::from_millis(1), extra_looks: 0 };
/// An early wake-up buys nothing and costs two context switches, and a short timer interrupts the batch.
const TAKING_TURNS: Pace = Pace { wake_every: 256, watch_interval: Duration::from_millis(5), extra_looks: 8 };

impl Pace {
    pub fn of(io_threads: usize) -> Self {
        let has_spare_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > io_threads);
        if has_spare_core { SIDE_BY_SIDE } else { TAKING_TURNS }
    }
}
