//! Continue here: planning it, and carrying the plan out.
//!
//! Planning changes no file or branch; at most it fetches a missing base commit. Carrying out plans again, brings the code, records
//! the claim and only then writes the agent's files, so running it again finishes one that was cut short.

mod checkouts;
mod code;
mod repository;
mod session;
mod subject;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pan_agents::Agent;
use pan_index::Row;
use pan_model::api::{
    ChildKind, CodeOutcome, ContinueOptions, ContinuePlan, Continued, Deed, Failure, Holder,
    OnDrift, Origin, Question, Request, Saved, State,
};
use pan_vault::Scope;

pub use self::subject::Subject;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::place::text;
use crate::requests::{Named, json};

/// In a plan's target, in place of the claim generation that the plan saw.
const FORK: &str = "fork";

impl Node {
    /// Saves a conversation's files and code, for this machine or a peer that is about to continue it.
    pub fn save(&self, id: &str, is_for_peer: bool) -> Result<Saved> {
        let scope = match self.find(id).map(|named| named.row.scope) {
            Ok(scope) if !is_for_peer || !self.vault.is_withheld(scope)? => scope,
            Err(error) if !is_for_peer => return Err(error),
            // Neither an excluded conversation nor the titles in a list of matches are a peer's to know of.
            _ => return Ok(Saved { state: State::Stopped, code: Vec::new() }),
        };
        self.save_conversation(scope)?;
        self.look_at_sessions()?;
        let row = self.find(id)?.row;
        let code = self.save_code(row.id)?;
        code.iter().chain([&scope]).for_each(|&scope| self.indexer.settle_scope(scope));
        Ok(Saved {
            state: self.presence.now(&row).state,
            code: code.into_iter().map(|scope| scope.0).collect(),
        })
    }

    pub fn plan_continue(&self, id: &str, options: &ContinueOptions) -> Result<ContinuePlan> {
        self.read_stores();
        let named = self.find(id)?;
        let agent = self.agent_for(&named.row, options)?;
        let agents: Vec<_> = self
            .agents
            .iter()
            .filter(|agent| agent.program().is_ok())
            .map(|agent| agent.harness())
            .collect();
        let missing = match agent.program() {
            Err(error) if options.harness.is_some() || agents.is_empty() => {
                return Err(error.into());
            }
            program => {
                program.err().map(|error| Question::Agent { reason: Error::from(error).sentence() })
            }
        };
        let state = self.hear_from_owner(&named.row)?;
        let mut subject = Subject::new(self, &named)?;
        let script = subject.script(self, agent)?;
        let is_running = state >= State::Running && !subject.is_earlier && script.is_none();
        subject.is_fork |= script.is_some() || is_running && options.fork;

        let mut code = self.plan_code(&subject, options)?;
        if !subject.is_earlier && self.index.read(|view| view.has_gaps(subject.row.scope))? {
            code.left_behind.insert(
                0,
                "The newest part of the conversation has not all reached this machine.".into(),
            );
        }
        let (from, cwd) = (self.vault.roster().name(subject.from.machine), code.cwd());
        let mut notes = Vec::new();
        if subject.is_fork {
            notes.push(
                "It goes on as a new conversation under this one, which stays as it is.".into(),
            );
        } else if self.presence.now(&subject.row).holder == Some(Holder::Outside)
            && subject.from.machine != self.vault.machine()
        {
            notes.push(format!("The agent is still open on {from}. That terminal goes stale: if both go on, the conversation forks."));
        }
        notes.extend(
            script.into_iter().flat_map(|script| script.left_out).chain(code.notes.iter().cloned()),
        );
        // A project's own servers and skills may come with the code, so where code moves this waits until it has.
        if let Some(cwd) =
            cwd.as_ref().filter(|_| missing.is_none() && code.outcome() >= CodeOutcome::Unchanged)
        {
            notes.extend(agent.lacks(subject.surroundings(self)?, cwd));
        }
        let claim = if subject.is_fork { FORK.into() } else { subject.generation.to_string() };
        Ok(ContinuePlan {
            target: format!("{}@{}~{claim}", subject.row.id, subject.history.tip().mark()),
            from,
            harness: agent.harness(),
            agents,
            cwd: cwd.as_deref().map(text),
            code: code.outcome(),
            summary: code.summary(),
            snapshot: code.snapshot,
            question: missing
                .or((is_running && !options.fork).then_some(Question::Running))
                .or(code.question),
            left_behind: code.left_behind,
            notes,
        })
    }

