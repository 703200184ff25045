//! The state of the sessions that pan does not drive: the best that their files allow, or exact by hooks.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use pan_agents::drive::Signal;
use pan_index::Row;
use pan_model::ConversationId;
use pan_model::api::{Holder, State};
use pan_supervise::Now;
use parking_lot::Mutex;

use crate::error::Result;
use crate::node::{Node, now};
use crate::upkeep::Chore;

/// An agent that is killed leaves no sign, so open sessions are looked at this often.
const RECHECK: Duration = Duration::from_secs(15);

/// An agent can say that it is idle this long before it has written the last of its turn.
const LAST_LINES: Duration = Duration::from_secs(2);

/// In milliseconds.
const JUST_NOW: i64 = 60_000;

#[derive(Default)]
pub struct Watch {
    /// By native id. Held while looking, so that an older look never overwrites a newer.
    sessions: Mutex<BTreeMap<String, Session>>,
    /// The native ids that were open at the last look.
    open: Mutex<BTreeSet<String>>,
}

#[derive(Default)]
struct Session {
    /// What its files said at the last look.
    by_files: Option<State>,
    by_hook: Option<(Signal, Instant)>,
    /// What was last made of the two.
    state: Option<State>,
    /// Since when the agent has said that it is idle, while its transcript lacks the end of the turn.
    ending: Option<Instant>,
}

impl Node {
    /// Has the sessions looked at again if a changed conversation is open here, or may be.
    pub fn follow_presence(&self, row: &Row) {
        if self.presence.holder(row.id) == Some(Holder::Pan) {
            return;
        }
        if self.presence.watch.open.lock().contains(&row.owner.record.id) {
            self.schedule(Chore::Presence);
        } else if self.owns(row) && row.updated_at > now() - JUST_NOW {
            // Some agents give no sign of starting but the lines that they write.
            self.chores.within(Duration::from_secs(1), Chore::Presence);
        }
    }

    /// Takes in what a hook has told.
    pub fn take_signal(&self, signal: Signal) {
        let mut sessions = self.presence.watch.sessions.lock();
        let session = sessions.entry(signal.session_id.clone()).or_default();
        session.by_hook = Some((signal, Instant::now()));
        self.chores.now(Chore::Presence);
    }

    /// Whether a hook has told that its process left a session.
    pub fn has_left(&self, session_id: &str) -> bool {
        let sessions = self.presence.watch.sessions.lock();
        let signal = sessions.get(session_id).and_then(|session| session.by_hook.as_ref());
        signal.is_some_and(|(signal, _)| signal.state == State::Stopped)
    }

