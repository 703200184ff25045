//! Committing and pushing, as the user's own git does: with their identity, hooks and credentials.

use std::path::Path;
use std::time::Duration;

use pan_agents::drive::Command;
use pan_git::Differ;
use pan_index::Row;
use pan_model::api::{Deed, Failure, Happening, Outgoing};

use super::{counted, pick};
use crate::error::Result;
use crate::node::Node;
use crate::sharing::Audience;
use crate::supervising::output_of;

const MAX_MESSAGE: usize = 64 << 10;
/// Hooks may run a project's tests.
const PATIENCE: Duration = Duration::from_secs(600);

impl Node {
    /// What each of a conversation's repositories has to commit and to push.
    pub fn outgoing(&self, row: &Row) -> Result<Vec<Outgoing>> {
        let describe = |(folder, root): (String, std::path::PathBuf)| {
            let pan_git::Outgoing { snapshot, target, unpushed, own, default_branch, .. } =
                self.outgoing_at(row, &root)?;
            Ok(Outgoing {
                folder,
                dirty: snapshot.is_dirty(),
                staged: snapshot.counts.staged as u32,
                branch: snapshot.head.branch,
                default_branch,
                target: target.map(|(remote, branch)| format!("{remote}/{branch}")),
                unpushed,
                commits: own,
            })
        };
        self.own_checkouts(row)?.into_iter().map(describe).collect()
    }

    /// Commits every change, or only what is `staged`, and says so.
    pub fn commit(
        &self,
        row: &Row,
        folder: Option<&str>,
        message: &str,
        staged: bool,
        audience: Audience,
    ) -> Result<String> {
        if message.trim().is_empty() || message.len() > MAX_MESSAGE || message.contains('\0') {
            return Err(Failure::new(format!(
                "A commit needs a message of up to {MAX_MESSAGE} bytes of text."
            ))
            .into());
        }
        let root = pick(self.own_checkouts(row)?, folder)?;
        self.refuse_busy(&root, audience)?;
        let found = self.outgoing_at(row, &root)?.snapshot;
        if !found.is_dirty() || staged && found.counts.staged == 0 {
            return Err(Failure::new("There is nothing to commit.").into());
        }
        if found.left_behind.iter().any(|left| left.why == pan_git::Omission::Conflict) {
            return Err(Failure::new("The checkout has conflicts.")
                .hint("Resolve them and `git add` the files.")
                .into());
        }
        let git = |arguments: &[&str]| self.run_git(row, &root, Deed::Commit, arguments);
        let message_flag = format!("--message={message}");
        if staged {
            git(&["commit", &message_flag])?;
        } else {
            // Unlike staging everything, this keeps what the user had staged if a hook refuses.
            git(&["add", "--intent-to-add", "--ignore-removal", "."])?;
            git(&["commit", "--all", &message_flag])?;
        }
        let head = self
            .checkout_at(&root)
            .map(|checkout| checkout.head())
            .transpose()?
            .unwrap_or_default();
        let commit = head.commit.map(|commit| commit.short()).unwrap_or_default();
        let branch = head.branch.unwrap_or_else(|| "a detached HEAD".into());
        let subject = message.trim().lines().next().unwrap_or_default();
        let said = format!("Committed {commit} on {branch}: {subject}");
        self.log_deed(row, Deed::Commit, said.clone()).map(|()| said)
    }

    /// Pushes the branch, never by force, and says so.
    pub fn push(&self, row: &Row, folder: Option<&str>) -> Result<String> {
        let root = pick(self.own_checkouts(row)?, folder)?;
        let found = self.outgoing_at(row, &root)?;
        let detached =
            || Failure::new("The checkout is on no branch.").hint("Switch to one first.");
        let branch = found.snapshot.head.branch.ok_or_else(detached)?;
        let nowhere =
            || Failure::new("The repository has no remote.").hint("Add one with `git remote add`.");
        let (remote, there) = found.target.ok_or_else(nowhere)?;
        let refspec = format!("refs/heads/{branch}:refs/heads/{there}");
        let tracking = (!found.is_tracking).then_some("--set-upstream");
        let arguments: Vec<_> =
            ["push"].into_iter().chain(tracking).chain(["--", &remote, &refspec]).collect();
        self.run_git(row, &root, Deed::Push, &arguments)?;
        let said = match found.unpushed.len() {
            0 => format!("Pushed {branch} to {remote}/{there}, with no new commits."),
            count => format!("Pushed {} to {remote}/{there}.", counted(count, "commit")),
        };
        self.log_deed(row, Deed::Push, said.clone()).map(|()| said)
    }

    fn outgoing_at(&self, row: &Row, root: &Path) -> Result<pan_git::Outgoing> {
        let known = row.owner.record.checkouts.iter().find(|it| root == Path::new(&it.root));
        let project = known.map_or(&row.owner.record.project, |checkout| &checkout.project);
        Ok(Differ::new(&self.store(&project.key)?, root)?.outgoing()?)
    }

    /// A failure has all that git and its hooks wrote, and is logged.
    fn run_git(&self, row: &Row, root: &Path, what: Deed, arguments: &[&str]) -> Result<()> {
        let mut env = self.environment.clone();
        env.insert("GIT_TERMINAL_PROMPT".into(), "0".into());
        let name = arguments.first().unwrap_or(&"");
        let arguments = arguments.iter().map(Into::into).collect();
        let git = Command { program: "git".into(), arguments, env, cwd: root.into() };
        let given_up = async { tokio::time::sleep(PATIENCE).await };
        let ran = self.runtime.block_on(output_of(git.under(&self.guard), |_| {}, given_up));
        let (output, status) =
            ran.map_err(|error| Failure::new(format!("Cannot run git: {error}.")))?;
        let text = match status {
            Some(0) => return Ok(()),
            Some(_) => format!("git {name} failed."),
            None => format!("git {name} did not finish."),
        };
        let failure = Failure::new(format!("{text}\n{}", output.trim_end()));
        self.add_aside(row, Happening::Deed { what, text, output, failed: true })?;
        Err(failure.into())
    }
}
