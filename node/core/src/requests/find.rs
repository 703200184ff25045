//! Finding the one conversation, and the version of it, that some text names. Several matches are never guessed among.
//! Also finding those whose agents are active.

use pan_index::{History, Row, Selection, View};
use pan_model::api::{Failure, FailureKind, State};
use pan_model::{ConversationId, Mark};

use crate::error::Result;
use crate::node::Node;
use crate::presence::Now;
use crate::sharing::{Audience, kept_back};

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
        self.find_for(text, Audience::ThisMachine)
    }

    /// Like [`Node::find`], among the conversations that an audience may know of.
    pub fn find_for(&self, text: &str, audience: Audience) -> Result<Named> {
        let named = self.look_up(text, audience)?;
        if self.finish_arriving(named.row.scope)? {
            self.look_up(text, audience)
        } else {
            Ok(named)
        }
    }

    fn look_up(&self, text: &str, audience: Audience) -> Result<Named> {
        let text = text.trim();
        let begun = self.presence.beginning_with(text);
        self.index.read(|view| {
            let whole = self.matches(view, text, &begun, audience)?;
            // A title may hold an `@` too.
            let Some((id, version)) = text.rsplit_once('@').filter(|_| whole.is_empty()) else {
                return Ok(Named { row: self.only(whole, text)?, version: None });
            };
            let row = self.only(self.matches(view, id, &[], audience)?, id)?;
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

    /// Narrows a selection to those that an agent has open, or to those in a turn.
    pub(super) fn only_active(
        &self,
        selection: Selection,
        live: bool,
        running: bool,
    ) -> Result<Selection> {
        if !live && !running {
            return Ok(selection);
        }
        let (mut rows, _) = self.index.read(|view| view.list(&selection, 0, u32::MAX))?;
        rows.retain(|row| is_active(&self.presence.now(row), running));
        Ok(Selection { ids: Some(rows.iter().map(|row| row.id).collect()), ..selection })
    }

    /// A conversation as the index has it now.
    pub fn reread(&self, row: &Row) -> Result<Row> {
        self.row_of(row.id)
    }

    /// The conversation with an id, as far as the index has it.
    pub fn row_of(&self, id: ConversationId) -> Result<Row> {
        let now = self.index.read(|view| view.conversation(id))?;
        Ok(now.ok_or_else(|| not_found(&id.to_string()))?)
    }

    /// Those of `begun` match too, for as long as their first words stand in for a title.
    fn matches(
        &self,
        view: View<'_>,
        text: &str,
        begun: &[ConversationId],
        audience: Audience,
    ) -> Result<Vec<Row>> {
        if text.is_empty() {
            return Ok(Vec::new());
        }
        let by_id = text.parse().ok().map_or(Ok(None), |id| view.conversation(id))?;
        let exact = by_id.map_or_else(|| view.with_session_id(text), |row| Ok(vec![row]))?;
        if !exact.is_empty() {
            let rows = Some(self.visible(exact, audience)?).filter(|rows| !rows.is_empty());
            return Ok(rows.ok_or_else(|| kept_back("conversation"))?);
        }
        let mut rows = view.with_id_prefix(text)?;
        let by_title: Vec<_> =
            view.with_title(text)?.into_iter().filter(|row| !rows.contains(row)).collect();
        rows.extend(by_title);
        for &id in begun {
            let row = view.conversation(id)?;
            rows.extend(row.filter(|row| row.is_unnamed() && !rows.contains(row)));
        }
        self.visible(rows, audience)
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

/// A turn may begin before any process holds the conversation, as while its worktree is made.
fn is_active(now: &Now, only_in_turn: bool) -> bool {
    now.state >= State::Running || (!only_in_turn && now.holder.is_some())
}

#[cfg(test)]
mod tests {
    use pan_model::api::Holder;

    use super::*;

    #[test]
    fn an_open_conversation_is_live_and_one_that_waits_in_a_turn_is_running() {
        let scopes = |state, holder| {
            let now = Now { state, holder, ..Now::STOPPED };
            [is_active(&now, false), is_active(&now, true)]
        };
        assert_eq!(scopes(State::Stopped, None), [false, false]);
        assert_eq!(scopes(State::Error, None), [false, false]);
        assert_eq!(scopes(State::Idle, Some(Holder::Outside)), [true, false]);
        assert_eq!(scopes(State::Running, None), [true, true]);
        assert_eq!(scopes(State::Blocked, Some(Holder::Pan)), [true, true]);
    }
}
