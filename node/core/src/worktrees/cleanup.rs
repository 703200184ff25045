//! Listing pan's own worktrees, and removing one when the user asks and nothing would be lost.

use std::collections::BTreeSet;
use std::path::Path;

use pan_git::{Checkout, Contents, Start};
use pan_index::Row;
use pan_model::api::{Deed, Failure, State, Worktree};
use pan_vault::Scope;

use super::{Entry, Stage, name_of};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::place::text;

/// How deep a worktree can lie, as one of a folder of repositories.
const MAX_DEPTH: usize = 4;

/// A conversation that has worked in a worktree.
pub struct User {
    pub row: Row,
    /// It still does: it is not archived and has not gone elsewhere, or its agent is there.
    pub is_owner: bool,
}

/// The scope and folder of each of this machine's sessions among pan's worktrees.
type Sessions = Vec<(Scope, String)>;

impl Node {
    /// The worktrees in pan's home that git knows.
    pub fn list_worktrees(&self) -> Result<Vec<Worktree>> {
        let sessions = self.worktree_sessions()?;
        let folders = checkouts_below(&self.home.worktrees());
        let own = folders.iter().filter_map(|folder| self.own_worktree(folder));
        own.map(|checkout| self.inspect(&checkout, &sessions)).collect()
    }

    /// Removes one of them and keeps its branch. Of its ignored files, the user must have seen all that matter.
    pub fn remove_worktree(&self, folder: &str, ignored: &[String]) -> Result<Worktree> {
        let checkout = self.own_worktree(&self.expanded(folder)).ok_or_else(|| {
            Failure::new(format!("{folder} is not one of pan's worktrees."))
                .hint("`pan worktree list` shows them.")
        })?;
        self.alone_in(&checkout.root, || {
            let _no_restore = self.restoring.lock();
            let sessions = self.worktree_sessions()?;
            let worktree = self.inspect(&checkout, &sessions)?;
            let unseen = worktree.ignored.iter().find(|path| !ignored.contains(path));
            let unseen = unseen.map(|path| format!("it holds the ignored {path}"));
            if let Some(reason) = worktree.kept.clone().or(unseen) {
                return Err(Failure::new(format!("{folder} was not removed: {reason}.")).into());
            }
            let home = checkout.head()?;
            self.alone_in(&checkout.main_root, || pan_git::remove_worktree(&checkout))?;

            // A conversation that is taken up again gets its worktree back.
            let users = self.users_of(&sessions, &checkout.root)?;
            let start = home.branch.clone().map(Start::Branch).or(home.commit.map(Start::Commit));
            self.edit_ledger(|ledger| {
                let is_foreign =
                    ledger.worktrees.remove(&checkout.root).is_some_and(|it| it.is_foreign);
                let was_used = sessions.iter().any(|(_, cwd)| self.works_in(cwd, &checkout.root));
                if let Some(start) = start.filter(|_| was_used) {
                    let (label, from) = ("work".into(), "where it was when it was removed".into());
                    let (source, stage) =
                        (checkout.main_root.clone(), Stage::Cut { start, label, from });
                    let entry = Entry { source, stage, is_foreign, home, moved_to: None };
                    ledger.worktrees.insert(checkout.root.clone(), entry);
                }
                Ok(())
            })?;
            let Worktree { folder, branch, .. } = &worktree;
            let text = format!("Removed the worktree {folder}. Its commits stay on {branch}.");
            users
                .iter()
                .try_for_each(|user| self.log_deed(&user.row, Deed::Cleanup, text.clone()))?;
            Ok(worktree)
        })
    }

    pub(super) fn worktree_sessions(&self) -> Result<Sessions> {
        let all = self.index.read(|view| view.local_sessions(None))?.into_iter();
        let folders = all.filter_map(|(scope, session)| Some((scope, session.cwd?)));
        Ok(folders.filter(|(_, cwd)| self.is_in_worktrees(cwd.as_ref())).collect())
    }

    /// The conversations that have worked in a worktree, its owners first.
    pub(super) fn users_of(&self, sessions: &Sessions, root: &Path) -> Result<Vec<User>> {
        let there = sessions.iter().filter(|(_, cwd)| self.works_in(cwd, root));
        let mut users = Vec::new();
        for scope in there.map(|&(scope, _)| scope).collect::<BTreeSet<_>>() {
            for row in self.index.read(|view| view.in_scope(scope))? {
                let is_ours = row.owner.machine == self.vault.machine();
                let is_there =
                    row.owner.record.cwd.as_ref().is_some_and(|it| self.works_in(it, root));
                let is_open = self.presence.holder(row.id).is_some();
                let is_owner = match is_ours {
                    true if row.decisions.archived => {
                        is_there && (is_open || self.presence.now(&row).state >= State::Running)
                    }
                    true => is_there,
                    false => is_open,
                };
                users.push(User { row, is_owner });
            }
        }
        users.sort_by_key(|user| !user.is_owner);
        Ok(users)
    }

    fn own_worktree(&self, folder: &Path) -> Option<Checkout> {
        let folder = folder.canonicalize().ok().filter(|folder| self.is_in_worktrees(folder))?;
        let is_linked = |it: &Checkout| it.root == folder && it.root != it.main_root;
        self.checkout_at(&folder).filter(|it| is_linked(it) && !it.is_unfinished())
    }

    fn inspect(&self, checkout: &Checkout, sessions: &Sessions) -> Result<Worktree> {
        let users = self.users_of(sessions, &checkout.root)?;
        let has_terminal = self.terminals.list().iter().any(|it| is_shell_in(it, &checkout.root));
        let (kept, ignored) = match users.first() {
            Some(user) if user.is_owner => (Some("a conversation owns it".into()), Vec::new()),
            _ if has_terminal => (Some("a terminal is open in it".into()), Vec::new()),
            _ => match pan_git::contents_of(checkout) {
                Ok(Contents { work, ignored }) => (work.map(String::from), ignored),
                Err(error) => {
                    (Some(format!("it cannot be read ({})", Error::from(error))), Vec::new())
                }
            },
        };
        let rows = users.into_iter().map(|user| self.describe(user.row));
        Ok(Worktree {
            folder: text(&checkout.root),
            branch: checkout.head().map(|head| name_of(&head)).unwrap_or_default(),
            project: self.describe_checkout(checkout, String::new()).project.name,
            conversations: rows.collect::<Result<_>>()?,
            kept,
            ignored,
        })
    }
}

/// The outermost checkouts in a folder.
pub fn checkouts_below(folder: &Path) -> Vec<std::path::PathBuf> {
    let walk = walkdir::WalkDir::new(folder).max_depth(MAX_DEPTH);
    let (mut walk, mut all) = (walk.sort_by_file_name().into_iter(), Vec::new());
    while let Some(found) = walk.next() {
        let found =
            found.ok().filter(|it| it.file_type().is_dir() && it.path().join(".git").exists());
        if let Some(found) = found {
            walk.skip_current_dir();
            all.push(found.into_path());
        }
    }
    all
}

fn is_shell_in(terminal: &pan_model::api::Terminal, root: &Path) -> bool {
    terminal.kind == pan_model::api::TerminalKind::Shell
        && Path::new(&terminal.cwd).starts_with(root)
}
