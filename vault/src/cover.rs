//! Which pieces of work an entry stands for.
//!
//! A feed numbers its work within each scope from 1. A new entry covers its own number; a repack
//! covers the numbers of all that it replaces and has none of its own. So superseding and
//! forgetting are both a comparison of covers, and neither depends on the order of arrival.

use serde::{Deserialize, Serialize};

/// The numbers `first..=last` of one feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Run(u64, u64, u64);

/// A set of numbers, as sorted runs that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Run>")]
pub struct Cover(Vec<Run>);

impl Cover {
    pub fn one(feed: u64, number: u64) -> Self {
        Self(vec![Run(feed, number, number)])
    }

    pub fn union(covers: impl IntoIterator<Item = Self>) -> Self {
        covers.into_iter().flat_map(|cover| cover.0).collect::<Vec<_>>().into()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has more than one number, and so can supersede something.
    pub fn is_wide(&self) -> bool {
        self.0.len() > 1 || self.0.iter().any(|Run(_, first, last)| first < last)
    }

    pub fn contains(&self, other: &Self) -> bool {
        other.0.iter().all(|&Run(feed, first, last)| {
            let after = self.0.partition_point(|run| (run.0, run.1) <= (feed, first));
            self.0[..after].last().is_some_and(|run| run.0 == feed && last <= run.2)
        })
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut left = Vec::new();
        for &Run(feed, first, last) in &self.0 {
            let mut from = Some(first);
            for cut in other.0.iter().filter(|cut| cut.0 == feed && cut.2 >= first && cut.1 <= last)
            {
                left.extend(
                    from.filter(|&from| from < cut.1).map(|from| Run(feed, from, cut.1 - 1)),
                );
                from = cut.2.checked_add(1);
            }
            left.extend(from.map(|from| Run(feed, from, last)));
        }
        left.into()
    }

    pub fn supersedes(&self, other: &Self) -> bool {
        self != other && self.contains(other)
    }
}

impl From<Vec<Run>> for Cover {
    fn from(mut runs: Vec<Run>) -> Self {
        runs.retain(|Run(_, first, last)| first <= last);
        runs.sort_unstable();
        runs.dedup_by(|next, kept| {
            let touches = next.0 == kept.0 && next.1 <= kept.2.saturating_add(1);
            if touches {
                kept.2 = kept.2.max(next.2);
            }
            touches
        });
        Self(runs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(numbers: &[(u64, u64)]) -> Cover {
        Cover::union(numbers.iter().map(|&(feed, number)| Cover::one(feed, number)))
    }

    #[test]
    fn neighbours_join_and_gaps_stay() {
        let cover = of(&[(7, 4), (7, 1), (8, 3), (7, 2), (7, 2)]);
        assert_eq!(cover.0, [Run(7, 1, 2), Run(7, 4, 4), Run(8, 3, 3)]);
        assert!(cover.supersedes(&of(&[(7, 2), (8, 3)])));
        assert!(!cover.supersedes(&of(&[(7, 3)])));
        assert!(!cover.supersedes(&of(&[(8, 1)])));
        assert!(!cover.supersedes(&cover));
        assert_eq!(cover.without(&of(&[(7, 1), (7, 3), (8, 3)])), of(&[(7, 2), (7, 4)]));
    }
}
