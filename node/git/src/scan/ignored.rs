//! Noting the ignored files that a snapshot names or carries, and reading those that it carries.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use gix::bstr::{BStr, BString, ByteSlice};

use super::Observer;
use super::content::keep_raw;
use crate::carry::{CarriedFile, MAX_CARRIED_BYTES, MAX_CARRIED_FILES, Patterns};
use crate::checkout::is_checkout;
use crate::objects::Objects;
use crate::{LeftBehind, Omission, Result, paths};

const MAX_CONFIG_NAMES: usize = 50;

/// What walks have found of ignored files, kept from one to the next.
pub struct Ignored {
    config: Patterns,
    carry: Patterns,
    named: BTreeMap<BString, ()>,
    /// The size of each file on the carry list, and its reading once it is known to fit.
    wanted: BTreeMap<BString, (u64, Option<CarriedFile>)>,
}

impl Ignored {
    pub fn new(carry: &[String]) -> Self {
        Self {
            config: Patterns::config(),
            carry: Patterns::new(carry),
            named: BTreeMap::new(),
            wanted: BTreeMap::new(),
        }
    }

    pub fn forget_under(&mut self, path: &[u8]) {
        paths::take_under(&mut self.named, path);
        paths::take_under(&mut self.wanted, path);
    }

    /// Notes an ignored file, and says whether its content matters.
    pub fn note(&mut self, path: &BStr, size: u64) -> bool {
        if self.config.names(path) && paths::is_safe(path) {
            self.named.insert(path.to_owned(), ());
        }
        self.want(path, size)
    }

    /// Looks in an ignored folder, only as far as the carry list leads.
    pub fn search(&mut self, root: &Path, folder: &BStr, observer: &mut dyn Observer) {
        let location = paths::on_disk(root, folder);
        if !self.carry.leads_into(folder) || !paths::is_safe(folder) || is_checkout(&location) {
            return;
        }
        observer.entering(folder);
        let entries = fs::read_dir(location).into_iter().flatten().flatten();
        let listed: Vec<_> =
            entries.filter_map(|entry| Some((entry.file_name(), entry.metadata().ok()?))).collect();
        for (name, found) in listed {
            let path = paths::join(folder, name.as_encoded_bytes());
            if found.is_dir() {
                self.search(root, path.as_bstr(), observer);
            } else if !(found.is_file() || found.is_symlink())
                || !self.want(path.as_bstr(), found.len())
            {
                observer.ignored(path.as_bstr());
            }
        }
    }

    /// The files that look like configuration, the shallowest first.
    pub fn config(&self) -> Vec<String> {
        let mut names: Vec<_> = self.named.keys().collect();
        names.sort_by_key(|path| paths::ancestors(path).count());
        let text = names.into_iter().filter_map(|path| path.to_str().ok());
        text.take(MAX_CONFIG_NAMES).map(str::to_owned).collect()
    }

    /// Reads the files on the carry list that fit, and names the rest.
    pub fn carried(
        &mut self,
        root: &Path,
        objects: &Objects,
    ) -> Result<(Vec<CarriedFile>, Vec<LeftBehind>)> {
        let mut by_size: Vec<_> = self.wanted.iter_mut().collect();
        by_size.sort_by_key(|(_, (size, _))| *size);
        let (mut files, mut left, mut total) = (Vec::new(), Vec::new(), 0);
        for (path, (size, reading)) in by_size {
            total = size.saturating_add(total);
            let fits = total <= MAX_CARRIED_BYTES && files.len() < MAX_CARRIED_FILES;
            if !fits {
                *reading = None;
            } else if reading.is_none() {
                *reading = read_carried(root, objects, path)?;
            }
            let why = if fits { Omission::Unreadable } else { Omission::CarryLimit };
            match reading {
                Some(file) => files.push(file.clone()),
                None => left.push(LeftBehind { path: path.to_string(), why }),
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((files, left))
    }

    fn want(&mut self, path: &BStr, size: u64) -> bool {
        let wanted = self.carry.matches(path, false) && paths::is_safe(path);
        if wanted {
            self.wanted.insert(path.to_owned(), (size, None));
        }
        wanted
    }
}

/// Keeps the file at `path` for carrying; `None` if it cannot be read.
pub fn read_carried(root: &Path, objects: &Objects, path: &BString) -> Result<Option<CarriedFile>> {
    Ok(keep_raw(root, objects, path)?.map(|(blob, file)| CarriedFile {
        path: path.clone(),
        permissions: file.is_file().then(|| file.mode() & 0o777),
        blob,
    }))
}
