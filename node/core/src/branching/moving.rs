//! Going on from another point of a conversation's tree: a claim that names the end that it leaves.

use pan_index::Row;
use pan_model::ItemId;
use pan_model::api::{Branched, CodeOutcome, Failure, Filing, Holder, State};

use crate::continuing::Subject;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::requests::Named;

const STALE: &str = "The agent is still open in its own terminal, on the branch that was left. If it goes on there, that becomes a fork.";

impl Node {
    /// Has a conversation go on from before a prompt or after another item, on this machine.
    pub fn go_to(
        &self,
        row: &Row,
        item: ItemId,
        cwd: Option<&str>,
        code: Option<bool>,
    ) -> Result<Branched> {
        let named = Named { row: row.clone(), version: None };
        self.refuse_if_at_work(row, self.hear_from_owner(row)?)?;
        let cut = self.cut(&named, Some(item), false)?;
        let (instance, _) = self.child_setup(row, None, None)?;
        let row = &self.reread(row)?;
        let last = self.index.read(|view| view.last_item(&view.history(row)?))?;
        let stays =
            row.owner.machine == self.vault.machine() && cwd.is_none() && code != Some(true);
        if stays && cut.last == last && cut.tail.is_none() {
            let (conversation, draft) = (self.describe(row.clone())?, self.draft(row, &cut));
            return Ok(Branched {
                conversation,
                draft,
                code: CodeOutcome::None,
                notes: Vec::new(),
            });
        }

        // All that waits was meant for the other branch. Closing holds the queue and pauses a run mode.
        self.hold_resumes(row)?;
        if let Some(conversation) = self.supervised(row.id) {
            self.runtime.block_on(conversation.close())?;
        }
        let one_at_a_time = self.restoring.lock();
        self.save_conversation(row.scope)?;
        let row = &self.reread(row)?;
        // A message may have come while the agent was ending.
        let now = self.presence.now(row);
        self.refuse_if_at_work(row, now.state)?;
        let mut site = self.site(row, &cut, cwd, code)?;
        if now.holder == Some(Holder::Outside) {
            site.notes.push(STALE.into());
        }
        if stays {
            site.restored = self.newest_snapshots(row)?;
        }
        let mut subject = Subject::at(self, row, cut.history.clone())?;
        (subject.is_fork, subject.left) = (false, Some(row.tip));
        (subject.tail, subject.restored) = (cut.tail.clone(), site.restored);
        let restored = self.restore_session(&*instance.agent, &subject, None, &site.cwd)?;
        drop(one_at_a_time);
        self.take_up_pending();
        // Without a checkpoint here, Continue here would bring the code as it was at the cut.
        self.report("code", "A checkpoint cannot be taken.", self.save_code(restored.id));
        Ok(Branched {
            conversation: self.file(&self.row_of(restored.id)?, Filing::Seen)?,
            draft: self.draft(row, &cut),
            code: site.code,
            notes: [site.notes, restored.notes].concat(),
        })
    }

    fn refuse_if_at_work(&self, row: &Row, state: State) -> Result<()> {
        if state < State::Running {
            return Ok(());
        }
        let owner = self.vault.roster().name(row.owner.machine);
        let failure =
            Failure::new(format!("A turn is under way on {owner}, so nothing was changed."));
        Err(failure.hint("Wait for it or stop it, or fork from that point.").into())
    }

    /// The snapshots that a conversation's checkouts grew out of, which a trip back may replace.
    fn newest_snapshots(&self, row: &Row) -> Result<Vec<pan_model::Key>> {
        self.index.read(|view| {
            let (history, owner, mut keys) = (view.history(row)?, &row.owner.record, Vec::new());
            for checkout in &owner.checkouts {
                let code = view.code(row.scope, &history, owner.key, &checkout.folder)?;
                keys.extend(code.chain.first().map(|snapshot| snapshot.record.key));
            }
            Ok::<_, Error>(keys)
        })
    }
}
