//! What the person decided about a conversation and its forks, merged as a CRDT.
//!
//! Keys are flat, because two machines that each create the same nested map hide each other's fields.

use automerge::transaction::Transactable;
use automerge::{ActorId, AutoCommit, ROOT, ReadDoc};

use crate::api::Bookmark;
use crate::{ConversationId, ItemId};

/// One scope's automerge document.
pub struct Catalog(AutoCommit);

/// One decision.
pub enum Edit {
    /// Sets or clears a title.
    Title(ConversationId, Option<String>),
    /// Sets a bookmark's label, or removes the bookmark.
    Bookmark(ItemId, Option<String>),
}

/// Changes that automerge refuses.
#[derive(Debug, thiserror::Error)]
#[error("the catalog is damaged")]
pub struct CatalogError(#[from] automerge::AutomergeError);

impl Catalog {
    /// Merges changes given in any order; one whose predecessors are missing has no effect yet.
    pub fn load(changes: impl IntoIterator<Item = Vec<u8>>) -> Result<Self, CatalogError> {
        let mut document = AutoCommit::new();
        // One batch, since applying them one by one is quadratic; an unreadable one costs only itself.
        let changes: Vec<_> = changes
            .into_iter()
            .filter_map(|bytes| automerge::Change::from_bytes(bytes).ok())
            .collect();
        document.apply_changes(changes)?;
        Ok(Self(document))
    }

    /// Makes an edit as `feed`, and gives the change to store unless it changed nothing.
    pub fn edit(&mut self, feed: u64, edit: Edit) -> Result<Option<Vec<u8>>, CatalogError> {
        self.0.set_actor(ActorId::from(feed.to_be_bytes()));
        let (key, value) = match edit {
            Edit::Title(id, title) => (format!("title/{id}"), title),
            Edit::Bookmark(item, label) => (format!("bookmark/{item}"), label),
        };
        match value {
            Some(text) => self.0.put(ROOT, key, text)?,
            None => self.0.delete(ROOT, key)?,
        }
        let change = self.0.commit().and_then(|hash| self.0.get_change_by_hash(&hash));
        Ok(change.map(|change| change.raw_bytes().to_vec()))
    }

    /// The titles that the person gave.
    pub fn titles(&self) -> Vec<(ConversationId, String)> {
        self.under("title/")
    }

    /// The bookmarks of every fork, in timeline order.
    pub fn bookmarks(&self) -> Vec<Bookmark> {
        let mut marks = self.under("bookmark/");
        marks.sort();
        marks.into_iter().map(|(item, label)| Bookmark { item, label }).collect()
    }

    fn under<K: std::str::FromStr>(&self, prefix: &str) -> Vec<(K, String)> {
        let read = |key: String| {
            let name = key.strip_prefix(prefix)?.parse().ok()?;
            let (value, _) = self.0.get(ROOT, &key).ok()??;
            Some((name, value.into_string().ok()?))
        };
        self.0.keys(ROOT).filter_map(read).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(seen: &[&Vec<u8>], feed: u64, edit: Edit) -> Vec<u8> {
        load(seen).edit(feed, edit).unwrap().unwrap()
    }

    fn load(changes: &[&Vec<u8>]) -> Catalog {
        Catalog::load(changes.iter().copied().cloned()).unwrap()
    }

    fn title(text: &str) -> Edit {
        Edit::Title(ConversationId::root([1; 16]), Some(text.into()))
    }

    #[test]
    fn edits_made_apart_merge_the_same_in_either_order() {
        let item = |text: &str| text.parse().unwrap();
        let a1 = edit(&[], 1, title("from a"));
        let a2 = edit(&[&a1], 1, Edit::Bookmark(item("20-1"), Some("later".into())));
        let b1 = edit(&[], 2, title("from b"));
        let b2 = edit(&[&b1], 2, Edit::Bookmark(item("3-1"), Some("earlier".into())));
        let (one, other) = (load(&[&a1, &a2, &b1, &b2]), load(&[&b2, &a2, &b1, &a1, &a1]));
        assert_eq!(one.titles(), other.titles());
        assert_eq!(one.bookmarks(), other.bookmarks());
        let labels: Vec<_> = one.bookmarks().into_iter().map(|mark| mark.label).collect();
        assert_eq!(labels, ["earlier", "later"]);
    }

    #[test]
    fn s3_an_edit_made_after_seeing_another_wins() {
        let first = edit(&[], 9, title("first"));
        let second = edit(&[&first], 1, title("second"));
        assert_eq!(load(&[&second, &first]).titles()[0].1, "second");
    }

    #[test]
    fn an_edit_that_changes_nothing_gives_no_change() {
        let first = edit(&[], 1, title("same"));
        assert_eq!(load(&[&first]).edit(1, title("same")).unwrap(), None);
    }
}
