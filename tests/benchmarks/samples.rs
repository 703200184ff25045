//! Repeated measurements and their percentiles.

use std::time::{Duration, Instant};

/// Measurements in ascending order; never empty.
pub struct Samples<T>(Vec<T>);

/// How long `work` takes, and what it returns.
pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

impl<T: Ord + Copy> Samples<T> {
    pub fn median(&self) -> T {
        self.percentile(50)
    }

    /// The smallest sample that is at least as large as `percent` of them.
    pub fn percentile(&self, percent: usize) -> T {
        self.0[(self.0.len() * percent).div_ceil(100) - 1]
    }
}

impl<T: Ord> FromIterator<T> for Samples<T> {
    fn from_iter<I: IntoIterator<Item = T>>(samples: I) -> Self {
        let mut samples = Vec::from_iter(samples);
        assert!(!samples.is_empty(), "nothing was measured");
        samples.sort_unstable();
        Self(samples)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let many: Samples<_> = (1..=200).rev().collect();
        assert_eq!([many.median(), many.percentile(99), many.percentile(100)], [100, 198, 200]);
        assert_eq!(Samples::from_iter([9, 1, 5]).median(), 5);
    }
}
