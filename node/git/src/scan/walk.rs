//! Walking a work tree beside its index, reading only the files whose status changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use gix::bstr::{BStr, BString, ByteSlice};

use super::content::{Content, Expected, Reader, is_too_large};
use super::findings::{Findings, Reading, Untracked};
use super::listing::{Lister, Listing};
use super::{Ignored, Ignores, Index, Observer, Scanner, Touched};
use crate::changes::{Entry, Indexed, Mode, State, Work};
use crate::checkout::{self, is_checkout};
use crate::error::{At, if_present};
use crate::objects::Objects;
use crate::stamp::Stamp;
use crate::{Omission, Result, paths};

const MAX_UNTRACKED_BYTES: u64 = if cfg!(test) { 1_000_000 } else { 1_000_000_000 };

pub struct Walk<'a> {
    root: &'a Path,
    index: &'a Index,
    findings: &'a mut Findings,
    ignored: &'a mut Ignored,
    observer: &'a mut dyn Observer,
    ignores: Ignores<'a>,
    reader: Reader<'a>,
    /// Readings from earlier walks. Those that no file claims are dropped with the walk.
    earlier: BTreeMap<BString, Reading>,
    /// For each index entry, whether the disk has something for it.
    seen: Vec<bool>,
    lister: Lister<'a>,
    listed_ahead: HashMap<BString, io::Result<Listing>>,
    sparse: bool,
}

impl<'a> Walk<'a> {
    pub fn new(
        root: &'a Path,
        objects: &'a Objects,
        index: &'a Index,
        findings: &'a mut Findings,
        ignored: &'a mut Ignored,
        observer: &'a mut dyn Observer,
    ) -> Result<Self> {
        Ok(Self {
            root,
            index,
            findings,
            ignored,
            observer,
            ignores: Ignores::new(objects, index)?,
            reader: Reader::new(root, objects, index),
            earlier: BTreeMap::new(),
            seen: vec![false; index.file.entries().len()],
            lister: Lister::new(root, &objects.repo, index),
            listed_ahead: HashMap::new(),
            sparse: checkout::is_sparse(&objects.repo),
        })
    }

    /// Brings the findings up to date for the `touched` paths, or for `everything`.
    pub fn run(mut self, touched: &BTreeSet<BString>, everything: bool) -> Result<()> {
        let mut starts = BTreeSet::from_iter(everything.then(BString::default));
        if everything {
            self.observer.rules_changed();
        }
        for path in touched {
            let (folder, name) = paths::split(path);
            if name == b".gitattributes" {
                let affected = paths::take_under(&mut self.findings.readings, folder);
                self.findings
                    .readings
                    .extend(affected.into_keys().map(|path| (path, Reading::STALE)));
            }
            self.findings.readings.insert(path.clone(), Reading::STALE);
            if is_rule_file(name) {
                self.observer.rules_changed();
            }
            starts
                .insert(self.start_for(if is_rule_file(name) { folder } else { path }).to_owned());
        }
        for start in &starts {
            let mut outer = [b"".as_bstr()].into_iter().chain(paths::ancestors(start));
            if start.is_empty() || !outer.any(|folder| starts.contains(folder)) {
                self.walk_from(start.as_bstr())?;
            }
        }
        self.read_untracked()
    }

