//! What the node tells its clients: its status, its conversations' rows, and events when those change.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use pan_index::Row;
use pan_model::api::{Conversation, Event, Failure, Job, Peer, Progress, State, Status};
use pan_sync::Route;
use pan_vault::MachineId;
use parking_lot::Mutex;
use tokio::sync::broadcast;

use crate::error::Result;
use crate::node::Node;
use crate::presence::Now;
use crate::requests::json;
use crate::upkeep::Chore;

/// More warnings than this are counted rather than listed.
const MAX_WARNINGS: usize = 10;

pub struct News {
    pub events: broadcast::Sender<Arc<str>>,
    /// By what each is about, so that it can be taken back.
    warnings: Mutex<BTreeMap<String, String>>,
    last_status: Mutex<Option<Status>>,
}

impl Default for News {
    fn default() -> Self {
        Self {
            events: broadcast::Sender::new(512),
            warnings: Mutex::default(),
            last_status: Mutex::default(),
        }
    }
}

impl Node {
    pub fn status(&self) -> Result<Status> {
        let roster = self.vault.roster();
        let mesh = self.mesh.state().borrow().clone();
        let jobs = [
            (Job::Import, self.capture.progress().filter(|_| !self.is_keeper())),
            (Job::Receive, mesh.receiving),
            (Job::Index, self.indexer.progress()),
        ];
        let progress = jobs
            .into_iter()
            .filter_map(|(job, counts)| counts.map(|(done, total)| Progress { job, done, total }));

        let mut warnings = mesh.warnings;
        warnings.extend(crate::members::dispute(&roster));
        warnings.extend(self.sole_key());
        warnings.extend(self.news.warnings.lock().values().cloned());
        if warnings.len() > MAX_WARNINGS {
            let more = warnings.split_off(MAX_WARNINGS).len();
            warnings.push(format!("There are {more} more warnings."));
        }
        let mut peers: Vec<_> = roster.peers().map(|peer| self.peer(peer.id)).collect();
        peers.sort_by(|a, b| a.name.cmp(&b.name));
        let unsent = self.count_unsent()?;
        Ok(Status {
            id: self.vault.machine().to_string(),
            machine: roster.name(self.vault.machine()),
            keeper: self.is_keeper(),
            pid: std::process::id(),
            url: self.url.clone(),
            listen: self.mesh.listen().to_string(),
            conversations: self.index.read(|view| view.count())?,
            unsent,
            lid: self.lid(unsent),
            peers,
            stores: self.stores.statuses(),
            phrases: roster.phrases().map(|member| member.id.to_string()).collect(),
            allows_everyone: self.allows_everyone(),
            progress: progress.collect(),
            warnings,
        })
    }

    pub fn sign_in_link(&self) -> Result<String> {
        let link = self.runtime.block_on(pan_web::one_use_link(self.url.clone()));
        Ok(link.map_err(|error| Failure::new(format!("Cannot make a link: {error}.")))?)
    }

    pub fn peer(&self, machine: MachineId) -> Peer {
        let roster = self.vault.roster();
        let route = self.mesh.state().borrow().online.get(&machine).copied();
        let (address, through) = match route {
            Some(Route::Direct(address)) => (Some(address.to_string()), None),
            Some(Route::Relay(relay)) => (None, Some(roster.name(relay))),
            Some(Route::Ssh) => (None, Some("ssh".into())),
            None => (None, None),
        };
        Peer {
            id: machine.to_string(),
            name: roster.name(machine),
            allowed: self.allows(machine),
            controllable: self.controls(machine),
            online: route.is_some(),
            keeper: roster
                .get(machine)
                .is_some_and(|member| member.role == pan_vault::Role::Keeper),
            address,
            through,
        }
    }

