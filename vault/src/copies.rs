//! Second copies, as files, of the two things in the database that no peer can give back.
//!
//! Without its member list a machine would trust no peer to repair it, and without the list of
//! withheld scopes it would send what the user excluded.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::objects::name_of;
use crate::store::Store;
use crate::{Entry, EntryId, Error, Result, Scope, Vault};

pub(crate) struct Copies {
    roster: PathBuf,
    withheld: PathBuf,
}

impl Copies {
    pub fn open(vault: &Path) -> Result<Self> {
        let (roster, withheld) = (vault.join("roster"), vault.join("withheld"));
        for path in [&roster, &withheld] {
            fs::create_dir_all(path).map_err(Error::at(path))?;
        }
        Ok(Self { roster, withheld })
    }

    /// A copy that fails or is torn is made again by the next start or check.
    pub fn keep(&self, store: &Store, id: EntryId) {
        if let Ok(entry @ Entry { scope: Scope::ROSTER, .. }) = store.entry(id) {
            let _ = fs::write(self.roster.join(id.to_string()), entry.bytes());
        }
    }

    pub fn withhold(&self, scope: Scope, withheld: bool) -> Result<()> {
        let path = self.withheld.join(scope.to_string());
        match if withheld { fs::write(&path, "") } else { fs::remove_file(&path) } {
            Err(error) if withheld || error.kind() != ErrorKind::NotFound => {
                Err(Error::at(&path)(error))
            }
            _ => Ok(()),
        }
    }

    fn bytes(&self, id: EntryId) -> Option<Vec<u8>> {
        fs::read(self.roster.join(id.to_string())).ok()
    }
}

impl Vault {
    /// Makes up for whatever the database or the copies lack, and says whether the roster was mended.
    pub(crate) fn match_copies(&self) -> Result<bool> {
        let copied: BTreeSet<_> = names(&self.copies.withheld)?.into_iter().map(Scope).collect();
        let stored = self.store.lock().column("SELECT scope FROM scopes WHERE withheld", [])?;
        for &scope in copied.symmetric_difference(&BTreeSet::from_iter(stored)) {
            self.store.lock().withhold(scope, true)?;
            self.copies.withhold(scope, true)?;
        }

        let mut ids: BTreeSet<_> = names(&self.copies.roster)?.into_iter().map(EntryId).collect();
        let flushed = self.flushed();
        let stored = self.in_scope(Scope::ROSTER)?.into_iter();
        ids.extend(stored.filter(|entry| entry.seq <= flushed).map(|entry| entry.id));
        let (mut mended, mut whole) = (false, BTreeSet::new());
        for id in ids {
            let (stored, copy) = (self.entry(id).ok(), self.copies.bytes(id));
            whole.extend(stored.as_ref().map(|it| it.id));
            if stored.as_ref().map(|it| &it.bytes()[..]) == copy.as_deref() {
                continue;
            }
            match copy.and_then(|bytes| Entry::verify(bytes).ok()).filter(|it| it.id == id) {
                Some(entry) => {
                    self.put(&entry, true, &[])?;
                    self.store.lock().set_bytes(&entry)?;
                    whole.insert(id);
                    mended = true;
                }
                None => self.copies.keep(&self.store.lock(), id),
            }
        }
        // The members are worked out from this list, which goes by one of the database's indexes.
        for listed in self.in_scope(Scope::ROSTER)? {
            if !mended || self.entry(listed.id).is_ok() {
                whole.remove(&listed.id);
            }
        }
        if whole.is_empty() { Ok(mended) } else { Err(Error::DamagedDatabase) }
    }
}

fn names<const N: usize>(folder: &Path) -> Result<Vec<[u8; N]>> {
    let files = fs::read_dir(folder).map_err(Error::at(folder))?;
    Ok(files.flatten().filter_map(|file| name_of(&file)).collect())
}
