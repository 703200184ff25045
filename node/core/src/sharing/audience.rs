//! Who reads a reply. What an agent reads becomes part of its conversation, so the agent of one that
//! is shared is told nothing of those that are excluded.

use pan_index::{Row, Selection};
use pan_model::api::{Conversation, Exclusion, Failure, Reply, Request};
use pan_model::{ConversationId, Harness};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::node::Node;

/// The agent that a command runs for, sent as the `reader` of each of its requests.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    Session(Harness, String),
    Conversation(ConversationId),
    Unknown,
}

/// Where a reply may end up.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    ThisMachine,
    AnyMachine,
}

impl Audience {
    /// A title in quotes, unless it is that of an excluded conversation and could leave this machine.
    fn quote(self, title: &str, is_excluded: bool) -> Option<String> {
        (self == Self::ThisMachine || !is_excluded).then(|| format!("{title:?}"))
    }
}

impl Node {
    /// A conversation that cannot be found is taken to be shared.
    pub fn audience(&self, reader: Option<Reader>) -> Result<Audience> {
        let rows = match reader {
            None => return Ok(Audience::ThisMachine),
            Some(Reader::Unknown) => Vec::new(),
            Some(Reader::Conversation(id)) => {
                Vec::from_iter(self.index.read(|view| view.conversation(id))?)
            }
            Some(Reader::Session(harness, id)) => {
                let mut rows = self.index.read(|view| view.with_session_id(&id))?;
                rows.retain(|row| row.owner.record.harness == harness);
                rows
            }
        };
        let is_kept = !rows.is_empty() && self.visible(rows, Audience::AnyMachine)?.is_empty();
        Ok(if is_kept { Audience::ThisMachine } else { Audience::AnyMachine })
    }

    /// Those of some conversations that an audience may know of.
    pub fn visible(&self, rows: Vec<Row>, audience: Audience) -> Result<Vec<Row>> {
        let mut visible = Vec::new();
        for row in rows {
            if audience == Audience::ThisMachine || !self.vault.is_withheld(row.scope)? {
                visible.push(row);
            }
        }
        Ok(visible)
    }

    /// A conversation's title in quotes, if an audience may know of it.
    pub fn title_for(&self, row: &Row, audience: Audience) -> Result<Option<String>> {
        Ok(audience.quote(&row.title, self.vault.is_withheld(row.scope)?))
    }

    /// Whether a conversation that began in a folder would be excluded.
    pub fn keeps_folder(&self, folder: &std::path::Path) -> Result<bool> {
        let Some(agent) = self.agents.first().filter(|_| self.sharing.excludes_anything()) else {
            return Ok(false);
        };
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let place = self.place(&folder);
        let session = self.new_session(&**agent, String::new(), "".as_ref(), Some(&folder), place);
        self.is_covered(&self.sharing.rules(), pan_vault::Scope([0; 16]), &[session])
    }

    /// Narrows a selection to what an audience may know of.
    pub fn narrow(&self, selection: Selection, audience: Audience) -> Result<Selection> {
        if audience == Audience::ThisMachine {
            return Ok(selection);
        }
        let (rows, total) = self.index.read(|view| view.list(&selection, 0, u32::MAX))?;
        let ids: Vec<_> = self.visible(rows, audience)?.iter().map(|row| row.id).collect();
        if ids.len() == total as usize {
            return Ok(selection);
        }
        // The ids are those with the title.
        Ok(Selection { ids: Some(ids), title: None, ..selection })
    }

    /// Has a request name by its id a conversation that the audience may know of, or refuses it.
    pub fn screen_request(&self, request: Request, audience: Audience) -> Result<Request> {
        match &request {
            _ if audience == Audience::ThisMachine => return Ok(request),
            // It names one that is deleted, and screens those itself.
            Request::Forget { undo: true, .. } => return Ok(request),
            Request::Exclude { what: Exclusion::Session(text), excluded } => {
                let what = Exclusion::Session(self.exact_name(text, audience)?);
                return Ok(Request::Exclude { what, excluded: *excluded });
            }
            Request::Rules { project: Some(name) } => {
                for key in self.project_keys(name)?.iter().chain([name]) {
                    if self.is_project_excluded(&self.sharing.rules(), key)? {
                        return Err(kept_back("project").into());
                    }
                }
            }
            _ => {}
        }
        let mut fields = serde_json::json!(request);
        let Some(serde_json::Value::String(text)) = fields.get_mut("id") else {
            return Ok(request);
        };
        *text = self.exact_name(text, audience)?;
        Ok(serde_json::from_value(fields).map_err(|error| Failure::new(error.to_string()))?)
    }

    /// The id, with any version, of the conversation that some text names.
    pub fn exact_name(&self, text: &str, audience: Audience) -> Result<String> {
        let named = self.find_for(text, audience)?;
        Ok(match named.version.and(text.trim().rsplit_once('@')) {
            Some((_, version)) => format!("{}@{version}", named.row.id),
            None => named.row.id.to_string(),
        })
    }
}

/// Leaves out of a reply that has no pages what the audience may not know of.
pub fn screen_reply(mut reply: Reply, audience: Audience) -> Reply {
    let is_shared = |row: &Conversation| !row.excluded;
    match &mut reply {
        _ if audience == Audience::ThisMachine => {}
        Reply::Inbox(rows) => rows.retain(is_shared),
        Reply::Projects(rows) => rows.retain(|row| !row.excluded),
        // A worktree is named after its first message.
        Reply::Worktrees(all) => all.retain(|it| it.conversations.iter().all(is_shared)),
        Reply::RemoveWorktree(worktree) => worktree.conversations.retain(is_shared),
        _ => {}
    }
    reply
}

/// What an agent is told when it names something that is excluded.
pub fn kept_back(what: &str) -> Failure {
    Failure::new(format!("That {what} stays on this machine, and this conversation is shared."))
        .hint("Run the command yourself, outside any agent.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excluded_title_is_quoted_only_on_this_machine() {
        let quoted = Some("\"Fix it\"");
        assert_eq!(Audience::AnyMachine.quote("Fix it", true), None);
        assert_eq!(Audience::AnyMachine.quote("Fix it", false).as_deref(), quoted);
        assert_eq!(Audience::ThisMachine.quote("Fix it", true).as_deref(), quoted);
    }
}
