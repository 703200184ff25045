//! The way in for a command in an agent's sandbox, which may read files but neither connect nor write.
//!
//! A named pipe takes writes even on a read-only mount. Each line on it is a random name and a
//! request, and the reply appears as a file of that name; the name alone removes the file. Only
//! requests that read conversations, or defer a prompt for the asker's own or hand it off, are answered,
//! so no reply holds the dashboard's token.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pan_model::api::{Failure, Request};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use tokio::io::BufReader;
use tokio::net::unix::pipe::Receiver;
use tokio::time::timeout;

use crate::Home;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::requests::{Caller, answer};
use crate::socket::read_line;

const FOLDER: &str = "sandbox";
const PIPE: &str = "requests";
const MAX_LINE: usize = 1 << 20;
/// How many replies, and for how long, wait for commands that may have been killed.
const MAX_WAITING: usize = 32;
const PATIENCE: Duration = Duration::from_secs(60);

/// A sandboxed command's line to the node.
pub struct SandboxLine {
    folder: PathBuf,
    pipe: File,
}

/// The node's side.
pub(crate) struct Door {
    folder: PathBuf,
    pipe: BufReader<Receiver>,
    /// Keeps the pipe from ending whenever a command leaves.
    _writer: File,
}

/// Whether a sandboxed command may make this request.
pub(crate) fn allows(request: &Request) -> bool {
    matches!(
        request,
        Request::Inside { .. }
            | Request::Conversation { .. }
            | Request::List { .. }
            | Request::Search { .. }
            | Request::Summary { .. }
            | Request::Timeline { .. }
            | Request::Handoff { .. }
            | Request::Successor { .. }
            | Request::Defer { .. }
    )
}

/// What a sandboxed command is told when it wants more.
pub fn refusal() -> Failure {
    Failure::new("This command cannot run inside a sandbox.").hint(
        "There, pan offers `conv current`, `conv list`, `conv defer self`, `handoff self`, `fork self` (a summary), `conv show` (without --follow), `conv summary` and `search`.",
    )
}

impl SandboxLine {
    /// Fails unless a node is listening.
    pub fn open(home: &Home) -> io::Result<Self> {
        let folder = home.join(FOLDER);
        let pipe = open(&folder, OFlags::WRONLY)?;
        rustix::io::ioctl_fionbio(&pipe, false)?;
        Ok(Self { folder, pipe })
    }

    /// Sends a request, which is one line of JSON, and waits for the reply.
    pub fn call(&mut self, request: &str) -> io::Result<String> {
        let name = Self::name(rand::random());
        self.send(&format!("{name} {request}"))?;
        let (began, file) = (Instant::now(), self.folder.join(&name));
        while !file.try_exists()? {
            if began.elapsed() > PATIENCE {
                return Err(io::ErrorKind::TimedOut.into());
            }
            self.pause((began.elapsed() / 8).clamp(Duration::from_millis(1), PATIENCE / 600))?;
        }
        let reply = fs::read_to_string(file)?;
        let _ = self.send(&name);
        Ok(reply)
    }

    fn name(number: u128) -> String {
        format!("{number:032x}")
    }

    /// The lock keeps long lines apart, and the first line feed ends one that a killed command left.
    fn send(&mut self, line: &str) -> io::Result<()> {
        let turn = File::open(&self.folder)?;
        turn.lock()?;
        self.pipe.write_all(format!("\n{line}\n").as_bytes())
    }

    /// Fails as soon as the node has gone.
    fn pause(&self, time: Duration) -> io::Result<()> {
        let time = Timespec { tv_sec: 0, tv_nsec: time.subsec_nanos().into() };
        match poll(&mut [PollFd::new(&self.pipe, PollFlags::empty())], Some(&time)) {
            Ok(1..) => Err(io::ErrorKind::BrokenPipe.into()),
            _ => Ok(()),
        }
    }
}

impl Door {
    /// The caller holds the home's lock, so whatever is in the folder is a dead node's.
    pub fn open(home: &Home) -> Result<Self> {
        let folder = home.join(FOLDER);
        let _ = fs::remove_dir_all(&folder);
        let open = || {
            fs::create_dir(&folder)?;
            make_pipe(&folder.join(PIPE))?;
            let pipe = BufReader::new(Receiver::from_file(open(&folder, OFlags::RDONLY)?)?);
            Ok(Self { pipe, _writer: open(&folder, OFlags::WRONLY)?, folder: folder.clone() })
        };
        open().map_err(Error::at(&folder))
    }

    /// Answers one request at a time, so that no sandbox can keep the node busy.
    pub async fn serve(mut self, node: Arc<Node>) -> io::Result<()> {
        let mut waiting = VecDeque::new();
        loop {
            let next = tokio::io::AsyncBufReadExt::fill_buf(&mut self.pipe);
            if !waiting.is_empty() && timeout(PATIENCE, next).await.is_err() {
                waiting.drain(..).for_each(|file| _ = fs::remove_file(file));
            }
            let Some(line) = read_line(&mut self.pipe, MAX_LINE).await? else { continue };
            let Some((name, request)) = parse(&line) else { continue };
            let file = self.folder.join(name);
            if request.is_empty() {
                waiting.retain(|other| *other != file);
                let _ = fs::remove_file(file);
                continue;
            }
            let reply = answer(node.clone(), Caller::Sandbox, request.into()).await;
            if let Err(error) = self.publish(&file, &reply) {
                tracing::warn!("{}", Error::at(&file)(error).sentence());
            }
            waiting.push_back(file);
            if waiting.len() > MAX_WAITING {
                let _ = waiting.pop_front().map(fs::remove_file);
            }
        }
    }

    /// By a rename, so that a reply is never seen in part and no link is followed.
    fn publish(&self, file: &Path, reply: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(reply)?;
        Ok(draft.persist(file).map(drop)?)
    }
}

/// The name is written anew from its number, so it can be nothing but a name.
fn parse(line: &[u8]) -> Option<(String, &[u8])> {
    let (name, request) = line.split_at_checked(SandboxLine::name(0).len())?;
    let number = u128::from_str_radix(str::from_utf8(name).ok()?, 16).ok()?;
    Some((SandboxLine::name(number), request.trim_ascii()))
}

fn open(folder: &Path, direction: OFlags) -> io::Result<File> {
    let flags = direction | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(folder.join(PIPE), flags, Mode::empty())?.into())
}

#[allow(unsafe_code, reason = "rustix cannot make one on macOS")]
fn make_pipe(path: &Path) -> io::Result<()> {
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: the path ends in a NUL, and outlives the call.
    match unsafe { libc::mkfifo(path.as_ptr(), 0o600) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
