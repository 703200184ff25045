//! pan's own folder, the only place it writes to unasked.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use pan_model::api::Failure;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const SOCKET: &str = "node.sock";
/// A file that is there from `pan down` until the next start.
pub(crate) const STOPPED: &str = "stopped";

/// All that pan keeps in its home, besides worktrees and the link to the program. The user may have
/// other things there, so a wipe takes only these.
const FILES: &str = "machine.key index.db index.db-wal index.db-shm index.db-journal addresses token \
    first-run stopped config.toml node.log node.lock node.sock guards.lock pan.link choices.json \
    exclusions.json moving.json ports.json projects.json remote.json resumes.json stores.json \
    worktrees.json";
const FOLDERS: &str =
    "vault code conversations pending journal staging scratch sandbox offers stores";

/// `$PAN_HOME`, or `~/.pan`.
#[derive(Clone, Debug)]
pub struct Home {
    folder: PathBuf,
    user: PathBuf,
}

impl Home {
    /// Finds the folder by the environment, making it if need be. Only its owner may enter it.
    pub fn find() -> std::result::Result<Self, Failure> {
        let user = std::env::home_dir()
            .ok_or_else(|| Failure::new("There is no home folder.").hint("Set HOME."))?;
        let given = std::env::var_os("PAN_HOME").filter(|folder| !folder.is_empty());
        let folder = given.map_or_else(|| user.join(".pan"), PathBuf::from);
        let prepare = || {
            fs::create_dir_all(&folder)?;
            if fs::metadata(&folder)?.permissions().mode() & 0o077 != 0 {
                fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
            }
            folder.canonicalize()
        };
        Ok(Self {
            folder: prepare().map_err(Error::at(&folder))?,
            user: user.canonicalize().unwrap_or(user),
        })
    }

    /// The folder itself.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// The user's home folder, with links resolved.
    pub fn user(&self) -> &Path {
        &self.user
    }

    /// Where a node in the background logs.
    pub fn log(&self) -> PathBuf {
        self.join("node.log")
    }

    /// Connects to the running node.
    pub fn connect(&self) -> io::Result<UnixStream> {
        self.at_socket(|path| UnixStream::connect(path))
    }

    /// Whether the last node was asked to stop, and so no other machine should start one.
    pub fn was_stopped(&self) -> bool {
        self.join(STOPPED).exists()
    }

    /// Takes the lock that a node holds for its life; `None` if one has it.
    pub fn lock(&self) -> std::result::Result<Option<File>, Failure> {
        let path = self.join("node.lock");
        let file =
            File::options().append(true).create(true).open(&path).map_err(Error::at(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::at(&path)(error).into()),
        }
    }

    /// A link to the binary that the last node ran, by which agents and their hooks call it.
    pub(crate) fn program(&self) -> PathBuf {
        self.programs().join("pan")
    }

    /// The folder of that link, which holds nothing else.
    pub(crate) fn programs(&self) -> PathBuf {
        self.folder.join("bin")
    }

    /// Points the link at the running binary, with no moment in which there is none.
    pub(crate) fn link_program(&self) -> Result<()> {
        let (link, draft) = (self.program(), self.join("pan.link"));
        let point = || {
            let binary = std::env::current_exe()?.canonicalize()?;
            // The binary itself may have been installed there.
            if link.canonicalize().is_ok_and(|target| target == binary) {
                return Ok(());
            }
            fs::create_dir_all(self.programs())?;
            let _ = fs::remove_file(&draft);
            std::os::unix::fs::symlink(binary, &draft)?;
            fs::rename(&draft, &link)
        };
        point().map_err(Error::at(&link))
    }

    /// Where pan makes worktrees.
    pub(crate) fn worktrees(&self) -> PathBuf {
        self.folder.join("worktrees")
    }

    /// Makes it ready for a node, which holds the lock. The first refuses folders of the user's
    /// that pan would take for its own, and one day empty.
    pub(crate) fn move_in(&self) -> Result<()> {
        let signs = ["machine.key", "vault/entries.db", "first-run"];
        let is_new = !signs.into_iter().any(|name| self.join(name).exists());
        let mut folders = FOLDERS.split_whitespace().map(|name| self.join(name));
        if let Some(taken) = folders.find(|folder| is_new && folder.exists()) {
            let message =
                format!("pan would write into {}, which is not its own.", taken.display());
            return Err(Failure::new(message).hint("Set PAN_HOME to a new folder.").into());
        }
        self.remove_folder("scratch")
    }

    /// A folder that goes when it is dropped, or after a crash at the next start.
    pub(crate) fn scratch(&self) -> Result<tempfile::TempDir> {
        let all = self.join("scratch");
        fs::create_dir_all(&all).and_then(|()| tempfile::tempdir_in(&all)).map_err(Error::at(&all))
    }

    /// The path of something that [`is_own`], or is inside such a folder.
    pub(crate) fn join(&self, name: &str) -> PathBuf {
        debug_assert!(
            name.split('/').next().is_some_and(is_own),
            "a name is missing from FILES or FOLDERS"
        );
        self.folder.join(name)
    }

    /// Listens for clients. The caller holds the lock, so a socket that is there is a dead node's.
    pub(crate) fn listen(&self) -> Result<UnixListener> {
        let path = self.join(SOCKET);
        let _ = fs::remove_file(&path);
        let listen = || {
            let listener = self.at_socket(|path| UnixListener::bind(path))?;
            fs::set_permissions(&path, Permissions::from_mode(0o600))?;
            listener.set_nonblocking(true)?;
            Ok(listener)
        };
        listen().map_err(Error::at(&path))
    }

    /// A small file's text; `None` if there is no such file.
    pub(crate) fn read(&self, name: &str) -> Result<Option<String>> {
        let path = self.join(name);
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(Error::at(&path)),
        }
    }

    /// What a small file of pan's own holds; `None` if there is no such file.
    pub(crate) fn read_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let parsed = self.read(name)?.map(|text| serde_json::from_str(&text)).transpose();
        parsed.map_err(|error| Error::at(&self.join(name))(error.into()))
    }

    /// Removes a file, if it is there.
    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        let path = self.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(Error::at(&path)),
        }
    }

    /// Removes a folder with all that is in it, if it is there.
    pub(crate) fn remove_folder(&self, name: &str) -> Result<()> {
        let path = self.join(name);
        match fs::remove_dir_all(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(Error::at(&path)),
        }
    }

    /// Replaces a small file, all at once and durably. A link is followed, as a dotfile manager expects.
    pub(crate) fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.join(name);
        let path = path.canonicalize().unwrap_or(path);
        let write = || {
            let folder = path.parent().unwrap_or(&self.folder);
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            File::open(folder)?.sync_all()
        };
        write().map_err(Error::at(&path))
    }

    /// A socket's path may be only about 100 bytes, so a deep one is named from within its folder.
    fn at_socket<T>(&self, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let path = self.join(SOCKET);
        if SocketAddr::from_pathname(&path).is_ok() {
            return open(&path);
        }
        let before = std::env::current_dir();
        std::env::set_current_dir(&self.folder)?;
        let opened = open(Path::new(SOCKET));
        before.map_or(Ok(()), std::env::set_current_dir)?;
        opened
    }
}

/// Whether what has this name in a home is pan's.
pub(crate) fn is_own(name: &str) -> bool {
    let is_older_log = name.strip_prefix("node.log.").is_some_and(|it| it.parse::<u8>().is_ok());
    is_older_log
        || FILES.split_whitespace().chain(FOLDERS.split_whitespace()).any(|own| own == name)
}
