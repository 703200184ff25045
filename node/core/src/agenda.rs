//! Jobs with times, for one worker that sleeps until the next is due.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// Each job is on it at most once.
pub struct Agenda<J> {
    jobs: Mutex<Jobs<J>>,
    changed: Condvar,
}

struct Jobs<J> {
    due: BTreeMap<J, Instant>,
    in_order: BTreeSet<(Instant, J)>,
}

impl<J: Ord + Clone> Agenda<J> {
    /// Has the job done within `delay`.
    pub fn within(&self, delay: Duration, job: J) {
        self.set(delay, job, Instant::min);
    }

    /// Has the job done as soon as the worker is free.
    pub fn now(&self, job: J) {
        self.within(Duration::ZERO, job);
    }

    /// Has the job done once this has not been called for `delay`.
    pub fn after_quiet(&self, delay: Duration, job: J) {
        self.set(delay, job, Instant::max);
    }

    /// Waits for a job to be due.
    pub fn next(&self) -> J {
        let mut jobs = self.jobs.lock();
        loop {
            match jobs.in_order.first().cloned() {
                Some(first) if first.0 <= Instant::now() => {
                    jobs.in_order.remove(&first);
                    jobs.due.remove(&first.1);
                    return first.1;
                }
                Some((due, _)) => _ = self.changed.wait_until(&mut jobs, due),
                None => self.changed.wait(&mut jobs),
            }
        }
    }

    fn set(&self, delay: Duration, job: J, choose: fn(Instant, Instant) -> Instant) {
        let mut due = Instant::now() + delay;
        let mut jobs = self.jobs.lock();
        let was_first = jobs.in_order.first().map(|&(first, _)| first);
        if let Some(&before) = jobs.due.get(&job) {
            jobs.in_order.remove(&(before, job.clone()));
            due = choose(before, due);
        }
        jobs.due.insert(job.clone(), due);
        jobs.in_order.insert((due, job));
        if was_first.is_none_or(|first| due < first) {
            self.changed.notify_one();
        }
    }
}

impl<J> Default for Agenda<J> {
    fn default() -> Self {
        Self {
            jobs: Mutex::new(Jobs { due: BTreeMap::new(), in_order: BTreeSet::new() }),
            changed: Condvar::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_done_once_at_the_time_that_its_calls_settle_on() {
        let (agenda, hour) = (Agenda::default(), Duration::from_secs(3600));
        agenda.now("put off");
        agenda.after_quiet(hour, "put off");
        agenda.within(hour, "brought forward");
        agenda.now("brought forward");
        agenda.now("brought forward");
        agenda.now("last");
        assert_eq!([agenda.next(), agenda.next()], ["brought forward", "last"]);
    }
}
