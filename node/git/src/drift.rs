//! How a checkout differs from where a conversation left off, when no code is restored.

use crate::scan::Scanner;
use crate::{Checkout, Head, Result, Snapshot};

/// What is known of a checkout's state. A field that is `None` is not compared.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The branch, or `HEAD` when detached.
    pub branch: Option<String>,
    /// The commit in hexadecimal, whole or abbreviated.
    pub commit: Option<String>,
    /// Whether there were uncommitted changes.
    pub dirty: Option<bool>,
}

impl From<&Snapshot> for Position {
    fn from(snapshot: &Snapshot) -> Self {
        Self {
            branch: Some(branch_name(&snapshot.head).to_owned()),
            commit: snapshot.head.commit.map(String::from),
            dirty: Some(snapshot.is_dirty()),
        }
    }
}

/// Lists the differences as sentences. Files are looked at only if `then.dirty` is known.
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
    if let Some(dirty) = then.dirty
        && dirty != Scanner::new(&checkout.root).scan_all()?.snapshot.is_dirty()
    {
        sentences.push(match dirty {
            true => "The work had uncommitted changes; this checkout has none.".to_owned(),
            false => "The work had no uncommitted changes; this checkout has some.".to_owned(),
        });
    }
    Ok(sentences)
}

fn branch_name(head: &Head) -> &str {
    head.branch.as_deref().unwrap_or("HEAD")
}

fn describe(branch: &str) -> String {
    if branch == "HEAD" { "a detached HEAD".to_owned() } else { format!("branch {branch:?}") }
}
