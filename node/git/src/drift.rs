//! How a checkout differs from where a conversation left off, when no code is restored.

use crate::scan::Scanner;
use crate::{Checkout, Head, Oid, Result, Snapshot};

/// What is known of a checkout's state. A field that is `None` is not compared.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The branch, or `HEAD` when detached.
    pub branch: Option<String>,
    /// The commit in hexadecimal, whole or abbreviated.
    pub commit: Option<String>,
    /// The uncommitted changes, as [`Snapshot::changes`] names them.
    pub changes: Option<Option<Oid>>,
}

impl From<&Snapshot> for Position {
    fn from(snapshot: &Snapshot) -> Self {
        Self {
            branch: Some(branch_name(&snapshot.head).to_owned()),
            commit: snapshot.head.commit.map(String::from),
            changes: Some(snapshot.changes),
        }
    }
}

/// Lists the differences as sentences. Files are looked at only if `then.changes` is known.
pub fn drift(checkout: &Checkout, then: &Position) -> Result<Vec<String>> {
    let head = checkout.head()?;
    let mut sentences = Vec::new();
    let now = branch_name(&head);
    if let Some(branch) = then.branch.as_deref().filter(|&branch| branch != now) {
        sentences.push(format!(
            "The work was on {}; this checkout is on {}.",
            describe(branch),
            describe(now)
        ));
    }
    if let Some(commit) = &then.commit
        && !head.commit.is_some_and(|now| now.to_string().starts_with(commit))
    {
        let commit: String = commit.escape_debug().take(7).collect();
        let now =
            head.commit.map_or("has no commits".to_owned(), |now| format!("is at {}", now.short()));
        sentences.push(format!("The work was at commit {commit}; this checkout {now}."));
    }
    if let Some(changes) = then.changes {
        let sentence = match (changes, Scanner::new(&checkout.root).scan_all()?.snapshot.changes) {
            (then, now) if then == now => None,
            (Some(_), Some(_)) => {
                Some("The work had other uncommitted changes than this checkout has.")
            }
            (Some(_), None) => Some("The work had uncommitted changes; this checkout has none."),
            (None, _) => Some("The work had no uncommitted changes; this checkout has some."),
        };
        sentences.extend(sentence.map(String::from));
    }
    Ok(sentences)
}

fn branch_name(head: &Head) -> &str {
    head.branch.as_deref().unwrap_or("HEAD")
}

fn describe(branch: &str) -> String {
    if branch == "HEAD" { "a detached HEAD".to_owned() } else { format!("branch {branch:?}") }
}