    pub fn continue_here(&self, target: &str, options: &ContinueOptions) -> Result<Continued> {
        let unplanned = || Failure::new(format!("{target:?} is not the target of a plan."));
        let (id, claim) = target.rsplit_once('~').ok_or_else(unplanned)?;
        let named = self.find(id)?;
        if claim != FORK {
            self.step_aside(&named.row)?;
        }
        let one_at_a_time = self.restoring.lock();
        let agent = self.agent_for(&named.row, options)?;
        agent.program()?;
        self.save_conversation(named.row.scope)?;
        let mut subject = Subject::new(self, &named)?;
        let script = subject.script(self, agent)?;
        subject.is_fork = claim == FORK || script.is_some();
        if subject.is_fork {
            let kind = if script.is_some() { ChildKind::Conversion } else { ChildKind::Fork };
            let item = self.index.read(|view| view.last_item(&subject.history))?;
            subject.decisions.push(pan_model::Decision::Origin(Origin { kind, item }));
        } else {
            self.refuse_if_claimed_since(
                subject.row.scope,
                claim.parse().map_err(|_| unplanned())?,
            )?;
        }

        let plan = self.plan_code(&subject, options)?;
        subject.restored.clone_from(&plan.restored);
        if plan.question.is_some() {
            return Err(Failure::new(
                "Things have changed since the plan was made, so nothing was done.",
            )
            .hint("Try again.")
            .into());
        }
        let note = (options.on_drift == Some(OnDrift::Note) && !plan.drift.is_empty())
            .then(|| format!("This conversation has moved to a checkout whose code differs from what you last saw. {}", pan_agents::defused(&plan.drift.join(" "))));
        // Otherwise a half-restored checkout could become another conversation's checkpoint.
        let paused = self.pause_snapshots();
        let (cwd, code, mut notes) = plan.apply(self)?;
        drop(paused);
        if code < CodeOutcome::Unchanged {
            notes.extend(agent.lacks(subject.surroundings(self)?, &cwd));
        }

        let session::Restored { id, session_id, notes: more, documents, .. } =
            self.restore_session(agent, &subject, script.as_ref(), &cwd)?;
        self.report(
            "activity",
            "A restore is not in the activity log.",
            self.log_restore(id, &subject, &cwd, code),
        );
        let adopted = self.find(&id.to_string()).and_then(|found| self.adopt_pulls(&found.row));
        self.report("pulls", "Pull requests are not being followed.", adopted);
        self.stay(id)?;
        // A conversation that is starting may be waiting for this lock, and what follows waits for it.
        drop(one_at_a_time);
        self.take_up_pending();
        let moved = documents.map(|folder| {
            format!("Saved files of this session that earlier messages name by another path, such as tool results, are now in {}.", folder.display())
        });
        let note = note.into_iter().chain(moved).reduce(|drift, moved| format!("{drift} {moved}"));
        if let Some(note) = note.clone().filter(|_| options.supervised) {
            self.tell_agent(&self.find(&id.to_string())?.row, note)?;
        }
        let pan_agents::Launch { command, env, warning } =
            agent.launch(&session_id, &cwd, note.as_deref());
        notes.extend(more.into_iter().chain(warning));
        let assignments: String =
            env.iter().map(|(name, value)| format!("{name}={} ", quoted(value))).collect();
        let words = command.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
        let shell = format!("cd {} && {assignments}{words}", quoted(&text(&cwd)));
        Ok(Continued { id, cwd: text(&cwd), session_id, command, env, shell, code, notes })
    }

