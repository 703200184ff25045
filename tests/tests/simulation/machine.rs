//! One simulated machine: what its disk holds, and what a crash takes with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::{Arc, mpsc};

use pan_index::{Index, View};
use pan_model::{Key, Position};
use pan_sync::replica::{Node, Replica, Timer};
use pan_vault::{Change, EntryId, Identity, MachineId, Role, Scope, Vault};
use rand::RngExt;
use rand::rngs::StdRng;
use tempfile::TempDir;

pub struct Machine {
    pub id: MachineId,
    pub role: Role,
    /// `None` while it is down.
    pub process: Option<Process>,
    /// Everything that was ever on its disk.
    pub ever_flushed: BTreeSet<EntryId>,
    /// The same, less what went when a backup was restored.
    pub flushed: BTreeSet<EntryId>,
    /// What was on its disk at its last backup.
    pub backup: Option<BTreeSet<EntryId>>,
    /// How far its clock is ahead, in milliseconds.
    pub skew: i64,
    name: String,
    folder: TempDir,
}

pub struct Process {
    pub node: Node,
    pub vault: Arc<Vault>,
    pub replica: Replica,
    /// A keeper has none.
    pub index: Option<Index>,
    pub changes: mpsc::Receiver<Change>,
    pub timers: Vec<Timer>,
    pub flush_due: bool,
    /// How likely its flushes are to be the next step.
    pub disk_speed: u32,
    pub sessions: BTreeMap<Scope, (Key, Position)>,
    pub presence: BTreeMap<MachineId, Vec<u8>>,
    pub own_presence: Option<Vec<u8>>,
    pub receiving: bool,
    /// How far `flushed` has followed the vault.
    noted: i64,
}

impl Machine {
    pub fn new(number: usize, role: Role, rng: &mut StdRng) -> Self {
        // Crashes are simulated, so waiting for a real disk would add nothing.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let key = folder.path().join("key");
        let id = Identity::from_seed(rng.random()).saved(&key).unwrap().machine();
        let name = format!("m{number}");
        let (ever_flushed, flushed) = Default::default();
        let mut machine = Self {
            id,
            role,
            process: None,
            ever_flushed,
            flushed,
            backup: None,
            skew: 0,
            name,
            folder,
        };
        machine.start(rng);
        machine
    }

    pub fn start(&mut self, rng: &mut StdRng) {
        let (folder, feed) = (self.folder.path(), rng.random());
        let identity = Identity::load_or_create(&folder.join("key")).unwrap();
        let vault = Arc::new(Vault::open(&folder.join("vault"), identity, feed).unwrap());
        vault.introduce(&self.name, self.role).unwrap();
        let (tell, changes) = mpsc::channel();
        vault.listen(move |change| _ = tell.send(change.clone()));
        let index = || Index::open(&folder.join("index"), vault.clone()).unwrap();
        self.process = Some(Process {
            node: Node { machine: self.id, feed },
            replica: Replica::new(vault.clone()),
            index: (self.role == Role::Full).then(index),
            vault,
            changes,
            timers: Vec::new(),
            flush_due: false,
            disk_speed: [1, 10][rng.random_range(0..2)],
            sessions: BTreeMap::new(),
            presence: BTreeMap::new(),
            own_presence: None,
            receiving: false,
            noted: 0,
        });
    }

    /// Ends the process; a power cut also takes whatever was not flushed.
    pub fn crash(&mut self, power_cut: bool) {
        self.note_flushed();
        let process = self.process.take().expect("it is up");
        if power_cut {
            process.vault.lose_unflushed().unwrap();
        }
    }

    /// Copies its vault, as a backup program would between two writes.
    pub fn back_up(&mut self) {
        self.flush();
        self.note_flushed();
        self.backup = Some(self.flushed.clone());
        replace(&self.folder.path().join("backup"), &self.folder.path().join("vault"));
    }

    /// Puts the backup in place while the machine is down. The index stays as it was.
    pub fn restore(&mut self) {
        self.flushed.clone_from(self.backup.as_ref().expect("it has a backup"));
        replace(&self.folder.path().join("vault"), &self.folder.path().join("backup"));
    }

    pub fn up(&self) -> &Process {
        self.process.as_ref().expect("it is up")
    }

    pub fn up_mut(&mut self) -> &mut Process {
        self.process.as_mut().expect("it is up")
    }

    pub fn vault(&self) -> &Vault {
        &self.up().vault
    }

    pub fn view<T>(&self, read: impl FnOnce(View<'_>) -> pan_index::Result<T>) -> T {
        self.up().index.as_ref().expect("it has keys").read(read).unwrap()
    }

    pub fn flush(&mut self) {
        self.vault().flush().unwrap();
    }

    /// Does a node's chores: indexing what has come, and dropping what is superseded.
    pub fn tidy(&mut self) {
        self.note_flushed();
        let Process { vault, index, .. } = self.up();
        let Some(index) = index else {
            for (new, old) in vault.superseding().unwrap() {
                vault.supersede(new.id, &old).unwrap();
            }
            return;
        };
        index.apply(&index.outstanding().unwrap().0, Vec::new()).unwrap();
        index.retire().unwrap();
    }

    /// Call before entries can be dropped.
    pub fn note_flushed(&mut self) {
        let (vault, flushed) = (self.up().vault.clone(), self.vault().flushed());
        if std::mem::replace(&mut self.up_mut().noted, flushed) == flushed {
            return;
        }
        let entries = vault.listing().unwrap().into_iter().map(|entry| (entry.id, entry.seq));
        let live = vault.live_data().unwrap().into_iter().map(|entry| (entry.id, entry.seq));
        for (id, _) in entries.chain(live).filter(|&(_, seq)| seq <= flushed) {
            self.flushed.insert(id);
            self.ever_flushed.insert(id);
        }
    }
}

fn replace(folder: &Path, by: &Path) {
    let _ = fs::remove_dir_all(folder);
    for found in walkdir::WalkDir::new(by) {
        let found = found.unwrap();
        let to = folder.join(found.path().strip_prefix(by).unwrap());
        if found.file_type().is_dir() {
            fs::create_dir_all(to).unwrap();
        } else {
            fs::copy(found.path(), to).unwrap();
        }
    }
}
