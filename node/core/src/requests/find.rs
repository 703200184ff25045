//! Finding the one conversation, and the version of it, that some text names. Several matches are never guessed among.

use pan_index::{History, Row, View};
use pan_model::Mark;
use pan_model::api::{Failure, FailureKind};

use crate::error::Result;
use crate::node::Node;

/// How many of several matches an error lists.
const LISTED: usize = 10;

/// A conversation as some text named it.
pub struct Named {
    pub row: Row,
    pub version: Option<Mark>,
}

impl Named {
    /// The transcript at the named version, or as it is now.
    pub fn history(&self, view: View<'_>) -> Result<History> {
        let row =
            view.conversation(self.row.id)?.ok_or_else(|| not_found(&self.row.id.to_string()))?;
        match self.version {
            None => Ok(view.history(&row)?),
            Some(version) => {
                Ok(view.history_at(row.scope, version)?.ok_or_else(|| no_version(&row, version))?)
            }
        }
    }
}

impl Node {
    /// Finds `ID` or `ID@VERSION`.
    pub fn find(&self, text: &str) -> Result<Named> {
        let text = text.trim();
        self.index.read(|view| {
            let whole = self.matches(view, text)?;
            // A title may hold an `@` too.
            let Some((id, version)) = text.rsplit_once('@').filter(|_| whole.is_empty()) else {
                return Ok(Named { row: self.only(whole, text)?, version: None });
            };
            let row = self.only(self.matches(view, id)?, id)?;
            let mark = match version.parse::<usize>() {
                Ok(turn) => view
                    .versions(&view.history(&row)?)?
                    .get(turn.wrapping_sub(1))
                    .map(|turn| turn.version),
                Err(_) => version.parse().ok(),
            };
            Ok(Named { version: Some(mark.ok_or_else(|| no_version(&row, version))?), row })
        })
    }

    /// Finds `ID`, for an action that cannot be limited to a version.
    pub fn find_whole(&self, text: &str) -> Result<Row> {
        match self.find(text)? {
            Named { row, version: None } => Ok(row),
            _ => Err(Failure::new("This applies to a whole conversation.")
                .hint("Leave out @VERSION.")
                .into()),
        }
    }

    /// A conversation as the index has it now.
    pub fn reread(&self, row: &Row) -> Result<Row> {
        let now = self.index.read(|view| view.conversation(row.id))?;
        Ok(now.ok_or_else(|| not_found(&row.id.to_string()))?)
    }

    fn matches(&self, view: View<'_>, text: &str) -> Result<Vec<Row>> {
        if text.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(row) = text.parse().ok().map_or(Ok(None), |id| view.conversation(id))? {
            return Ok(vec![row]);
        }
        let mut rows = view.with_session_id(text)?;
        if rows.is_empty() {
            rows = view.with_id_prefix(text)?;
            let by_title: Vec<_> =
                view.with_title(text)?.into_iter().filter(|row| !rows.contains(row)).collect();
            rows.extend(by_title);
        }
        Ok(rows)
    }

    /// The one row, or a failure that says how many matched.
    pub fn only(&self, mut rows: Vec<Row>, text: &str) -> Result<Row> {
        if rows.len() <= 1 {
            let mut failure = not_found(text);
            if self.capture.progress().is_some() || self.indexer.progress().is_some() {
                failure.hint = Some(
                    "Conversations are still being read in. `pan vault sync` waits for them."
                        .into(),
                );
            }
            return Ok(rows.pop().ok_or(failure)?);
        }
        let roster = self.vault.roster();
        let mut message = format!("{text:?} matches {} conversations:", rows.len());
        for row in rows.iter().take(LISTED) {
            let (title, machine) =
                (pan_index::headline(&row.title, 60), roster.name(row.owner.machine));
            let fork = if row.parent.is_some() { ", a fork" } else { "" };
            message += &format!(
                "\n  {}  {title}  ({} on {machine}{fork})",
                row.id, row.owner.record.harness
            );
        }
        if rows.len() > LISTED {
            message += &format!("\n  and {} more", rows.len() - LISTED);
        }
        Err(Failure::new(message).hint("Name one by its id.").into())
    }
}

pub fn not_found(text: &str) -> Failure {
    let failure = Failure::new(format!("No conversation matches {text:?}."));
    Failure {
        kind: FailureKind::NotFound,
        ..failure
            .hint("`pan vault list` shows their ids, and `pan search WORDS` looks inside them.")
    }
}

fn no_version(row: &Row, version: impl std::fmt::Display) -> Failure {
    Failure::new(format!("Conversation {} has no version {version}.", row.id))
        .hint(format!("`pan vault versions {}` lists them.", row.id))
}