    /// Writes a conversation of this machine's into an agent's folder again, and gives the session's id and transcript.
    pub fn put_back(&self, row: &Row, agent: &dyn Agent, cwd: &Path) -> Result<(String, PathBuf)> {
        let _one_at_a_time = self.restoring.lock();
        let subject = Subject::new(self, &Named { row: row.clone(), version: None })?;
        let restored = self.restore_session(agent, &subject, None, cwd)?;
        Ok((restored.session_id, restored.transcript))
    }

    fn log_restore(
        &self,
        id: pan_model::ConversationId,
        subject: &Subject,
        cwd: &Path,
        code: CodeOutcome,
    ) -> Result<()> {
        let (from, here) = (subject.from.machine, self.vault.machine());
        let code = match code {
            CodeOutcome::Worktree => "Restored the code into a new worktree.",
            CodeOutcome::InPlace => "Restored the code there.",
            // The conversation goes on beside its code, so nothing has moved.
            _ if from == here => return Ok(()),
            CodeOutcome::Unchanged => "The code there was already the same.",
            CodeOutcome::None => "No code came along.",
        };
        let [from, here] = [from, here].map(|machine| self.vault.roster().name(machine));
        let text = format!("Continued from {from} on {here}, in {}. {code}", cwd.display());
        self.log_deed(&self.find(&id.to_string())?.row, Deed::Restore, text)
    }

    fn agent_for(&self, row: &Row, options: &ContinueOptions) -> Result<&dyn Agent> {
        self.agent(options.harness.unwrap_or(row.owner.record.harness))
    }

    /// Has the owner save, if it is this machine or can be reached, and takes in what it saved.
    pub fn hear_from_owner(&self, row: &Row) -> Result<State> {
        let (id, owner) = (row.id.to_string(), row.owner.machine);
        if owner == self.vault.machine() {
            return Ok(self.save(&id, false)?.state);
        }
        self.save_conversation(row.scope)?;
        let checkpoints = self.index.read(|view| view.checkpoints(row.scope))?;
        let mut scopes: BTreeSet<_> = checkpoints
            .iter()
            .map(|checkpoint| Scope(checkpoint.code))
            .chain([row.scope])
            .collect();
        let answer =
            self.runtime.block_on(self.mesh.ask(owner, json(&Request::Save { id }).into()));
        let saved = answer.ok().and_then(|answer| {
            let mut reply: serde_json::Value = serde_json::from_slice(&answer).ok()?;
            serde_json::from_value::<Saved>(reply.get_mut("value")?.take()).ok()
        });
        scopes.extend(saved.iter().flat_map(|saved| &saved.code).copied().map(Scope));
        scopes.iter().for_each(|&scope| self.mesh.prefer(scope));
        if saved.is_some() {
            self.runtime.block_on(self.mesh.catch_up(owner));
        }
        scopes.into_iter().for_each(|scope| self.indexer.settle_scope(scope));
        Ok(saved.map_or(State::Stopped, |saved| saved.state))
    }

    fn refuse_if_claimed_since(&self, scope: Scope, generation: u32) -> Result<()> {
        let sessions = self.index.read(|view| view.sessions(scope))?;
        let later = sessions.iter().rfind(|session| {
            session.record.generation() > generation && session.machine != self.vault.machine()
        });
        later.map_or(Ok(()), |later| {
            let message = format!(
                "Already continued on {}. Nothing was changed.",
                self.vault.roster().name(later.machine)
            );
            Err(Failure::new(message).hint("Continue again to take it from there.").into())
        })
    }
}

/// A word for a POSIX shell.
pub fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@%+,".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
