//! How busy a loop's two threads are, and the thresholds at which the lead changes hands.

use std::time::{Duration, Instant};

/// The load is averaged over this long.
pub(super) const WINDOW: Duration = Duration::from_millis(50);
/// The share of a core above which a JavaScript thread gives up the lead.
const FULL: f64 = 0.85;
/// The share of a core, for both threads together, below which it gets the lead back. The work
/// costs less on one thread than on two, so it cannot then be full at once.
const LIGHT: f64 = 0.7;

/// The processor time that one thread has used. Any thread may read it.
pub type CpuClock = Box<dyn Fn() -> Duration + Send>;

/// Shares of one core.
#[derive(Clone, Copy)]
pub(super) struct Load {
    js: f64,
    io: f64,
}

impl Load {
    pub fn fills_js_thread(self) -> bool {
        self.js > FULL
    }

    pub fn fits_js_thread(self) -> bool {
        self.js + self.io < LIGHT
    }
}

/// The processor times of the JavaScript thread and the I/O thread.
pub(super) type Times = [Duration; 2];

#[derive(Default)]
pub(super) struct LoadMeter(Option<(Instant, Times)>);

impl LoadMeter {
    /// Gives a load once per window. The first call opens the first.
    pub fn sample(&mut self, now: Instant, read: impl FnOnce() -> Times) -> Option<Load> {
        if self.0.is_some_and(|(since, _)| now - since < WINDOW) {
            return None;
        }
        let times = read();
        let (since, before) = self.0.replace((now, times))?;
        let [js, io] = [0, 1].map(|thread| times[thread].saturating_sub(before[thread]).div_duration_f64(now - since));
        Some(Load { js, io })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_load_is_given_once_per_window_and_none_both_fills_and_fits() {
        let start = Instant::now();
        for percent in 0..=100 {
            let (mut meter, used) = (LoadMeter::default(), WINDOW * percent / 100);
            assert!(meter.sample(start, Times::default).is_none());
            assert!(meter.sample(start + WINDOW / 2, || unreachable!()).is_none());
            let load = meter.sample(start + WINDOW, || [used, Duration::ZERO]).unwrap();
            assert!(!(load.fills_js_thread() && load.fits_js_thread()));
            assert!(percent > 50 || load.fits_js_thread());
            assert!(percent < 95 || load.fills_js_thread());
        }
    }
}
