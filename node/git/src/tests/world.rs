//! Machines, a remote and a stand-in for the vault, all in a scratch home.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gix::bstr::BString;

use crate::*;

const INSIDE: &str = "PAN_GIT_TEST_HOME";

const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n\
    [protocol \"file\"]\nallow = always\n[core]\nfsync = none\n[gc]\nauto = 0\n[maintenance]\nauto = false\n\
    [uploadpack]\nallowFilter = true\n";

pub const FIRST_COMMIT: &str = r"mkdir -p src/deep docs; printf 'one\ntwo\nthree\n' > a.txt; echo b > b.txt
    echo lib > src/lib.rs; echo deep > src/deep/x.rs; echo guide > docs/guide.md
    printf '*.log\nbuild/\n' > .gitignore; git add -A; git commit -qm first";

/// Runs the calling test again in a process that has an empty environment and a scratch home.
pub fn isolated(test: impl FnOnce(&World)) {
    isolated_under(&[], test);
}

/// As [`isolated`], with the process started through `wrapper`.
pub fn isolated_under(wrapper: &[&str], test: impl FnOnce(&World)) {
    if let Some(home) = env::var_os(INSIDE) {
        return test(&World::at(Path::new(&home).join("world")));
    }
    let scratch = tempfile::tempdir().unwrap();
    let home = scratch.path().canonicalize().unwrap();
    fs::write(home.join(".gitconfig"), GIT_CONFIG).unwrap();
    fs::create_dir(home.join("template")).unwrap();
    let output = Command::new("env")
        .args(wrapper)
        .arg(env::current_exe().unwrap())
        .args([std::thread::current().name().unwrap(), "--exact", "--nocapture"])
        .current_dir(&home)
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| name == "PATH" || name == "PAN_GIT_SEEDS"))
        .envs([(INSIDE, &home), ("HOME", &home), ("GIT_TEMPLATE_DIR", &home.join("template"))])
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
    println!("{said}");
}

/// Runs a shell script that must succeed, and returns what it printed.
pub fn sh(folder: &Path, script: &str) -> String {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{script}\n{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// What git says of a checkout.
pub fn verdict(root: &Path) -> String {
    sh(
        root,
        "export GIT_OPTIONAL_LOCKS=0; git status --porcelain=v2 -uall; git diff --binary; git diff --cached --binary
        if git rev-parse -q --verify HEAD; then git log --format=%H; fi
        git ls-files -z --others --exclude-standard | xargs -0 -r sh -c 'for f; do
            if [ -L \"$f\" ]; then readlink ./\"$f\"; else [ ! -x \"$f\" ] || echo executable; cksum ./\"$f\"; fi; done' sh",
    )
}

/// Every file, link and folder under `root`, with its content and change time.
pub fn contents(root: &Path) -> BTreeMap<PathBuf, (BString, i64, i64)> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(root).unwrap() {
        let path = entry.unwrap().path();
        let found = fs::symlink_metadata(&path).unwrap();
        let link = fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
        let bytes = link.or_else(|_| fs::read(&path)).unwrap_or_default();
        if found.is_dir() {
            all.extend(contents(&path));
        }
        all.insert(path, (bytes.into(), found.ctime(), found.ctime_nsec()));
    }
    all
}

pub struct World {
    pub dir: PathBuf,
    /// Every snapshot so far and its pack, oldest first.
    pub vault: RefCell<Vec<(Snapshot, Vec<u8>)>>,
    children: Cell<usize>,
}

pub struct Machine<'a> {
    world: &'a World,
    pub home: PathBuf,
    pub root: PathBuf,
    pub store: Store,
}

impl World {
    fn at(dir: PathBuf) -> Self {
        fs::create_dir(&dir).unwrap();
        Self { dir, vault: RefCell::default(), children: Cell::new(0) }
    }

    /// Another world, for a test that needs many.
    pub fn fresh(&self) -> Self {
        Self::at(self.dir.join(self.children.replace(self.children.get() + 1).to_string()))
    }

    pub fn url(&self) -> String {
        format!("file://{}/origin.git", self.dir.display())
    }

    /// A machine with no checkout yet.
    pub fn machine(&self, name: &str) -> Machine<'_> {
        let home = self.dir.join(name);
        Machine {
            world: self,
            root: home.join("app"),
            store: Store::open(&home.join("store")).unwrap(),
            home,
        }
    }

    /// A machine whose repository has no remote.
    pub fn init(&self, name: &str, script: &str) -> Machine<'_> {
        let machine = self.machine(name);
        sh(&machine.home, &format!("git init -q app; cd app; {script}"));
        machine
    }

    /// The machine that runs `script` and pushes the result to a new remote.
    pub fn first(&self, script: &str) -> Machine<'_> {
        let machine = self.init("a", script);
        let url = self.url();
        machine.sh(&format!("git init -q --bare ../../origin.git; git remote add origin {url}; git push -qu origin main"));
        machine
    }

    pub fn cloned(&self, name: &str, flags: &str) -> Machine<'_> {
        let machine = self.machine(name);
        sh(&machine.home, &format!("git clone -q {flags} {} app", self.url()));
        machine
    }

    /// Two machines with the same small project.
    pub fn pair(&self) -> (Machine<'_>, Machine<'_>) {
        (self.first(FIRST_COMMIT), self.cloned("b", ""))
    }

    pub fn snapshots(&self) -> Vec<Snapshot> {
        self.vault.borrow().iter().map(|(snapshot, _)| snapshot.clone()).collect()
    }
}

