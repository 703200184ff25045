//! Keeping what is excluded, and the agents' credentials, from a machine that controls this one.

use std::path::Path;

use pan_model::api::{Failure, MentionKind, Reply, Request, Target, Targets};

use super::route::{Route, without_claim};
use crate::error::Result;
use crate::node::Node;
use crate::requests::Caller;
use crate::sharing::{Audience, screen_reply};

const AUDIENCE: Audience = Audience::AnyMachine;

impl Node {
    /// Serves a request of a machine that may control this one.
    pub(super) fn serve_screened(&self, request: Request) -> Result<Reply> {
        self.wait_for_pending();
        let (request, folder) = match Route::of(&request) {
            Route::Private => {
                let here = self.vault.roster().name(self.vault.machine());
                return Err(Failure::new(format!("That can be done only on {here} itself.")).into());
            }
            Route::Inventory => (request, None),
            Route::Terminal(id) => self.shared_terminal(id).map(|_| (request, None))?,
            Route::Folder(typed) => {
                let folder = self.shared_folder(typed)?;
                self.refuse_kept_worktree(&request, &folder)?;
                (request, Some(folder))
            }
            Route::Arrival(target, cwd) => {
                let row = self.find_for(without_claim(target), AUDIENCE)?.row;
                if self.is_project_excluded(&self.sharing.rules(), &row.project().key)? {
                    return Err(self.stays_here("project").into());
                }
                cwd.map(|cwd| self.shared_folder(Some(cwd))).transpose()?;
                (request, None)
            }
            Route::Owner(id) | Route::Freshest(id) => {
                let row = self.find_for(id, AUDIENCE)?.row;
                self.refuse_unowned(&row)?;
                (self.screen_request(request, AUDIENCE)?, row.owner.record.cwd.map(Into::into))
            }
        };
        let mut reply =
            screen_reply(self.dispatch(Caller::Peer, None, AUDIENCE, request)?, AUDIENCE);
        self.leave_out_kept(&mut reply, folder.as_deref())?;
        Ok(reply)
    }

    /// A failure that cannot be checked counts as excluded.
    fn leave_out_kept(&self, reply: &mut Reply, folder: Option<&Path>) -> Result<()> {
        let is_shared = |folder: &Path| self.keeps_folder(folder).is_ok_and(|kept| !kept);
        match reply {
            Reply::Folders(all) => all.retain(|typed| is_shared(&self.expanded(typed))),
            Reply::Targets(Some(targets)) => self.leave_out_kept_worktrees(targets)?,
            Reply::Refs(all) => {
                let kept = self.kept_worktrees()?;
                all.retain(|it| kept.iter().all(|(_, branch)| *branch != it.name));
            }
            Reply::Mentions(all) => all.retain(|mention| match mention.kind {
                MentionKind::Conversation => (mention.text.rsplit_once(':'))
                    .is_some_and(|(_, id)| self.find_for(id, AUDIENCE).is_ok()),
                MentionKind::File => folder.is_some_and(|it| is_shared(&it.join(&mention.label))),
                MentionKind::Skill | MentionKind::Note | MentionKind::Task => true,
            }),
            // They start the agent in a terminal here, and may hold an account's settings.
            Reply::Continue(continued) => {
                (continued.command, continued.env, continued.shell) = Default::default();
            }
            _ => {}
        }
        Ok(())
    }

    fn shared_folder(&self, typed: Option<&str>) -> Result<std::path::PathBuf> {
        let folder = typed.map_or_else(|| self.default_folder(), |typed| self.expanded(typed));
        let folder = self.home.user().join(folder);
        if self.keeps_folder(&folder)? { Err(self.stays_here("folder").into()) } else { Ok(folder) }
    }

    fn refuse_kept_worktree(&self, request: &Request, folder: &Path) -> Result<()> {
        let Request::New { beginning } = request else { return Ok(()) };
        let Some(Target::Worktree { name }) = &beginning.target else { return Ok(()) };
        let worktrees = self.targets(&crate::place::text(folder))?.map(|it| it.worktrees);
        let named = worktrees.iter().flatten().filter(|it| it.branch == *name);
        for folder in named.map(|it| &it.folder).chain(name.starts_with(['/', '~']).then_some(name))
        {
            self.shared_folder(Some(folder))?;
        }
        Ok(())
    }

    fn leave_out_kept_worktrees(&self, targets: &mut Targets) -> Result<()> {
        let kept = self.kept_worktrees()?;
        targets.branches.retain(|name| kept.iter().all(|(_, branch)| branch != name));
        targets.worktrees.retain(|it| {
            kept.iter().all(|(folder, _)| *folder != it.folder)
                && self.keeps_folder(it.folder.as_ref()).is_ok_and(|kept| !kept)
        });
        Ok(())
    }

    /// The folders and branches that are named after an excluded conversation's first message.
    fn kept_worktrees(&self) -> Result<Vec<(String, String)>> {
        if !self.sharing.excludes_anything() {
            return Ok(Vec::new());
        }
        let all = self.list_worktrees()?.into_iter();
        let kept = all.filter(|it| it.conversations.iter().any(|row| row.excluded));
        Ok(kept.map(|it| (it.folder, it.branch)).collect())
    }

    /// A request is never passed on to a third machine.
    fn refuse_unowned(&self, row: &pan_index::Row) -> Result<()> {
        if row.owner.machine == self.vault.machine() {
            return Ok(());
        }
        let owner = self.vault.roster().name(row.owner.machine);
        let message = format!("The conversation has gone on to {owner}. Nothing was done.");
        Err(Failure::new(message).hint("Try again.").into())
    }

    pub(super) fn stays_here(&self, what: &str) -> Failure {
        let here = self.vault.roster().name(self.vault.machine());
        Failure::new(format!("That {what} is excluded on {here}, or holds something that is."))
            .hint(format!("Choose another, or run `pan vault include` on {here}."))
    }
}
