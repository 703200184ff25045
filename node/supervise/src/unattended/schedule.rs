//! The deferred resumes that one machine has promised to fire.
//!
//! Only a request on that machine adds to it, and whoever takes a resume out is the one to fire it.

use std::time::Duration;

use jiff::Timestamp;
use pan_model::ConversationId;
use pan_model::api::{Resume, Trigger};
use serde::{Deserialize, Serialize};

/// A timer stands still while its machine sleeps, so the clock is read at least this often.
const GLANCE: Duration = Duration::from_secs(30);

/// Each resume with its conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schedule(Vec<(ConversationId, Resume)>);

impl Schedule {
    /// Adds a resume, in the place of any with its key.
    pub fn put(&mut self, id: ConversationId, resume: Resume) {
        self.take(id, &resume.key);
        self.0.push((id, resume));
        self.0.sort_by_key(|(_, resume)| resume.at);
    }

    /// Takes one out.
    pub fn take(&mut self, id: ConversationId, key: &str) -> Option<Resume> {
        let mut taken = self.0.extract_if(.., |(own, resume)| *own == id && resume.key == key);
        taken.next().map(|(_, resume)| resume)
    }

    /// A conversation's resumes, the earliest first.
    pub fn of(&self, id: ConversationId) -> impl Iterator<Item = &Resume> {
        self.0.iter().filter(move |(own, _)| *own == id).map(|(_, resume)| resume)
    }

    /// Drops all of a conversation's.
    pub fn clear(&mut self, id: ConversationId) {
        self.0.retain(|(own, _)| *own != id);
    }

    /// The earliest whose time has come.
    pub fn due(&self, now: Timestamp) -> Option<&(ConversationId, Resume)> {
        self.first().filter(|(_, resume)| resume.at <= now)
    }

    /// How long to wait before looking again; `None` if no resume waits for a time.
    pub fn wait(&self, now: Timestamp) -> Option<Duration> {
        let left = now.duration_until(self.first()?.1.at);
        Some(Duration::try_from(left).unwrap_or_default().min(GLANCE))
    }

    fn first(&self) -> Option<&(ConversationId, Resume)> {
        self.0.iter().find(|(_, resume)| resume.trigger == Trigger::Time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn resume(key: &str, second: i64, trigger: Trigger) -> Resume {
        let (key, prompt, set_on) = (key.into(), String::new(), String::new());
        Resume { key, prompt, at: at(second), trigger, by_agent: false, set_on }
    }

    #[test]
    fn a_resume_is_due_by_the_wall_clock_once_and_no_timer_runs_for_nothing() {
        let (id, mut schedule) = (ConversationId::root([1; 16]), Schedule::default());
        schedule.put(id, resume("reopen", 5, Trigger::Reopening));
        assert_eq!(schedule.wait(at(0)), None);
        schedule.put(id, resume("late", 7200, Trigger::Time));
        assert_eq!(schedule.wait(at(0)), Some(GLANCE));
        schedule.put(id, resume("soon", 10, Trigger::Time));
        assert_eq!(
            (schedule.due(at(9)), schedule.wait(at(9))),
            (None, Some(Duration::from_secs(1)))
        );

        // The machine has slept through both.
        let woke = at(90_000);
        assert_eq!(schedule.wait(woke), Some(Duration::ZERO));
        for key in ["soon", "late"] {
            assert_eq!(schedule.due(woke).unwrap().1.key, key);
            assert!(schedule.take(id, key).is_some() && schedule.take(id, key).is_none());
        }
        assert_eq!((schedule.due(woke), schedule.wait(woke)), (None, None));
    }
}
