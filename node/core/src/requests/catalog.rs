//! Titles and bookmarks.

use pan_index::Row;
use pan_model::api::{Bookmark, Conversation, Failure};
use pan_model::{Decision, Edit, ItemId};

use super::reading::no_item;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::status::timestamp;

/// The longest title or label.
const MAX_CHARS: usize = 500;

impl Node {
    pub(super) fn rename(&self, row: &Row, title: &str) -> Result<Conversation> {
        let title = Some(one_line("title", title)?).filter(|title| !title.is_empty());
        self.decide(row, vec![Decision::Title(title)])?;
        self.describe(self.reread(row)?)
    }

    pub(super) fn bookmark(
        &self,
        row: &Row,
        item: ItemId,
        label: Option<String>,
        remove: bool,
    ) -> Result<Vec<Bookmark>> {
        let known = self.bookmarks(row)?.into_iter().find(|mark| mark.item == item);
        let label = match (remove, label, known) {
            (true, _, None) => {
                return Err(Failure::new(format!("Item {item} has no bookmark.")).into());
            }
            (true, ..) => None,
            (false, _, None) if self.index.read(|view| view.branch_with(row, item))?.is_none() => {
                return Err(no_item(row, item));
            }
            (false, Some(label), _) => Some(one_line("label", &label)?),
            (false, None, Some(known)) => Some(known.label),
            (false, None, None) => {
                Some(pan_index::headline(&self.item(row, item)?.content.text, 60))
            }
        };
        self.edit(row.scope, vec![Edit::bookmark(item, label)])?;
        self.bookmarks(row)
    }

    /// The bookmarks on all of a conversation's branches; those before a fork show on both.
    /// One whose item is gone stays in the list, so that it can be removed.
    pub(super) fn bookmarks(&self, row: &Row) -> Result<Vec<Bookmark>> {
        self.index.read(|view| {
            let (history, mut marks) = (view.history(row)?, Vec::new());
            for mark in view.facts(row.scope)?.bookmarks() {
                let item = mark.item;
                let time = view.time_of(row.scope, item)?;
                let gone = !view.shows(&history, item)? && view.branch_with(row, item)?.is_none();
                // A fork shares the catalog, and keeps the marks on its own side, even once deleted.
                if gone && time.is_some() && view.holder(row.scope, item)? != Some(row.id) {
                    continue;
                }
                marks.push(Bookmark {
                    at: time.filter(|&at| at != 0).map(timestamp),
                    gone,
                    ..mark
                });
            }
            Ok::<_, Error>(marks)
        })
    }
}

/// A title or label as it is stored.
pub fn one_line(what: &str, text: &str) -> Result<String> {
    if text.chars().count() > MAX_CHARS {
        return Err(
            Failure::new(format!("A {what} can have at most {MAX_CHARS} characters.")).into()
        );
    }
    Ok(pan_index::headline(text, MAX_CHARS))
}