impl Machine<'_> {
    pub fn sh(&self, script: &str) -> String {
        sh(&self.root, script)
    }

    /// The same machine, working in another work tree.
    pub fn at(&self, root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            home: self.home.clone(),
            store: self.store.clone(),
            world: self.world,
        }
    }

    pub fn checkout(&self) -> Checkout {
        Checkout::discover(&self.root).unwrap().unwrap()
    }

    pub fn snapshotter(&self) -> Snapshotter {
        Snapshotter::new(&self.store, &self.checkout())
    }

    pub fn take(&self) -> Snapshot {
        self.snapshotter().take().unwrap()
    }

    /// Runs `script`, and puts a snapshot of the result into the vault.
    pub fn save(&self, script: &str) -> Snapshot {
        self.save_with(&mut self.snapshotter(), script)
    }

    pub fn save_with(&self, snapshotter: &mut Snapshotter, script: &str) -> Snapshot {
        self.sh(script);
        let snapshot = snapshotter.take().unwrap();
        let (mut pack, mut stored) = (Vec::new(), Vec::new());
        snapshotter.pack(&snapshot, &self.world.snapshots(), &mut pack).unwrap();
        ciborium::into_writer(&snapshot, &mut stored).unwrap();
        self.world
            .vault
            .borrow_mut()
            .push((ciborium::from_reader(stored.as_slice()).unwrap(), pack));
        snapshot
    }

    pub fn receive(&self) {
        for (snapshot, pack) in
            self.world.vault.borrow().iter().filter(|(snapshot, _)| !self.store.has(snapshot))
        {
            self.store.unpack(snapshot, &mut pack.as_slice()).unwrap();
        }
    }

    pub fn plan(&self, snapshot: &Snapshot) -> Plan {
        self.plan_with(snapshot, &Options::default()).unwrap()
    }

    pub fn plan_with(&self, snapshot: &Snapshot, options: &Options) -> Result<Plan> {
        self.receive();
        plan(&self.store, &self.checkout(), snapshot, &self.world.snapshots(), options)
    }

    pub fn journal(&self) -> PathBuf {
        self.home.join("journal")
    }

    pub fn apply(&self, plan: Plan) -> Result<Applied> {
        apply(plan, &self.home.join("worktrees"), &self.journal())
    }

    pub fn restore(&self, snapshot: &Snapshot) -> Applied {
        self.apply(self.plan(snapshot)).unwrap()
    }

    /// Restores `snapshot`, and has git confirm that the result is what `source` has.
    #[track_caller]
    pub fn follow(&self, source: &Machine, snapshot: &Snapshot, outcome: Outcome) -> Self {
        let applied = self.restore(snapshot);
        assert_eq!((applied.outcome, applied.spared), (outcome, Vec::new()));
        let restored = self.at(&applied.root);
        restored.assert_matches(source);
        assert!(restored.take().same_content(snapshot));
        restored
    }

    #[track_caller]
    pub fn assert_matches(&self, source: &Machine) {
        assert_eq!(verdict(&self.root), verdict(&source.root));
        self.sh("git fsck --no-dangling");
    }
}
