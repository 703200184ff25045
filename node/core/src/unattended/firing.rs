//! Firing deferred resumes. Each leaves the schedule before it is sent, so that a crash or a
//! refusal leaves it waiting for the user, and it never fires twice by itself.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use pan_index::Row;
use pan_model::api::{Failure, Happening, Message, Resume, Sender, State, Trigger};
use pan_model::{ConversationId, Decision};
use tokio::time::{sleep, timeout};

use crate::error::Result;
use crate::node::Node;

/// A resume that is this late was slept through, and the network gets `WAKING` to come back.
const LATE: SignedDuration = SignedDuration::from_mins(2);
const WAKING: Duration = Duration::from_secs(15);
/// How long peers get to say that one of them has continued the conversation.
const CATCHING_UP: Duration = Duration::from_secs(30);
/// The pause after the schedule could not be stored.
const RETRY: Duration = Duration::from_secs(30);

/// Fires each resume at its time, and has no timer while none waits for one.
pub async fn keep_time(node: Arc<Node>) {
    loop {
        let now = Timestamp::now();
        let (due, wait) = {
            let schedule = node.unattended.schedule.lock();
            (schedule.due(now).cloned(), schedule.wait(now))
        };
        let rescheduled = node.unattended.rescheduled.notified();
        match (due, wait) {
            (Some((_, first)), _) => {
                let has_peers = node.vault.roster().peers().next().is_some();
                if has_peers || !node.store_holders().is_empty() {
                    if first.at.duration_until(now) > LATE {
                        sleep(WAKING).await;
                    }
                    let _ = timeout(CATCHING_UP, node.mesh.sync()).await;
                }
                let node = node.clone();
                let fire = move || {
                    node.report("resumes", "Deferred resumes are not firing.", node.fire_due())
                };
                if !matches!(tokio::task::spawn_blocking(fire).await, Ok(Some(()))) {
                    sleep(RETRY).await;
                }
            }
            (None, Some(wait)) => _ = timeout(wait, rescheduled).await,
            (None, None) => rescheduled.await,
        }
    }
}

impl Node {
    /// Fires the resumes that wait for the user to open a conversation.
    pub fn reopened(&self, row: &Row) -> Result<()> {
        let _one_at_a_time = self.unattended.changing.lock();
        let resumes = self.resumes(row).into_iter().filter(|_| self.owns(row));
        resumes.filter(|it| it.trigger == Trigger::Reopening).try_for_each(|it| self.fire(row, &it))
    }

    /// The caller holds the lock on changes.
    pub(super) fn fire(&self, row: &Row, resume: &Resume) -> Result<()> {
        self.reschedule(|schedule| schedule.take(row.id, &resume.key))?;
        let sender = if resume.by_agent { Sender::Agent } else { Sender::Resume };
        if let Err(error) = self.send(row, Message::sent_by(sender, &resume.prompt), false) {
            self.hold_resume(row, resume.clone())?;
            return Err(error);
        }
        self.decide(row, vec![Decision::Resume(resume.key.clone(), None)])
    }

    fn fire_due(&self) -> Result<()> {
        self.read_stores_patiently();
        self.indexer.settle();
        self.wait_for_pending();
        loop {
            let _one_at_a_time = self.unattended.changing.lock();
            let due = self.unattended.schedule.lock().due(Timestamp::now()).cloned();
            let Some((id, resume)) = due else { return Ok(()) };
            self.reschedule(|schedule| schedule.take(id, &resume.key))?;
            self.fire_unasked(id, resume)?;
        }
    }

    fn fire_unasked(&self, id: ConversationId, resume: Resume) -> Result<()> {
        let row = self.index.read(|view| view.conversation(id))?;
        let Some(row) = row.filter(|row| self.owns(row)) else { return Ok(()) };
        if row.decisions.archived {
            return self.hold_resume(&row, resume);
        }
        if let Err(error) = self.fire(&row, &resume) {
            let why = Failure::from(error).message;
            let text = format!("A deferred resume could not fire, and waits for you. {why}");
            self.alert(&row, State::Error, &text);
            self.add_aside(&row, Happening::Notice { text })?;
        }
        Ok(())
    }
}
