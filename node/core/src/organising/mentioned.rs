//! The context that a message's `@` mentions bring. Whatever names nothing stays plain text.

use std::io::Read;
use std::path::Path;

use pan_index::Row;
use pan_model::Kind;
use pan_model::api::{Preferences, Skill, Window};

use super::markdown::fenced;
use crate::error::Result;
use crate::node::Node;

/// The most mentions of one message that bring context.
const MAX_MENTIONS: usize = 20;
/// The most bytes that one file, skill or conversation brings.
const MAX_EACH: usize = 64 << 10;
/// The most bytes that a message's mentions bring together.
const MAX_TOTAL: usize = 256 << 10;
/// How many of a conversation's last items are looked at.
const LAST_ITEMS: u32 = 200;

/// What may end a sentence or a bracket, and so is tried as no part of a name.
const TRAILING: [char; 9] = ['.', ',', ';', ':', '!', '?', ')', ']', '\''];

impl Node {
    /// A text for each thing that a message mentions, in order.
    pub fn mentioned(
        &self,
        row: &Row,
        text: &str,
        cwd: &Path,
        skills: &[Skill],
    ) -> Result<Vec<String>> {
        let names = names(text);
        let preferences =
            if names.is_empty() { Preferences::default() } else { self.preferences()? };
        let (mut context, mut room) = (Vec::new(), MAX_TOTAL);
        let mut tried = std::collections::HashSet::new();
        let spellings = |name| [name, str::trim_end_matches(name, TRAILING)];
        for spellings in names.into_iter().map(spellings) {
            for name in spellings.into_iter().filter(|name| !name.is_empty() && tried.insert(*name))
            {
                let Some(found) = self.context(row, name, cwd, skills, &preferences)? else {
                    continue;
                };
                let found = match room.checked_sub(found.len()) {
                    Some(left) => {
                        room = left;
                        found
                    }
                    None => {
                        format!("@{name} is left out, because the mentions are too long together.")
                    }
                };
                context.push(found);
                break;
            }
            if context.len() == MAX_MENTIONS {
                break;
            }
        }
        Ok(context)
    }

    fn context(
        &self,
        row: &Row,
        name: &str,
        cwd: &Path,
        skills: &[Skill],
        preferences: &Preferences,
    ) -> Result<Option<String>> {
        Ok(match name.split_once(':') {
            Some(("note", name)) => preferences
                .notes
                .get(name)
                .map(|note| format!("The user's note {name:?}:\n\n{note}")),
            Some(("task", name)) => preferences
                .tasks
                .get(name)
                .map(|task| format!("The user's saved task {name:?}:\n\n{task}")),
            Some(("skill", name)) => {
                let skill = skills.iter().find(|skill| skill.name == name);
                skill.map(|skill| {
                    let file =
                        file(skill.path.as_ref()).unwrap_or_else(|| skill.description.clone());
                    format!("Use the skill {name:?}. {file}")
                })
            }
            Some(("conversation", id)) => self.recount(id, row)?,
            _ => file(&cwd.join(self.expanded(name))),
        })
    }

    /// A conversation's last messages, unless they would leave the machine with the one they go `into`.
    fn recount(&self, id: &str, into: &Row) -> Result<Option<String>> {
        self.index.read(|view| {
            let Some(row) = id.parse().ok().map_or(Ok(None), |id| view.conversation(id))? else {
                return Ok(None);
            };
            if self.vault.is_withheld(row.scope)? && !self.vault.is_withheld(into.scope)? {
                let why = "That conversation is left out: it stays on this machine, and this one is shared.";
                return Ok(Some(why.into()));
            }
            let (harness, history) = (row.owner.record.harness, view.history(&row)?);
            let shorten = |item: &mut pan_model::Item| {
                let text = &mut item.content.text;
                text.truncate(text.floor_char_boundary(MAX_EACH / 8));
            };
            let slice = view.slice(harness, &history, Window::Last, LAST_ITEMS, shorten)?;
            let said = slice.unwrap_or_default().items.into_iter().rev().filter_map(|item| match item.content.kind {
                Kind::User => Some(format!("User: {}", item.content.text)),
                Kind::Assistant => Some(format!("Agent: {}", item.content.text)),
                _ => None,
            });
            let mut len = 0;
            let mut said: Vec<_> = said
                .take_while(|message| {
                    len += message.len();
                    len <= MAX_EACH / 2
                })
                .collect();
            said.reverse();
            Ok(Some(format!(
                "The last messages of the conversation {:?}; `pan conv show {id}` prints all of it.\n\n{}",
                row.title,
                fenced("", &said.join("\n\n"))
            )))
        })
    }
}

/// How a name is written in a message: in quotation marks if it has a space.
pub(super) fn written(name: &str) -> String {
    if name.contains(char::is_whitespace) { format!("@\"{name}\"") } else { format!("@{name}") }
}

/// What follows each `@` that begins a word.
fn names(text: &str) -> Vec<&str> {
    let begins_word = |&(at, _): &(usize, &str)| {
        text[..at]
            .chars()
            .next_back()
            .is_none_or(|last| last.is_whitespace() || "([".contains(last))
    };
    let name = |(at, _): (usize, &str)| {
        // No path is longer, and an unclosed quotation mark must not cost a pass over the message.
        let rest = &text[at + 1..text.floor_char_boundary(at + 4096)];
        let quoted = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        quoted.map(|(name, _)| name).or_else(|| rest.split(char::is_whitespace).next())
    };
    text.match_indices('@').filter(begins_word).filter_map(name).collect()
}

/// The start of a text file, or only the path of a folder or of any other file.
fn file(path: &Path) -> Option<String> {
    let (metadata, shown) = (path.metadata().ok()?, path.display());
    if metadata.is_dir() {
        return Some(format!("The folder {shown}."));
    }
    let mut bytes = Vec::new();
    // Opening a pipe or a device could wait for ever.
    let file = metadata.is_file().then(|| std::fs::File::open(path))?.ok()?;
    file.take(MAX_EACH as u64).read_to_end(&mut bytes).ok()?;
    if bytes.contains(&0) {
        return Some(format!("The file {shown}, which is not text."));
    }
    let part = if metadata.len() > MAX_EACH as u64 { "start of the file" } else { "file" };
    Some(format!("The {part} {shown}:\n\n{}", fenced("", &String::from_utf8_lossy(&bytes))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_begins_a_word_and_may_be_quoted() {
        let text = format!("mail me@example.com (@a.rs) {} and @note:é", written("my file.md"));
        assert_eq!(names(&text), ["a.rs)", "my file.md", "note:é"]);
    }
}
