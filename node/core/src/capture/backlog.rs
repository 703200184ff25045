//! The files that wait for the import workers, newest first.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use pan_model::Harness;
use parking_lot::{Condvar, Mutex};

/// The time given to a side file that waits for its transcript, which puts it last.
const LAST: i64 = i64::MIN;

pub struct Backlog {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    folders: BTreeSet<PathBuf>,
    /// Each with whether it is being written now, and so goes ahead of the files.
    stores: BTreeMap<Harness, bool>,
    files: BTreeSet<(i64, PathBuf)>,
    /// The first scan has not ended, so how much there is to do is not known.
    is_starting: bool,
    is_scanning: bool,
    /// How many workers are on a file or a store.
    busy: u32,
    done: u32,
}

pub enum Work {
    Scan(Vec<PathBuf>),
    Rows(Harness),
    File { path: PathBuf, is_last_try: bool },
}

impl Default for Backlog {
    fn default() -> Self {
        Self {
            state: Mutex::new(State { is_starting: true, ..State::default() }),
            changed: Condvar::new(),
        }
    }
}

impl Backlog {
    pub fn scan(&self, folders: Vec<PathBuf>) {
        self.state.lock().folders.extend(folders);
        self.changed.notify_one();
    }

    pub fn read_rows(&self, harness: Harness, is_live: bool) {
        *self.state.lock().stores.entry(harness).or_default() |= is_live;
        self.changed.notify_one();
    }

    pub fn add(&self, modified_at: i64, path: PathBuf) {
        self.state.lock().files.insert((modified_at.max(LAST + 1), path));
        self.changed.notify_one();
    }

    pub fn add_last(&self, path: PathBuf) {
        self.state.lock().files.insert((LAST, path));
        self.changed.notify_one();
    }

    pub fn waiting_since(&self, at: i64) -> Vec<PathBuf> {
        self.state
            .lock()
            .files
            .range((at, PathBuf::new())..)
            .map(|(_, path)| path.clone())
            .collect()
    }

    pub fn next(&self) -> Work {
        let mut state = self.state.lock();
        loop {
            // One scan at a time, so that the folders that change meanwhile are scanned once.
            if !state.folders.is_empty() && !state.is_scanning {
                state.is_scanning = true;
                return Work::Scan(std::mem::take(&mut state.folders).into_iter().collect());
            }
            // Each file of a store asks for the whole of it, so an import reads it once, after them all.
            let is_alone = state.busy == 0 && !state.is_scanning;
            let is_due =
                |&(_, &is_live): &(&Harness, &bool)| is_live || is_alone && state.files.is_empty();
            if let Some((&harness, _)) = state.stores.iter().find(is_due) {
                state.stores.remove(&harness);
                state.busy += 1;
                return Work::Rows(harness);
            }
            // A scan may yet find a newer file, and another worker may be on a side file's transcript.
            let may_begin = |&(at, _): &(i64, _)| is_alone || at != LAST && !state.is_starting;
            if state.files.last().is_some_and(may_begin)
                && let Some((at, path)) = state.files.pop_last()
            {
                state.busy += 1;
                return Work::File { path, is_last_try: at == LAST };
            }
            self.changed.wait(&mut state);
        }
    }

    /// Ends the work that [`Backlog::next`] gave, and says whether the progress changed.
    pub fn finish(&self, was_scan: bool) -> bool {
        let mut state = self.state.lock();
        if !state.files.is_empty() {
            self.changed.notify_all();
        }
        if was_scan {
            state.is_scanning = false;
            return std::mem::take(&mut state.is_starting);
        }
        state.busy -= 1;
        state.done = if state.files.is_empty() && state.busy == 0 { 0 } else { state.done + 1 };
        true
    }

    pub fn progress(&self) -> Option<(u32, u32)> {
        let state = self.state.lock();
        let left = (state.files.len() + state.stores.len()) as u32 + state.busy;
        (state.is_starting || left > 0).then_some((state.done, state.done + left))
    }
}
