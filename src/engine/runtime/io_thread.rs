//! The I/O thread of a loop. It stands by while JavaScript leads, takes the lead when JavaScript is
//! blocked or full, and hands it back when that has passed. It ticks only while there is traffic.

use super::event_loop::{EventLoop, Leader, Turn};
use super::load::{CpuClock, Load, LoadMeter, WINDOW};
use super::shared_loop::{LeaderPolicy, SharedLoop, Sharing};
use super::standby::Standby;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

/// Work that has waited this long for a turn means that JavaScript is blocked.
const TICK: Duration = Duration::from_millis(10);

/// Returns once the loop is stopped and dropped.
pub(super) fn run(shared: &SharedLoop, mut event_loop: EventLoop, watch_interval: Duration) {
    let Some((sharing, standby)) = &shared.sharing else {
        return lead(shared, &mut event_loop, watch_interval, || Verdict::Keep(None));
    };
    *shared.event_loop.lock() = Some((sharing.make_send)(event_loop));
    let seed = if let LeaderPolicy::Random(seed) = sharing.policy { seed } else { 0 };
    let (cpu_clock, random) = ((sharing.cpu_clock)(), fastrand::Rng::with_seed(seed));
    let mut thread = IoThread { shared, sharing, standby, cpu_clock, meter: None, random };
    loop {
        let mut slot = shared.event_loop.lock();
        let Some(event_loop) = slot.as_mut() else { return };
        lead(shared, event_loop, watch_interval, || thread.review_lead());
        if shared.is_stopped.load(SeqCst) {
            return drop(slot.take());
        }
        drop(slot);
        thread.hand_back();
        thread.stand_by();
        thread.take_over();
    }
}

enum Verdict {
    /// Until at most this long from now.
    Keep(Option<Duration>),
    HandBack,
}

/// Makes turns until the loop is stopped, or `review` says to hand it back.
fn lead(
    shared: &SharedLoop,
    event_loop: &mut EventLoop,
    watch_interval: Duration,
    mut review: impl FnMut() -> Verdict,
) {
    let mut timeout = Some(Duration::ZERO);
    loop {
        let is_last = shared.is_stopped.load(SeqCst);
        let outcome =
            event_loop.turn(Leader::IoThread, Turn::Poll(if is_last { Some(Duration::ZERO) } else { timeout }));
        shared.count_turn(Leader::IoThread);
        let (false, Verdict::Keep(until_review)) = (is_last, review()) else {
            shared.is_watching.store(false, SeqCst);
            return shared.notifier.signal();
        };
        let watches = outcome.was_busy || outcome.has_kept_output;
        let was_watching = shared.is_watching.swap(watches, SeqCst);
        timeout = match watches {
            _ if outcome.has_more => Some(Duration::ZERO),
            true => Some(watch_interval),
            // A command may have come without a notification just before the watch ended.
            false if was_watching => Some(Duration::ZERO),
            false => until_review,
        };
    }
}

struct IoThread<'a> {
    shared: &'a SharedLoop,
    sharing: &'a Sharing,
    standby: &'a Standby,
    cpu_clock: CpuClock,
    /// `None` while the load does not matter: on a shared core, and until JavaScript has first led.
    meter: Option<LoadMeter>,
    random: fastrand::Rng,
}

impl IoThread<'_> {
    fn restart_meter(&mut self) {
        let is_needed = self.sharing.has_spare_core && self.sharing.policy == LeaderPolicy::ByLoad;
        self.meter = is_needed.then(LoadMeter::default);
    }

    fn sample_load(&mut self) -> Option<Load> {
        let js_time = || self.shared.js_thread.lock().as_ref().map_or(Duration::ZERO, |thread| (thread.cpu_clock)());
        self.meter.as_mut()?.sample(Instant::now(), || [js_time(), (self.cpu_clock)()])
    }

    fn review_lead(&mut self) -> Verdict {
        if let LeaderPolicy::Random(_) = self.sharing.policy {
            let may_lead = self.shared.js_thread.lock().is_some();
            return if may_lead && self.random.bool() { Verdict::HandBack } else { Verdict::Keep(None) };
        }
        if !self.shared.is_js_free.load(SeqCst) {
            Verdict::Keep(None)
        } else if self.meter.is_none() || self.sample_load().is_some_and(Load::fits_js_thread) {
            Verdict::HandBack
        } else {
            Verdict::Keep(Some(WINDOW))
        }
    }

    fn hand_back(&mut self) {
        if let Some(js_thread) = &*self.shared.js_thread.lock() {
            self.shared.js_leads.store(true, SeqCst);
            // JavaScript may have queued commands for the watch that has just ended.
            self.shared.has_deferred.store(true, SeqCst);
            (js_thread.doorbell)();
        }
        self.restart_meter();
    }

    fn take_over(&mut self) {
        let js_thread = self.shared.js_thread.lock();
        // A thread that has attached since the last one left is free already.
        if self.shared.js_leads() || js_thread.is_none() {
            self.shared.is_js_free.store(false, SeqCst);
        }
        self.shared.js_leads.store(false, SeqCst);
        js_thread.as_ref().inspect(|js_thread| (js_thread.doorbell)());
        drop(js_thread);
        self.restart_meter();
    }

    /// Returns when the I/O thread is to lead.
    fn stand_by(&mut self) {
        let shared = self.shared;
        while shared.js_leads() {
            let takes_over = match self.sharing.policy {
                LeaderPolicy::ByLoad => self.watch_for_a_tick(),
                LeaderPolicy::JavaScript => self.standby.wait(None, None),
                LeaderPolicy::Random(_) => {
                    shared.is_asleep.store(true, SeqCst);
                    self.standby.wait(None, Some(TICK));
                    self.random.bool()
                }
            };
            if takes_over {
                return;
            }
        }
    }

    /// True if JavaScript is blocked or full. Without traffic it waits for some.
    fn watch_for_a_tick(&mut self) -> bool {
        let shared = self.shared;
        let (turns, until) = (shared.turns(Leader::JavaScript), Instant::now() + TICK);
        while shared.js_leads()
            && let Some(rest) = until.checked_duration_since(Instant::now())
        {
            self.standby.wait(None, Some(rest));
        }
        if shared.turns(Leader::JavaScript) != turns {
            return self.sample_load().is_some_and(Load::fills_js_thread);
        }
        shared.is_asleep.store(true, SeqCst);
        let has_work =
            shared.has_deferred.load(SeqCst) || self.standby.wait(Some(shared.poller()), Some(Duration::ZERO));
        // The wait above may have taken an interrupt, whose sender has changed one of these.
        if !has_work && shared.is_asleep.load(SeqCst) && shared.js_leads() {
            self.standby.wait(Some(shared.poller()), None);
            self.restart_meter();
        }
        shared.is_asleep.store(false, SeqCst);
        has_work
    }
}