    /// A row with what only a running node knows.
    pub fn describe(&self, row: Row) -> Result<Conversation> {
        let Now { state, activity, trouble, holder } = self.presence.now(&row);
        let state = if self.is_unseen(&row) { state.max(State::Unseen) } else { state };
        let first_words = row.is_unnamed().then(|| self.presence.first_words(&row)).flatten();
        let pulls = row.decisions.pulls.iter().map(|link| link.pull.clone()).collect();
        let (origin, usage) = (row.decisions.origin, row.decisions.usage);
        let branch = self.last_known_branch(&row)?;
        let preview = crate::summarising::preview(&row);
        let (project, standing) = (row.project(), self.standing(&row));
        let Row { turns, prompts, compactions, .. } = row;
        let Row { id, scope, parent, tip, owner, title, updated_at, .. } = row;
        // An agent's own fork may name a conversation that no machine has.
        let parent = parent
            .map_or(Ok(None), |parent| self.index.read(|view| view.conversation(parent)))?
            .map(|parent| parent.id);
        let (safe, only_here) = self.safety(scope)?;
        Ok(Conversation {
            id,
            session_id: owner.record.id,
            harness: owner.record.harness,
            title: first_words.unwrap_or(title),
            preview,
            machine: self.vault.roster().name(owner.machine),
            local: owner.machine == self.vault.machine(),
            controllable: self.controls(owner.machine),
            cwd: owner.record.cwd,
            project,
            state,
            activity,
            trouble,
            holder,
            standing,
            pulls,
            branch,
            usage,
            compactions,
            turns,
            prompts,
            bytes: tip.len,
            version: tip.mark(),
            parent,
            origin,
            updated_at: timestamp(updated_at),
            safe,
            only_here,
            excluded: self.vault.is_withheld(scope)?,
        })
    }

    /// From the index alone, so that a list opens no checkout and every machine says the same.
    fn last_known_branch(&self, row: &Row) -> Result<Option<String>> {
        let session = &row.owner.record;
        let [checkout] = &session.checkouts[..] else { return Ok(None) };
        let stored = self
            .index
            .read(|view| view.session_snapshot(row.scope, session.key, &checkout.folder))?;
        Ok(stored.and_then(|stored| crate::code::state_of(&stored).ok()?.head.branch))
    }

    /// Tells the clients, making the event only if there are any.
    pub fn announce(&self, event: impl FnOnce() -> Result<Option<Event>>) -> Result<()> {
        if self.news.events.receiver_count() > 0
            && let Some(event) = event()?
        {
            // The last listener may have just left.
            let _ = self.news.events.send(json(&event).into());
        }
        Ok(())
    }

    pub fn announce_rows(&self, rows: Vec<Row>) -> Result<()> {
        self.announce(|| {
            let rows =
                rows.into_iter().map(|row| self.describe(row)).collect::<Result<Vec<_>>>()?;
            Ok((!rows.is_empty()).then_some(Event::Conversations(rows)))
        })
    }

    pub fn announce_status(&self) -> Result<()> {
        let last = self.news.last_status.lock().take();
        self.announce(|| {
            let status = self.status()?;
            *self.news.last_status.lock() = Some(status.clone());
            Ok((last.as_ref() != Some(&status)).then(|| Event::Status(status.into())))
        })
    }

    /// Sets or takes back the lasting warning about something.
    pub fn warn(&self, about: &str, warning: Option<String>) {
        let mut warnings = self.news.warnings.lock();
        if warnings.get(about) == warning.as_ref() {
            return;
        }
        match warning {
            Some(warning) => {
                tracing::warn!("{}", without_quotations(&warning));
                warnings.insert(about.into(), warning)
            }
            None => warnings.remove(about),
        };
        self.schedule(Chore::Status);
    }

    /// Whether there is a warning about something in an agent's folder, as there is of a file that is not being saved.
    pub fn is_failing_to_capture(&self) -> bool {
        let is_agents = |about: &String| {
            let mut agents = self.agents.iter();
            agents.any(|it| about == it.harness().flag() || Path::new(about).starts_with(it.home()))
        };
        self.news.warnings.lock().keys().any(is_agents)
    }

    /// Keeps a warning for as long as some work keeps failing.
    pub fn report<T>(&self, about: &str, what_fails: &str, outcome: Result<T>) -> Option<T> {
        if let Err(error) = &outcome {
            self.indexer.notice(error);
        }
        self.warn(
            about,
            outcome.as_ref().err().map(|error| format!("{what_fails} {}", error.sentence())),
        );
        outcome.ok()
    }
}

/// A sentence for the log. Titles and other words of the user's stand in quotation marks.
fn without_quotations(sentence: &str) -> String {
    match sentence.find('"').zip(sentence.rfind('"')) {
        Some((first, last)) => format!("{}…{}", &sentence[..=first], &sentence[last..]),
        None => sentence.into(),
    }
}

/// Milliseconds since 1970 as a time; one out of range is the start of 1970.
pub fn timestamp(at: i64) -> Timestamp {
    Timestamp::from_millisecond(at).unwrap_or_default()
}
