//! The items that are streaming, each kept until the transcript has its like.

use std::collections::HashSet;

use pan_model::api::Draft;
use pan_model::{Content, Kind};

/// A draft's text and detail stop growing here, in bytes; the transcript has the rest.
const MAX_TEXT: usize = 256 << 10;
/// Beyond this many drafts, or items that came ahead of theirs, the oldest go.
const MAX_DRAFTS: usize = 100;

#[derive(Default)]
pub struct Drafts {
    open: Vec<(String, Draft)>,
    /// The keys of this turn's drafts that have landed, which must not come back.
    landed: HashSet<String>,
    /// Items that the transcript had before the agent finished telling of them.
    early: Vec<Content>,
    last_key: u32,
}

/// What adding text did.
pub enum Growth {
    /// The draft with this key is longer by the text.
    Grew(u32),
    Landed,
    Ignored,
}

impl Drafts {
    pub fn all(&self) -> impl Iterator<Item = &Draft> {
        self.open.iter().map(|(_, draft)| draft)
    }

    /// Begins a draft, or replaces the one with this name.
    pub fn put(&mut self, name: String, mut content: Content) {
        if self.landed.contains(&name) {
            return;
        }
        content.cut_to(MAX_TEXT);
        let at = match self.position(&name) {
            Some(at) => {
                self.open[at].1.content = content;
                at
            }
            None => {
                self.last_key += 1;
                self.open.drain(..self.open.len().saturating_sub(MAX_DRAFTS - 1));
                self.open.push((name, Draft { key: self.last_key, content }));
                self.open.len() - 1
            }
        };
        self.drop_if_early(at);
    }

    pub fn add_text(&mut self, name: &str, text: &str) -> Growth {
        // The piece that passes the limit is taken, or a shorter one after it would leave a gap.
        let has_room = |&at: &usize| self.open[at].1.content.text.len() < MAX_TEXT;
        let Some(at) = self.position(name).filter(has_room) else { return Growth::Ignored };
        let draft = &mut self.open[at].1;
        draft.content.text.push_str(text);
        let key = draft.key;
        if self.drop_if_early(at) { Growth::Landed } else { Growth::Grew(key) }
    }

    /// Drops the draft of an item that the transcript now has.
    pub fn land(&mut self, item: Content) {
        match self.open.iter().position(|(_, draft)| is_like(&draft.content, &item)) {
            Some(at) => _ = self.landed.insert(self.open.remove(at).0),
            None => {
                self.early.drain(..self.early.len().saturating_sub(MAX_DRAFTS - 1));
                self.early.push(item);
            }
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.open.retain(|(known, _)| known != name);
    }

    pub fn clear(&mut self) {
        *self = Self { last_key: self.last_key, ..Self::default() };
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.open.iter().rposition(|(known, _)| known == name)
    }

    fn drop_if_early(&mut self, at: usize) -> bool {
        let early = self.early.iter().position(|item| is_like(&self.open[at].1.content, item));
        if let Some(early) = early {
            self.early.remove(early);
            self.landed.insert(self.open.remove(at).0);
        }
        early.is_some()
    }
}

fn is_like(draft: &Content, item: &Content) -> bool {
    let is_typed = |content: &Content| matches!(content.kind, Kind::User | Kind::Command);
    let is_same_kind = draft.kind == item.kind || is_typed(draft) && is_typed(item);
    is_same_kind
        && match draft.call.as_ref().zip(item.call.as_ref()) {
            Some((one, other)) => one == other,
            None => draft.text.trim() == item.text.trim(),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_that_reaches_its_limit_has_no_gap() {
        let (mut drafts, start) = (Drafts::default(), "a".repeat(MAX_TEXT - 2));
        drafts.put("reply".into(), Content::new(Kind::Assistant, start.clone()));
        ["long", "x"].iter().for_each(|piece| _ = drafts.add_text("reply", piece));
        assert!(drafts.all().map(|draft| &draft.content.text).eq([&(start + "long")]));
    }
}
