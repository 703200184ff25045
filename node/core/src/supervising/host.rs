//! The node as one supervised conversation sees it.

use std::io::{self, Read};
use std::sync::{Arc, Weak};
use std::time::Duration;

use pan_agents::drive::{Command, Prompt};
use pan_index::Row;
use pan_model::api::{
    Activity, Cause, Consent, Failure, Happening, Offer, Queued, Setup, Shown, State, TerminalKind,
    Trouble, Tuning, Usage, Verdict, Window,
};
use pan_model::{Content, ConversationId, ItemId};
use pan_supervise::{Kept, Now, Prepared, Pty};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::node::Node;
use crate::requests::json;
use crate::{Home, config};

/// The folder that has a file for each conversation with something pending.
const PENDING: &str = "pending";
const PAGE: u32 = 200;
/// In bytes: ample for what the vault and the index write of a new conversation.
const ROOM_TO_BEGIN: u64 = 1 << 20;

pub struct Host {
    node: Weak<Node>,
    id: Mutex<ConversationId>,
    /// The last item that the conversation has been given.
    read: Mutex<Option<ItemId>>,
}

#[derive(Serialize, Deserialize)]
struct Pending {
    read: Option<ItemId>,
    #[serde(flatten)]
    kept: Kept,
}

/// The conversations that have something pending.
pub fn pending(home: &Home) -> Vec<ConversationId> {
    let files = std::fs::read_dir(home.join(PENDING)).into_iter().flatten().flatten();
    files.filter_map(|file| file.path().file_stem()?.to_str()?.parse().ok()).collect()
}

/// Fails unless the disk takes a first message of this size, with the records that go before it.
pub fn check_room(home: &Home, size: usize) -> Result<()> {
    let (folder, needed) = (home.join(PENDING), size as u64 + ROOM_TO_BEGIN);
    let trial = std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder));
    let written = trial.and_then(|mut file| io::copy(&mut io::repeat(0).take(needed), &mut file));
    let full = |error| {
        let why = Error::at(&folder)(error).sentence();
        Failure::new(format!("The conversation was not begun, as it cannot be stored. {why}"))
            .hint("Make room on the disk, and try again.")
    };
    Ok(written.map(drop).map_err(full)?)
}

impl Host {
    /// The host of a conversation, and what an earlier run kept of it.
    pub fn open(node: &Node, weak: Weak<Node>, row: &Row) -> Result<(Self, Kept)> {
        let Pending { read, kept } = match node.home.read_json(&file(row.id))? {
            Some(pending) => pending,
            None => Pending {
                read: node.index.read(|view| view.last_item(&view.history(row)?))?,
                kept: Kept::default(),
            },
        };
        Ok((Self { node: weak, id: row.id.into(), read: read.into() }, kept))
    }

    /// Whether a fork is the side that this host has been reading.
    pub fn is_on(&self, fork: &Row) -> bool {
        let shows = |node: Arc<Node>, item| {
            node.index.read(|view| view.shows(&view.history(fork)?, item)).ok()
        };
        self.node
            .upgrade()
            .zip(*self.read.lock())
            .and_then(|(node, item)| shows(node, item))
            .unwrap_or(false)
    }

    /// Goes on under the id of a fork.
    pub fn move_to(&self, node: &Node, from: &Row, to: &Row) -> Result<()> {
        *self.id.lock() = to.id;
        node.copy_mode(from.id, to.id)?;
        let pending = node.home.join(&file(from.id));
        if pending.exists() {
            std::fs::rename(&pending, node.home.join(&file(to.id))).map_err(Error::at(&pending))?;
        }
        node.show(from, None)
    }

    fn with<T>(
        &self,
        work: impl FnOnce(&Node, &Row) -> Result<T>,
    ) -> std::result::Result<T, Trouble> {
        let gone = || Trouble::new(Cause::Other, "The conversation is no longer there.");
        let (node, id) = (self.node.upgrade().ok_or_else(gone)?, *self.id.lock());
        let row = node.index.read(|view| view.conversation(id)).map_err(Error::from)?;
        Ok(work(&node, &row.ok_or_else(gone)?)?)
    }

    /// Does work whose failure the conversation can outlive, with a warning for as long as it fails.
    fn attempt<T: Default>(
        &self,
        what_fails: &str,
        work: impl FnOnce(&Node, &Row) -> Result<T>,
    ) -> T {
        let outcome =
            self.with(|node, row| Ok(node.report(what_fails, what_fails, work(node, row))));
        outcome.ok().flatten().unwrap_or_default()
    }
}

impl pan_supervise::Host for Host {
    fn groundwork(
        &self,
        verdict: Option<&Verdict>,
        progress: &tokio::sync::watch::Sender<String>,
    ) -> std::result::Result<Option<Consent>, Trouble> {
        self.with(|node, row| {
            node.write_seed(row, progress)?;
            node.groundwork(row, verdict, progress)
        })
    }

