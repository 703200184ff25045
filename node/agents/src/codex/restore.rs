//! Choosing where a thread's rollouts go, and which local ones they may replace.
//!
//! Codex's database remembers each thread's path, whether it is archived, and how far into the file
//! its display has been read. So a thread that is already here keeps its id only if its newest file
//! is extended where it lies.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use pan_model::{Harness, TRANSCRIPT};
use uuid::Uuid;

use super::Codex;
use super::bases::Shelf;
use super::config::Config;
use super::locks::Lock;
use super::meta::Meta;
use super::name::{Name, Side};
use super::render::Renderer;
use super::rollouts::Rollout;
use crate::staging::{Draft, Plan, Refusal, choose};
use crate::{Error, Restore, Staged, files};

/// Stages the source's rollouts under the first id that is safe.
pub fn stage(codex: &Codex, restore: &Restore<'_>) -> Result<Box<dyn Staged>, Error> {
    let thread = Thread::read(codex, restore)?;
    choose(Harness::Codex, restore, Uuid::now_v7(), |id| {
        thread.plan(files::uuid(id).ok_or_else(|| Error::BadName { name: id.to_owned() })?)
    })
}

/// The conversation to restore.
struct Thread<'a> {
    codex: &'a Codex,
    restore: &'a Restore<'a>,
    config: Config,
    old_ids: Vec<String>,
    time: DateTime,
    subagents: Vec<Name>,
}

impl<'a> Thread<'a> {
    fn read(codex: &'a Codex, restore: &'a Restore<'a>) -> Result<Self, Error> {
        let mut subagents = Vec::new();
        for name in restore.source.names().into_iter().filter(|name| name != TRANSCRIPT) {
            if let Side::Subagent(name) = Side::parse(&name).ok_or(Error::BadName { name })? {
                subagents.push(name);
            }
        }
        let meta = restore.source.open(TRANSCRIPT).and_then(Meta::read).map_err(Error::Source)?;
        let mut old_ids = restore.session_ids.to_vec();
        old_ids.push(meta.and_then(|meta| meta.id).ok_or(Error::NoHeader)?.to_string());
        // No subagent may take the place of the thread itself.
        subagents.retain(|name| !old_ids.contains(&name.thread.to_string()));
        let time = Name::of(restore.path.as_ref())
            .map_or_else(|| Offset::UTC.to_datetime(Timestamp::now()), |name| name.time);
        let config = Config::read(&codex.installation.home);
        Ok(Self { codex, restore, config, old_ids, time, subagents })
    }

    fn plan(&self, id: Uuid) -> Result<Result<Plan, Refusal>, Error> {
        let Some(lock) = Lock::take(&self.codex.locks, id)? else { return Ok(Err(Refusal::Open)) };
        let local = self.local(id)?;
        if local.iter().any(|rollout| rollout.path.starts_with(&self.codex.rollouts.archive)) {
            return Ok(Err(Refusal::Archived));
        }
        let renderer = Renderer {
            shelf: Shelf { source: self.restore.source, rollouts: &self.codex.rollouts },
            config: &self.config,
            old_ids: &self.old_ids,
            id,
            swapped: None,
        };
        let mut attempt = Attempt { thread: self, renderer, plan: Plan::new(&id.to_string()) };
        attempt.plan.guard(lock);
        let head = local.iter().map(|rollout| rollout.name).max_by_key(|name| name.revert);
        let name = head.unwrap_or(Name { time: self.time, thread: id, revert: None });
        if !attempt.place(TRANSCRIPT, name, &local, true)? {
            return Ok(Err(if name.revert.is_some() {
                Refusal::Reverted
            } else {
                Refusal::Differs
            }));
        }
        // A subagent keeps its id, so one that is in use or differs here is left as it is.
        for name in &self.subagents {
            let local = self.local(name.thread)?;
            if !local.is_empty() {
                let Some(lock) = Lock::take(&self.codex.locks, name.thread)? else { continue };
                attempt.plan.guard(lock);
            }
            attempt.place(&Side::Subagent(*name).to_string(), *name, &local, false)?;
        }
        let Attempt { renderer, mut plan, .. } = attempt;
        if let Some((theirs, ours)) = renderer.swapped {
            plan.note(format!("Codex has no model provider {theirs:?} here, so the conversation goes on with {ours:?}."));
        }
        Ok(Ok(plan))
    }

    fn local(&self, thread: Uuid) -> Result<Vec<Rollout>, Error> {
        self.codex.rollouts.all(thread).map_err(Error::reading(&self.codex.rollouts.sessions))
    }
}

/// The thread under one id.
struct Attempt<'a> {
    thread: &'a Thread<'a>,
    renderer: Renderer<'a>,
    plan: Plan,
}

impl Attempt<'_> {
    /// Adds the source's file `side` as the rollout `name`, unless a local copy differs.
    fn place(
        &mut self,
        side: &str,
        name: Name,
        local: &[Rollout],
        may_flatten: bool,
    ) -> Result<bool, Error> {
        let copies = local.iter().filter(|rollout| rollout.name.rollout() == name.rollout());
        let copies: Vec<_> = copies.map(|rollout| rollout.path.clone()).collect();
        // Codex displays a base's turns only on the machine that made the link, so everywhere else
        // they are written out.
        let (path, linked) = match copies.first() {
            Some(copy) => {
                let meta = files::reader(copy).and_then(Meta::read).ok().flatten();
                let plain =
                    if files::is_compressed(copy) { copy.with_extension("") } else { copy.clone() };
                (plain, meta.is_some_and(|meta| meta.base.is_some()))
            }
            None => (self.thread.codex.rollouts.sessions.join(name.path()), false),
        };
        let mut draft = Draft::create(self.thread.restore.staging, self.plan.files().len())?;
        self.renderer.write(side, may_flatten && !linked, &mut draft)?;
        let written = draft.finish()?;
        let Some(covered) = written.covers(copies)? else { return Ok(false) };
        self.plan.place(side, &written, path, covered);
        Ok(true)
    }
}
