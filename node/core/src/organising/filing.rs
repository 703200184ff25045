//! Where conversations stand: the Inbox and its folds, locks, and what the user has seen.

use std::cmp::Reverse;

use jiff::Timestamp;
use pan_index::Row;
use pan_model::api::{Conversation, Failure, Filing, Standing};
use pan_model::{Decision, Decisions, Project};

use crate::error::Result;
use crate::node::Node;

const MAX_ISSUE_ID: usize = 100;
const MAX_ISSUE_URL: usize = 2000;

impl Node {
    /// Every conversation that is not imported history, the most urgent first.
    pub fn inbox(&self) -> Result<Vec<Conversation>> {
        let rows = self.index.read(|view| view.stirred_since(self.organising.first_run))?;
        let mut rows =
            rows.into_iter().map(|row| self.describe(row)).collect::<Result<Vec<_>>>()?;
        rows.sort_by_key(|row| Reverse(row.state));
        Ok(rows)
    }

    /// Changes where a conversation stands.
    pub fn file(&self, row: &Row, filing: Filing) -> Result<Conversation> {
        let decisions = match filing {
            Filing::Archived(archived) => {
                if archived {
                    refuse_if_locked(row, "archived")?;
                    self.close(row)?;
                }
                vec![Decision::Archived(archived)]
            }
            Filing::Locked(locked) => {
                // A lock outweighs a deletion made apart from it, which must not strike once it is gone.
                self.lift_deletions(row)?;
                vec![Decision::Locked(locked)]
            }
            Filing::Settled(settled) => vec![Decision::Settled(settled)],
            Filing::Snoozed(Some(until)) if until <= Timestamp::now() => {
                return Err(Failure::new("That time has passed.")
                    .hint("Choose a later one.")
                    .into());
            }
            Filing::Snoozed(until) => vec![Decision::Snoozed(until), Decision::Woke(false)],
            Filing::Seen => {
                let answer = row.answer.filter(|_| self.is_unseen(row));
                answer
                    .map(|(item, _)| Decision::Seen(item))
                    .into_iter()
                    .chain([Decision::Woke(false)])
                    .collect()
            }
            Filing::Project(key) => {
                vec![Decision::Project(key.map(|key| self.destination(row, &key)).transpose()?)]
            }
            Filing::Issue(issue) => {
                let issue = issue.filter(|issue| !issue.trim().is_empty());
                vec![Decision::Issue(issue.as_deref().map(checked_issue).transpose()?)]
            }
        };
        self.decide(row, decisions)?;
        self.describe(self.reread(row)?)
    }

    /// Ends a snooze that is running, and marks the conversation as having woken.
    pub fn wake(&self, row: &Row) -> Result<()> {
        let now = self.index.read(|view| view.conversation(row.id))?;
        if now.is_some_and(|row| row.decisions.snoozed_until > Some(Timestamp::now())) {
            self.decide(row, vec![Decision::Snoozed(None), Decision::Woke(true)])?;
        }
        Ok(())
    }

    pub fn standing(&self, row: &Row) -> Standing {
        let Decisions { archived, locked, settled, snoozed_until, woke, taken_up, .. } =
            row.decisions;
        let inbox = taken_up || row.updated_at >= self.organising.first_run;
        let issue = row.decisions.issue.as_deref().and_then(|issue| checked_issue(issue).ok());
        Standing { inbox, archived, locked, settled, snoozed_until, woke, issue }
    }

    /// Whether a turn has ended since the user last looked.
    pub fn is_unseen(&self, row: &Row) -> bool {
        let seen = &row.decisions.seen;
        row.answer.is_some_and(|(item, at)| {
            let is_imported = seen.is_empty() && at < self.organising.first_run;
            !is_imported && !seen.contains(&item)
        })
    }

    /// The project that a conversation may be moved to. Its key is sent along with the conversation.
    pub fn destination(&self, row: &Row, key: &str) -> Result<Project> {
        if key == Project::none().key {
            return Ok(Project::none());
        }
        let project = self.named_project(key)?;
        if self.is_project_excluded(&self.sharing.rules(), &project.key)?
            && !self.vault.is_withheld(row.scope)?
        {
            let message = format!(
                "The project {} stays on this machine, and this conversation is shared.",
                project.name
            );
            let hint = format!("Exclude it first, with `pan vault exclude --session {}`.", row.id);
            return Err(Failure::new(message).hint(hint).into());
        }
        Ok(project)
    }
}

/// An issue as it is stored, if it is an id such as `PAN-12` or `owner/repo#4`, or an http(s) URL.
pub fn checked_issue(text: &str) -> Result<String> {
    let text = text.trim();
    let is_valid = match text.strip_prefix("https://").or_else(|| text.strip_prefix("http://")) {
        Some(rest) => {
            text.len() <= MAX_ISSUE_URL
                && rest.starts_with(|first: char| first.is_alphanumeric() || first == '[')
                && !rest.contains(|c: char| c.is_whitespace() || c.is_control())
        }
        None => {
            text.len() <= MAX_ISSUE_ID
                && text.starts_with(|first: char| first.is_alphanumeric() || first == '#')
                && text.chars().all(|c| c.is_alphanumeric() || "#-_./".contains(c))
        }
    };
    if !is_valid {
        let message = format!("{:?} is not an issue.", pan_index::headline(text, 60));
        let hint = "Give an id such as PAN-12 or #42, or a URL that begins with https://.";
        return Err(Failure::new(message).hint(hint).into());
    }
    Ok(text.into())
}

/// Fails if a conversation is locked, and so cannot be `done` to.
pub fn refuse_if_locked(row: &Row, done: &str) -> Result<()> {
    if row.decisions.locked {
        let message = format!("Conversation {} is locked, so it cannot be {done}.", row.id);
        let hint = format!("Unlock it with `pan conv lock {} --undo`.", row.id);
        return Err(Failure::new(message).hint(hint).into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issue_is_an_id_or_a_web_address() {
        for good in ["PAN-12", "#42", "owner/repo#4", "https://example.com/i/1?a=b"] {
            assert_eq!(checked_issue(&format!(" {good} ")).unwrap(), good);
        }
        for bad in ["", "javascript:alert(1)", "//host/x", "two words", "https://", "http://a\nb"] {
            assert!(checked_issue(bad).is_err(), "{bad}");
        }
    }
}