    fn prepare(&self, setup: &Setup) -> std::result::Result<Prepared, Trouble> {
        self.with(|node, row| {
            node.refuse_copy(row)?;
            node.warm_code(row);
            node.prepare(row, setup)
        })
    }

    fn opened(&self, session_id: &str) -> std::result::Result<(), Trouble> {
        self.with(|node, row| node.bind(row, session_id))
    }

    fn offered(&self, setup: &Setup, offer: &Offer) {
        self.attempt("The list of models cannot be stored.", |node, row| {
            node.remember_offer(node.instance_for(row, setup)?, offer)
        });
    }

    fn checkpoint(&self, edge: pan_supervise::Edge) {
        if let Some((node, row)) = self.node.upgrade().zip(self.with(|_, row| Ok(row.clone())).ok())
        {
            node.checkpoint(&row, edge);
        }
    }

    fn compose(
        &self,
        setup: &Setup,
        queued: &Queued,
        told: &[String],
    ) -> std::result::Result<Prompt, Trouble> {
        self.with(|node, row| {
            node.refuse_copy(row)?;
            node.refuse_rival(row, setup)?;
            node.compose(row, setup, queued, told)
        })
    }

    fn read(&self, save: bool) -> Vec<Content> {
        self.attempt("A running conversation is not being saved.", |node, row| {
            if save {
                node.save_conversation(row.scope)?;
            }
            let (mut read, mut items) = (*self.read.lock(), Vec::new());
            node.index.read(|view| {
                let history =
                    view.history(&view.conversation(row.id)?.unwrap_or_else(|| row.clone()))?;
                loop {
                    let window = read.map_or(Window::First, Window::After);
                    let Some(slice) =
                        view.slice(row.owner.record.harness, &history, window, PAGE, |_| {})?
                    else {
                        // The transcript was rewritten.
                        read = view.last_item(&history)?;
                        return Ok::<_, Error>(());
                    };
                    read = slice.items.last().map(|last| last.id).or(read);
                    items.extend(slice.items.into_iter().map(|item| item.content));
                    if !slice.later {
                        return Ok(());
                    }
                }
            })?;
            *self.read.lock() = read;
            Ok(items)
        })
    }

    fn keep(&self, kept: &Kept) -> std::result::Result<(), Trouble> {
        self.with(|node, row| match kept.is_empty() {
            true => node.home.remove(&file(row.id)),
            false => node.home.write(
                &file(row.id),
                &json(&Pending { read: *self.read.lock(), kept: kept.clone() }),
            ),
        })
    }

    fn record(&self, setup: &Setup, usage: Option<Usage>) {
        self.attempt("A conversation's settings cannot be stored.", |node, row| {
            node.store_setup(row, setup, usage)
        });
    }

    fn record_run(&self, run: Option<pan_model::api::Run>) {
        self.attempt("A run mode cannot be stored.", |node, row| node.store_run(row, run));
    }

    fn show(&self, mut now: Now, shown: Shown) {
        self.attempt("A conversation's state is out of date.", |node, row| {
            if let Some(trouble) = &mut now.trouble {
                node.instance_for(row, &shown.setup)?.aim_hint(trouble);
            }
            if now.activity == Some(Activity::Preparing) && node.awaits_seed(row)? {
                now.activity = Some(Activity::Writing);
            }
            node.show(row, Some((now, shown)))
        });
    }

    fn text(&self, draft: u32, text: &str) {
        if let Some(node) = self.node.upgrade() {
            node.show_text(*self.id.lock(), draft, text);
        }
    }

    fn alert(&self, state: State, detail: &str) {
        self.attempt("An alert is not being given.", |node, row| {
            node.alert(row, state, detail);
            Ok(())
        });
    }

    fn notice(&self, text: &str) {
        self.attempt("A notice cannot be stored.", |node, row| {
            node.add_aside(row, Happening::Notice { text: text.into() }).map(drop)
        });
    }

    fn open_terminal(&self, command: Command) -> std::result::Result<Pty, Trouble> {
        self.with(|node, row| {
            let opened = node.terminals.open(TerminalKind::Agent, Some(row.id), |_| command);
            Ok(opened.map_err(|error| Failure::new(format!("Cannot open a terminal: {error}.")))?)
        })
    }

    fn last_tuning(&self, setup: &Setup) -> Tuning {
        self.with(|node, row| node.last_tuning(row, node.instance_for(row, setup)?))
            .unwrap_or_default()
    }

    fn patience(&self) -> Duration {
        let agents = self.node.upgrade().and_then(|node| config::agents(&node.home).ok());
        Duration::from_secs(agents.unwrap_or_default().idle_seconds())
    }
}

pub fn file(id: ConversationId) -> String {
    format!("{PENDING}/{id}.json")
}