    pub fn look_at_sessions(&self) -> Result<()> {
        let mut sessions = self.presence.watch.sessions.lock();
        // A process of pan's may end during the look, and must not then pass for another's.
        let driven_before = self.driven();
        let open: BTreeMap<_, _> =
            self.agents.iter().flat_map(|agent| agent.open_sessions()).collect();
        // A hook can speak before the files do.
        sessions.retain(|native, session| {
            open.contains_key(native)
                || session.by_hook.as_ref().is_some_and(|(_, at)| at.elapsed() < RECHECK)
        });
        open.keys().for_each(|native| _ = sessions.entry(native.clone()).or_default());
        *self.presence.watch.open.lock() = sessions.keys().cloned().collect();

        let (mut outside, mut alerts, mut is_watching) = (BTreeMap::new(), Vec::new(), false);
        for (native, session) in sessions.iter_mut() {
            let rows = self.index.read(|view| view.with_session_id(native))?;
            is_watching |= rows.is_empty();
            for row in
                rows.into_iter().filter(|row| self.owns(row) && row.owner.record.id == *native)
            {
                let holder = self.presence.holder(row.id);
                if holder == Some(Holder::Pan)
                    || holder != Some(Holder::Terminal) && driven_before.contains(&row.id)
                {
                    *session = Session::default();
                    continue;
                }
                is_watching = true;
                let was = session.state;
                let now = session.judge(open.get(native).copied(), row.in_turn);
                if session.ending.is_some() {
                    self.chores.within(LAST_LINES, Chore::Presence);
                }
                let is_done = was >= Some(State::Running) && now.state == State::Idle;
                if was != Some(now.state)
                    && (is_done
                        || matches!(now.state, State::Error | State::Input | State::Blocked))
                {
                    alerts.push((row.clone(), now.clone()));
                }
                match holder {
                    _ if now.state == State::Stopped => {}
                    Some(Holder::Terminal) => self
                        .supervised(row.id)
                        .into_iter()
                        .for_each(|it| it.terminal_state(Some(now.state))),
                    _ => _ = outside.insert(row.id, (row.scope, now)),
                }
            }
        }
        if is_watching {
            self.chores.within(RECHECK, Chore::Presence);
        }

        let before = std::mem::replace(&mut self.presence.board.lock().outside, outside.clone());
        before
            .keys()
            .filter(|id| !outside.contains_key(id))
            .for_each(|&id| self.summaries.closed(id));
        let changed: BTreeSet<_> = before
            .keys()
            .chain(outside.keys())
            .filter(|id| before.get(id) != outside.get(id))
            .collect();
        let rows = self.index.read(|view| {
            changed.iter().filter_map(|&&id| view.conversation(id).transpose()).collect()
        })?;
        self.announce_rows(rows)?;
        drop(sessions);
        for (row, now) in alerts {
            self.alert(
                &row,
                now.state,
                &now.trouble.map(|trouble| trouble.message).unwrap_or_default(),
            );
        }
        self.tell_peers().map(drop)
    }

    fn driven(&self) -> BTreeSet<ConversationId> {
        let board = self.presence.board.lock();
        board
            .supervised
            .iter()
            .filter(|(_, (_, now, _))| now.holder.is_some())
            .map(|(&id, _)| id)
            .collect()
    }
}

impl Session {
    /// `listed` is the state in the agent's list of open sessions, if it is on it.
    fn judge(&mut self, listed: Option<Option<State>>, in_turn: bool) -> Now {
        let by_files =
            listed.map(|state| state.unwrap_or(if in_turn { State::Running } else { State::Idle }));
        let before = std::mem::replace(&mut self.by_files, by_files);
        // No hook fires on an interruption or a kill, but the files change.
        let is_overtaken = |(signal, _): &mut (Signal, Instant)| match (signal.state, by_files) {
            (State::Stopped, _) => before.is_none(),
            (_, None) => true,
            (State::Error, Some(state)) => state >= State::Running,
            (_, Some(State::Idle)) => before.is_some(),
            (State::Idle, _) => before.is_some(),
            _ => before > Some(State::Running) && by_files == Some(State::Running),
        };
        if before != by_files {
            self.by_hook.take_if(is_overtaken);
        }
        let signal = self.by_hook.as_ref().map(|(signal, _)| signal);
        let said = signal.map(|signal| signal.state).or(by_files).unwrap_or(State::Stopped);
        let is_ending = said == State::Idle && in_turn && self.state >= Some(State::Running);
        self.ending = is_ending.then(|| self.ending.unwrap_or_else(Instant::now));
        self.ending.take_if(|since| since.elapsed() >= LAST_LINES);
        let state = *self.state.insert(self.ending.map_or(said, |_| State::Running));
        Now {
            state,
            activity: None,
            trouble: signal.and_then(|signal| signal.trouble.clone()),
            holder: Some(Holder::Outside),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_runs_until_its_transcript_has_ended_it_or_the_agent_has_long_been_idle() {
        let (running, idle) = (Some(Some(State::Running)), Some(Some(State::Idle)));
        for is_written in [true, false] {
            let mut session = Session::default();
            session.judge(running, true);
            assert_eq!(session.judge(idle, true).state, State::Running);
            session.ending =
                session.ending.map(|since| if is_written { since } else { since - LAST_LINES });
            assert_eq!(session.judge(idle, !is_written).state, State::Idle);
            assert_eq!(session.judge(idle, !is_written).state, State::Idle);
        }
    }
}