    /// The outermost path on the way to `path` that is not an ordinary folder of this checkout.
    fn start_for<'p>(&mut self, path: &'p [u8]) -> &'p BStr {
        let mut is_ordinary = |folder: &BStr| {
            let location = paths::on_disk(self.root, folder);
            fs::symlink_metadata(&location).is_ok_and(|found| found.is_dir())
                && self.index.position(folder).is_none()
                && paths::is_safe(folder)
                && (!self.index.inside(folder).is_empty()
                    || !(location.join(".git").exists()
                        || self.ignores.matches(folder, true).unwrap_or(true)))
        };
        paths::ancestors(path).find(|folder| !is_ordinary(folder)).unwrap_or(path.as_bstr())
    }

    fn walk_from(&mut self, start: &BStr) -> Result<()> {
        paths::take_under(&mut self.findings.differences, start);
        paths::take_under(&mut self.findings.untracked, start);
        self.ignored.forget_under(start);
        self.earlier.extend(paths::take_under(&mut self.findings.readings, start));
        if start.is_empty() {
            if !self.observer.goes_first() {
                self.listed_ahead = self.lister.list_ahead(&self.earlier);
            }
            self.enter(start)?;
        } else {
            self.visit(start, fs::symlink_metadata(paths::on_disk(self.root, start)))?;
        }
        for position in self.index.position(start).into_iter().chain(self.index.inside(start)) {
            if !self.seen[position] && !self.index.is_overlooked(position) {
                let deleted =
                    State { index: Some(self.index.indexed(position)), work: Work::Deleted };
                self.findings.differences.insert(self.index.path(position).to_owned(), Ok(deleted));
            }
        }
        Ok(())
    }

    fn enter(&mut self, folder: &BStr) -> Result<()> {
        self.observer.entering(folder);
        let listed = self.listed_ahead.remove(folder);
        let listed = listed.unwrap_or_else(|| self.lister.list(folder, &self.earlier));
        let listed =
            if folder.is_empty() { Ok(Some(listed.at(self.root)?)) } else { if_present(listed) };
        let Ok(Listing { unchanged, others }) = listed.map(Option::unwrap_or_default) else {
            self.omit(folder, Omission::Unreadable);
            return Ok(());
        };
        unchanged.into_iter().for_each(|position| self.seen[position] = true);
        others.into_iter().try_for_each(|(path, found)| self.visit(path.as_bstr(), found))
    }

    fn visit(&mut self, path: &BStr, found: io::Result<Metadata>) -> Result<()> {
        match if_present(found) {
            Ok(Some(found)) if found.is_dir() => self.visit_folder(path)?,
            Ok(Some(found)) if found.is_file() || found.is_symlink() => {
                match self.index.position(path) {
                    Some(position) => self.visit_tracked(path, position, &found)?,
                    None => self.visit_untracked(path, &found)?,
                }
            }
            Ok(_) => {}
            Err(_) => self.omit(path, Omission::Unreadable),
        }
        Ok(())
    }

    fn visit_folder(&mut self, path: &BStr) -> Result<()> {
        let location = paths::on_disk(self.root, path);
        if let Some(position) = self.index.position(path)
            && let Indexed::Staged(Entry { mode: Mode::Submodule, id }) =
                self.index.indexed(position)
        {
            self.seen[position] = true;
            self.observer.entering(path);
            if is_checkout(&location) {
                let mut inner = Inside { folder: path, observer: self.observer };
                let scan = Scanner::new(&location).scan(&Touched::everything(), &mut inner);
                if !scan.is_ok_and(|scan| {
                    scan.snapshot.head.commit == Some(id)
                        && scan.changes.is_empty()
                        && scan.omitted.is_empty()
                }) {
                    self.omit(path, Omission::Submodule);
                }
            }
            return Ok(());
        }
        if self.index.inside(path).is_empty() {
            if self.ignores.matches(path, true)? {
                self.ignored.search(self.root, path, self.observer);
                return Ok(());
            }
            if !self.admits(path) {
                return Ok(());
            }
            if location.join(".git").exists() {
                // Removing its `.git` would make it an ordinary folder.
                self.observer.entering(path);
                if is_checkout(&location) {
                    self.omit(path, Omission::NestedRepository);
                    return Ok(());
                }
            }
        }
        self.enter(path)
    }

    fn visit_tracked(&mut self, path: &BStr, position: usize, file: &Metadata) -> Result<()> {
        let indexed = self.index.indexed(position);
        let mode = self.lister.mode(file, Some(indexed.mode()));
        let seen = &self.index.file.entry(position).stat;
        let entry = indexed.entry().filter(|entry| entry.mode == mode);
        let vouched = self.lister.is_vouched_for(position, file);
        self.seen[position] = true;
        // In a sparse checkout git looks at every file that is there.
        let hidden = if self.sparse {
            self.index.is_assumed_unchanged(position)
        } else {
            self.index.is_overlooked(position)
        };
        let expected = entry.map(|entry| Expected { blob: entry.id, size: seen.size });
        let outcome = match self.read(path, file, expected, !hidden)? {
            Content::AsIndexed if vouched => {
                self.findings.readings.remove(path);
                return Ok(());
            }
            Content::Gone => {
                self.seen[position] = false;
                return Ok(());
            }
            content => outcome(content, Some(indexed), mode),
        };
        self.findings.differences.extend(outcome.map(|outcome| (path.to_owned(), outcome)));
        Ok(())
    }

    fn visit_untracked(&mut self, path: &BStr, file: &Metadata) -> Result<()> {
        if self.ignores.matches(path, false)? {
            let matters = self.ignored.note(path, file.len()) || is_rule_file(paths::split(path).1);
            if !matters && self.earlier.contains_key(path) {
                self.observer.ignored(path);
            }
        } else if self.admits(path) {
            if is_too_large(file) {
                self.omit(path, Omission::TooLarge);
            } else {
                self.findings
                    .untracked
                    .insert(path.to_owned(), Untracked { size: file.len(), outcome: None });
            }
        }
        Ok(())
    }

    /// Whether a path that is neither tracked nor ignored belongs in a snapshot.
    fn admits(&mut self, path: &BStr) -> bool {
        let is_safe = paths::is_safe(path);
        if !is_safe {
            self.omit(path, Omission::UnsafeName);
        }
        is_safe
    }

    /// Reads the untracked files that fit, smallest first, so that sources come before data.
    fn read_untracked(&mut self) -> Result<()> {
        let mut untracked = std::mem::take(&mut self.findings.untracked);
        let mut by_size: Vec<_> = untracked.iter_mut().collect();
        by_size.sort_by_key(|(_, file)| file.size);
        let (mut total, mut gone) = (0, Vec::new());
        for (path, file) in by_size {
            total += file.size;
            if total > MAX_UNTRACKED_BYTES {
                file.outcome = None;
            } else if file.outcome.is_none() {
                let found = fs::symlink_metadata(paths::on_disk(self.root, path));
                if let Some(found) =
                    found.ok().filter(|found| found.is_file() || found.is_symlink())
                {
                    file.outcome = outcome(
                        self.read(path.as_bstr(), &found, None, true)?,
                        None,
                        self.lister.mode(&found, None),
                    );
                }
                if file.outcome.is_none() {
                    gone.push(path.clone());
                }
            }
        }
        for path in gone {
            untracked.remove(&path);
        }
        self.findings.untracked = untracked;
        Ok(())
    }

    /// Reads a file, unless an earlier reading still holds.
    fn read(
        &mut self,
        path: &BStr,
        file: &Metadata,
        expected: Option<Expected>,
        keep: bool,
    ) -> Result<Content> {
        let stamp = Stamp::of(file);
        let holds = |reading: &Reading| {
            let fits = match reading.content {
                Content::Kept(_) => keep,
                Content::Different => !keep,
                Content::AsIndexed | Content::TooLarge => true,
                Content::Gone | Content::Unreadable => false,
            };
            fits && reading.stamp == Some(stamp) && reading.expected == expected
        };
        let reading = match self.earlier.remove(path).filter(holds) {
            Some(reading) => reading,
            None => {
                let stamp = stamp.is_settled().then_some(stamp);
                Reading { stamp, expected, content: self.reader.read(path, file, expected, keep)? }
            }
        };
        let content = reading.content;
        self.findings.readings.insert(path.to_owned(), reading);
        Ok(content)
    }

    /// Leaves `path` behind, so that nothing tracked in it counts as deleted.
    fn omit(&mut self, path: &BStr, why: Omission) {
        for position in self.index.position(path).into_iter().chain(self.index.inside(path)) {
            self.seen[position] = true;
        }
        self.findings.differences.insert(path.to_owned(), Err(why));
    }
}

/// Reports the folders of a submodule under their paths in the outer checkout.
struct Inside<'a> {
    folder: &'a BStr,
    observer: &'a mut dyn Observer,
}

impl Observer for Inside<'_> {
    fn entering(&mut self, folder: &BStr) {
        if !folder.is_empty() {
            self.observer.entering(paths::join(self.folder, folder).as_bstr());
        }
    }
}

/// Whether a file of this name changes what the rest of its folder means.
fn is_rule_file(name: &[u8]) -> bool {
    matches!(name, b".gitignore" | b".gitattributes" | b".git")
}

fn outcome(
    content: Content,
    index: Option<Indexed>,
    mode: Mode,
) -> Option<Result<State, Omission>> {
    match content {
        Content::AsIndexed | Content::Gone => None,
        Content::Kept(id) => Some(Ok(State { index, work: Work::Raw(Entry { mode, id }) })),
        Content::TooLarge => Some(Err(Omission::TooLarge)),
        Content::Different => Some(Err(Omission::Hidden)),
        Content::Unreadable => Some(Err(Omission::Unreadable)),
    }
}
