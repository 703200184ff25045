//! What the person decided, merged as a CRDT: a flat map of texts.
//!
//! Keys are flat, because two machines that each create the same nested map hide each other's fields.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use automerge::transaction::Transactable;
use automerge::{ActorId, AutoCommit, ROOT, ReadDoc};
use serde::{Deserialize, Serialize};

use crate::ItemId;
use crate::api::Bookmark;
use crate::change::is_modest;

/// One scope's automerge document.
pub struct Catalog {
    document: AutoCommit,
    /// The authors of changes that have no effect yet.
    waiting: BTreeSet<ActorId>,
    facts: Facts,
}

/// Sets one key, or removes it.
pub struct Edit {
    pub(crate) key: String,
    pub(crate) value: Option<String>,
}

/// What a catalog says, without its history. A key that machines set apart has each value, the winner last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts(BTreeMap<String, Vec<String>>);

/// Changes that automerge refuses.
#[derive(Debug, thiserror::Error)]
#[error("the catalog is damaged")]
pub struct CatalogError(#[source] Option<automerge::AutomergeError>);

impl From<automerge::AutomergeError> for CatalogError {
    fn from(error: automerge::AutomergeError) -> Self {
        Self(Some(error))
    }
}

impl Catalog {
    /// Merges changes given in any order; one whose predecessors are missing has no effect yet.
    pub fn load(changes: impl IntoIterator<Item = Vec<u8>>) -> Result<Self, CatalogError> {
        let read = |bytes| contained(|| automerge::Change::from_bytes(bytes)).ok()?.ok();
        // An unreadable one costs only itself.
        let changes =
            changes.into_iter().filter(|bytes| is_modest(bytes)).filter_map(read).collect();
        contained(|| Self::merge(changes))?
    }

    fn merge(changes: Vec<automerge::Change>) -> Result<Self, CatalogError> {
        let mut document = AutoCommit::new();
        let authors = Vec::from_iter(changes.iter().map(|it| (it.hash(), it.actor_id().clone())));
        // One batch, since applying them one by one is quadratic.
        document.apply_changes(changes)?;
        let mut waiting = BTreeSet::new();
        if !document.get_missing_deps(&[]).is_empty() {
            let is_waiting = |(hash, _): &(_, _)| document.get_change_by_hash(hash).is_none();
            waiting.extend(authors.into_iter().filter(is_waiting).map(|(_, author)| author));
        }
        let facts = Facts::of(&document);
        Ok(Self { document, waiting, facts })
    }

    /// Makes edits as `feed`, and gives the one change to store unless they changed nothing.
    pub fn edit(&mut self, feed: u64, edits: Vec<Edit>) -> Result<Option<Vec<u8>>, CatalogError> {
        // An author's next change would take the number of one that waits, and the two could never be merged.
        let mut author = feed.to_be_bytes().to_vec();
        while self.waiting.contains(&ActorId::from(&author[..])) {
            author.push(0);
        }
        self.document.set_actor(author.into());
        for Edit { key, value } in edits {
            match value {
                Some(text) => self.document.put(ROOT, key, text)?,
                None => self.document.delete(ROOT, key)?,
            }
        }
        let change =
            self.document.commit().and_then(|hash| self.document.get_change_by_hash(&hash));
        self.facts = Facts::of(&self.document);
        match change.map(|change| change.raw_bytes().to_vec()) {
            Some(change) if !is_modest(&change) => Err(CatalogError(None)),
            change => Ok(change),
        }
    }

    /// What it says now.
    pub fn facts(&self) -> Facts {
        self.facts.clone()
    }
}

/// Runs automerge on what another machine wrote. It panics on some changes that make no sense,
/// which would otherwise stop every node that has one, at every start.
fn contained<T>(work: impl FnOnce() -> T) -> Result<T, CatalogError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| CatalogError(None))
}

impl Edit {
    /// Sets a bookmark's label, or removes the bookmark.
    pub fn bookmark(item: ItemId, label: Option<String>) -> Self {
        Self { key: format!("bookmark/{item}"), value: label }
    }
}

impl Facts {
    fn of(document: &AutoCommit) -> Self {
        let read = |key: String| {
            let values = document.get_all(ROOT, &key).unwrap_or_default();
            (key, values.into_iter().filter_map(|(value, _)| value.into_string().ok()).collect())
        };
        Self(document.keys(ROOT).map(read).collect())
    }

