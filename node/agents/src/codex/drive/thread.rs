//! A loaded thread: what is known of it, and the loop that serves it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use pan_model::Kind;
use pan_model::api::{Ask, Mode, Trouble, Tuning};
use serde_json::Value;

use super::cards::Request;
use super::catalog::Catalog;
use super::items::Call;
use super::server::Server;
use super::subagents::Subagent;
use super::usage::Meter;
use super::{HARNESS, open, settings};
use crate::codex::Codex;
use crate::codex::config::Config;
use crate::drive::harmless::Readable;
use crate::drive::support::lacks_model;
use crate::drive::{Command, Link, Report, Session, Start};

/// How long Codex has to write the end of a turn that the end of the run cuts short.
const CLOSING: Duration = Duration::from_secs(2);

/// The conversation's thread, in its own server.
pub struct Thread {
    pub id: String,
    pub server: Server,
    pub link: Link,
    pub catalog: Catalog,
    pub config: Config,
    pub readable: Readable,
    /// The terminal's command, until it has been reported.
    pub terminal: Option<Command>,
    pub tuning: Tuning,
    /// Tunings that pan has set, and that Codex may yet announce.
    pub echoes: VecDeque<Tuning>,
    pub turn: Option<Turn>,
    /// Codex has accepted a turn, and has not announced it yet.
    pub expected: bool,
    /// The turn is to end, along with its commands.
    pub stopping: bool,
    /// Every turn of this run. Subagents name theirs as their root.
    pub turns: BTreeSet<String>,
    /// Messages that are not in the history yet.
    pub unread: Vec<Unread>,
    /// Calls that have begun and not ended, by item.
    pub calls: BTreeMap<String, Call>,
    /// The items of commands that have outlived their turn.
    pub lingering: BTreeSet<String>,
    /// Requests that wait for the user, by card.
    pub waiting: BTreeMap<String, Waiting>,
    pub subagents: BTreeMap<String, Subagent>,
    /// What was last reported as going on in the background.
    pub background: usize,
    pub meter: Meter,
}

/// A turn under way.
#[derive(Default)]
pub struct Turn {
    pub id: String,
    /// The mode that it began in.
    pub mode: Option<Mode>,
    /// The drafts that text is being added to, by key.
    pub drafts: BTreeMap<String, Kind>,
    pub plan: String,
    /// The card that does not wait, and so is shown once the turn has ended.
    pub parting: Option<Ask>,
    pub compacting: bool,
    pub retrying: bool,
}

/// A message that Codex has accepted.
pub struct Unread {
    pub key: u32,
    /// Its `clientUserMessageId`.
    pub id: String,
    pub turn: String,
}

/// A request that has a card.
pub struct Waiting {
    pub id: Value,
    pub thread: String,
    pub request: Request,
}

/// Runs Codex until the orders end.
pub async fn run(codex: &Codex, start: Start, link: Link) -> Result<(), Trouble> {
    let mut server = Server::start(&codex.installation, &start, &link.runner).await?;
    let mut catalog = Catalog::read(&mut server, &start.cwd).await?;
    link.reports.send(Report::Offer(catalog.offer.clone())).await;
    if start.session == Session::None {
        return Ok(());
    }
    let id = open::open(codex, &mut server, &mut catalog, &start).await?;
    link.reports.send(Report::Opened(id.clone())).await;

    let config = Config::read(&codex.installation.home);
    let tuning = catalog.settle(start.tuning.clone());
    server.require("thread/settings/update", settings::all(&id, &tuning, &config)).await?;
    link.reports.send(Report::Tuned(tuning.clone())).await;
    if let Some((asked, used)) = start.tuning.model.as_ref().zip(tuning.model.as_ref())
        && asked != used
    {
        link.reports.send(Report::Note(Some(lacks_model(HARNESS, asked, used)))).await;
    }

    let arguments = ["resume", "--remote", &server.address(), &id];
    let terminal = Some(codex.installation.command(&arguments, &start)?);
    let mut thread = Thread {
        readable: Readable::of(&start, &catalog.offer.skills),
        id,
        server,
        link,
        catalog,
        config,
        terminal,
        echoes: [tuning.clone()].into(),
        tuning,
        turn: None,
        expected: false,
        stopping: false,
        turns: BTreeSet::new(),
        unread: Vec::new(),
        calls: BTreeMap::new(),
        lingering: BTreeSet::new(),
        waiting: BTreeMap::new(),
        subagents: BTreeMap::new(),
        background: 0,
        meter: Meter::default(),
    };
    if matches!(start.session, Session::Resume { .. }) {
        thread.offer_terminal().await;
    }
    thread.serve().await
}

impl Thread {
    pub async fn report(&mut self, report: Report) {
        self.link.reports.send(report).await;
    }

    /// Says how to attach, once. A terminal can join only a thread that has a rollout.
    pub async fn offer_terminal(&mut self) {
        if let Some(command) = self.terminal.take() {
            self.report(Report::Attachable(command)).await;
        }
    }

    async fn serve(mut self) -> Result<(), Trouble> {
        loop {
            while let Some(message) = self.server.kept() {
                self.hear(&message).await?;
            }
            tokio::select! {
                message = self.server.receive() => self.hear(&message?).await?,
                order = self.link.orders.recv() => match order {
                    Some(order) => self.obey(order).await?,
                    None => break,
                },
            }
        }
        // A server that is told to end waits for its turns.
        let _ = tokio::time::timeout(CLOSING, self.interrupt()).await;
        Ok(())
    }
}
