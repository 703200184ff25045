//! The terminals that a node owns.
//!
//! A terminal outlives its viewers and works the same with none or many. No program and no viewer
//! can make it hold more than a fixed amount of memory, or make it wait for another viewer.

mod device;
mod feed;
mod log;
mod modes;
mod process;
mod pty;
mod queries;
mod scanner;
mod screen;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use pan_agents::drive::{Command, TERMINAL_VARIABLE};
use pan_model::ConversationId;
use pan_model::api::{Terminal, TerminalKind};
use parking_lot::Mutex;
use tokio::runtime::Handle;

use self::process::Process;
pub use self::pty::Pty;
use self::pty::WeakPty;
pub use self::screen::RESET_MODES;

/// Every terminal of one node.
pub struct Terminals {
    guard: Vec<OsString>,
    runtime: Handle,
    next_id: AtomicU32,
    listing: Arc<Listing>,
    /// A log that was closed while its agent runs is opened again with nothing lost.
    logs: Mutex<HashMap<ConversationId, WeakPty>>,
}

/// The open terminals.
struct Listing {
    open: Mutex<BTreeMap<u32, Pty>>,
    announce: Box<dyn Fn(Vec<Terminal>) + Send + Sync>,
}

impl Terminals {
    /// Numbers terminals from `first_id`, runs their programs under `guard` on the current runtime,
    /// and gives each new list to `announce`.
    pub fn new(
        guard: &[OsString],
        first_id: u32,
        announce: impl Fn(Vec<Terminal>) + Send + Sync + 'static,
    ) -> Self {
        Self {
            guard: crate::guard::in_terminal(guard),
            runtime: Handle::current(),
            next_id: first_id.into(),
            listing: Arc::new(Listing { open: Mutex::default(), announce: Box::new(announce) }),
            logs: Mutex::default(),
        }
    }

    /// Runs the command that `make` gives for a new terminal's id.
    pub fn open(
        &self,
        kind: TerminalKind,
        conversation: Option<ConversationId>,
        make: impl FnOnce(u32) -> Command,
    ) -> io::Result<Pty> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut command = make(id).under(&self.guard);
        let own = [
            ("TERM", "xterm-256color".into()),
            ("COLORTERM", "truecolor".into()),
            (TERMINAL_VARIABLE, id.to_string()),
        ];
        command.env.extend(own.map(|(name, value)| (name.into(), value.into())));
        let cwd = command.cwd.display().to_string();
        let about = Terminal { id, kind, conversation, cwd, machine: None };

        let _runtime = self.runtime.enter();
        let (process, controls) = Process::start(command)?;
        let pty = Pty::new(about, Some(controls), &self.listing);
        pty.list();
        self.runtime.spawn(process.run(pty.clone()));
        Ok(pty)
    }

    /// A conversation's runtime log, opened if need be.
    pub fn log(&self, conversation: ConversationId, cwd: &Path) -> Pty {
        let mut logs = self.logs.lock();
        let log = logs.get(&conversation).and_then(WeakPty::upgrade).unwrap_or_else(|| {
            let about = Terminal {
                id: self.next_id.fetch_add(1, Ordering::Relaxed),
                kind: TerminalKind::Log,
                conversation: Some(conversation),
                cwd: cwd.display().to_string(),
                machine: None,
            };
            let log = Pty::new(about, None, &self.listing);
            logs.retain(|_, log| log.upgrade().is_some());
            logs.insert(conversation, log.downgrade());
            log
        });
        log.list();
        log
    }

    /// An open terminal.
    pub fn get(&self, id: u32) -> Option<Pty> {
        self.listing.open.lock().get(&id).cloned()
    }

    /// The open terminals, oldest first.
    pub fn list(&self) -> Vec<Terminal> {
        self.listing.open.lock().values().map(Pty::describe).collect()
    }

    /// Closes a conversation's terminals, and waits until they have ended.
    pub async fn close_all(&self, conversation: ConversationId) {
        let mut open: Vec<_> = self.listing.open.lock().values().cloned().collect();
        open.retain(|pty| pty.describe().conversation == Some(conversation));
        open.iter().for_each(Pty::ask_to_end);
        for pty in open {
            pty.close().await;
        }
    }
}

impl Listing {
    /// Announces under the lock, so that the last list heard is the true one.
    fn change(&self, change: impl FnOnce(&mut BTreeMap<u32, Pty>)) {
        let mut open = self.open.lock();
        let before = open.len();
        change(&mut open);
        if open.len() != before {
            (self.announce)(open.values().map(Pty::describe).collect());
        }
    }
}
