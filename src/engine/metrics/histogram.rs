//! Durations by bucket. Unlike prometheus-client's histogram, it can be added to another.

use std::time::Duration;

/// The buckets' upper bounds, in microseconds. One more takes the rest.
const BOUNDS: [u64; 14] = [
    500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000, 2_500_000, 5_000_000,
    10_000_000,
];

#[derive(Clone, Default)]
pub struct Histogram {
    counts: [u64; BOUNDS.len() + 1],
    pub sum: Duration,
}

impl Histogram {
    pub fn observe(&mut self, duration: Duration) {
        let micros = duration.as_micros() as u64;
        self.counts[BOUNDS.iter().take_while(|bound| micros > **bound).count()] += 1;
        self.sum += duration;
    }

    pub fn add(&mut self, other: &Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        self.sum += other.sum;
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Each bucket's upper bound in seconds, with its own count.
    pub fn buckets(&self) -> Vec<(f64, u64)> {
        BOUNDS.iter().map(|bound| *bound as f64 / 1e6).chain([f64::INFINITY]).zip(self.counts).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_belongs_to_its_own_bucket_and_the_last_has_none() {
        let (mut first, mut second) = (Histogram::default(), Histogram::default());
        [0, 500, 501].into_iter().for_each(|micros| first.observe(Duration::from_micros(micros)));
        second.observe(Duration::from_secs(11));
        first.add(&second);
        let filled: Vec<_> = first.buckets().into_iter().filter(|(_, count)| *count > 0).collect();
        assert_eq!(filled, [(0.0005, 2), (0.001, 1), (f64::INFINITY, 1)]);
        assert_eq!((first.count(), first.sum), (4, Duration::from_micros(11_001_001)));
    }
}