    /// The bookmarks of every fork, in timeline order, without what only a transcript tells.
    pub fn bookmarks(&self) -> Vec<Bookmark> {
        let mark = |(item, label): (&str, &str)| {
            Some(Bookmark { item: item.parse().ok()?, label: label.into(), at: None, gone: false })
        };
        let mut marks: Vec<_> = self.under("bookmark/").filter_map(mark).collect();
        marks.sort_by_key(|mark| mark.item);
        marks
    }

    /// Whether an edit would change nothing.
    pub fn has(&self, edit: &Edit) -> bool {
        self.values(&edit.key) == edit.value.as_slice()
    }

    pub(crate) fn values(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// The winning values of the keys with a prefix, by the rest of the key.
    pub(crate) fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0
            .range(prefix.to_owned()..)
            .map_while(move |(key, values)| Some((key.strip_prefix(prefix)?, values)))
            .filter_map(|(name, values)| Some((name, values.last()?.as_str())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ConversationId, Decision, Decisions};

    fn id() -> ConversationId {
        ConversationId::root([1; 16])
    }

    fn edit(seen: &[&Vec<u8>], feed: u64, edits: Vec<Edit>) -> Vec<u8> {
        load(seen).edit(feed, edits).unwrap().unwrap()
    }

    fn load(changes: &[&Vec<u8>]) -> Catalog {
        Catalog::load(changes.iter().copied().cloned()).unwrap()
    }

    fn decided(changes: &[&Vec<u8>]) -> Decisions {
        load(changes).facts().decisions(id())
    }

    fn title(text: &str) -> Vec<Edit> {
        vec![Decision::Title(Some(text.into())).edit(id())]
    }

    #[test]
    fn edits_made_apart_merge_the_same_in_either_order() {
        let mark = |item: &str, label: &str| {
            vec![Edit::bookmark(item.parse().unwrap(), Some(label.into()))]
        };
        let a1 = edit(&[], 1, title("from a"));
        let a2 = edit(&[&a1], 1, mark("20-1", "later"));
        let b1 = edit(&[], 2, title("from b"));
        let b2 = edit(&[&b1], 2, mark("3-1", "earlier"));
        let (one, other) = (load(&[&a1, &a2, &b1, &b2]), load(&[&b2, &a2, &b1, &a1, &a1]));
        assert_eq!(one.facts(), other.facts());
        let labels: Vec<_> = one.facts().bookmarks().into_iter().map(|mark| mark.label).collect();
        assert_eq!(labels, ["earlier", "later"]);
    }

    #[test]
    fn s3_an_edit_made_after_seeing_another_wins() {
        let first = edit(&[], 9, title("first"));
        let second = edit(&[&first], 1, title("second"));
        assert_eq!(decided(&[&second, &first]).title.unwrap(), "second");
    }

    #[test]
    fn of_decisions_made_apart_a_lock_holds_and_every_look_counts() {
        let [early, late] = ["3-1", "20-1"].map(|item| item.parse().unwrap());
        let edits = |locked, seen| {
            vec![Decision::Locked(locked).edit(id()), Decision::Seen(seen).edit(id())]
        };
        let (a, b) = (edit(&[], 1, edits(true, late)), edit(&[], 2, edits(false, early)));
        let merged = decided(&[&a, &b]);
        assert!(merged.locked && merged.seen.contains(&late));
        let unlocked = edit(&[&a, &b], 2, edits(false, late));
        assert!(!decided(&[&a, &b, &unlocked]).locked);
    }

    #[test]
    fn an_edit_made_while_an_earlier_one_waits_for_a_set_aside_change_merges_with_it() {
        let set_aside = edit(&[], 1, title("of the removed machine"));
        let waiting = edit(&[&set_aside], 2, vec![Decision::Locked(true).edit(id())]);
        let later = edit(&[&waiting], 2, title("later"));
        assert_eq!(decided(&[&waiting, &later]).title.unwrap(), "later");
        let all = decided(&[&set_aside, &waiting, &later]);
        assert_eq!((all.locked, &*all.title.unwrap()), (true, "later"));
    }

    #[test]
    fn an_edit_that_changes_nothing_gives_no_change() {
        let first = edit(&[], 1, title("same"));
        assert_eq!(load(&[&first]).edit(1, title("same")).unwrap(), None);
    }
}
