//! One terminal, and its viewers.

use std::sync::{Arc, Weak};

use pan_model::api::{Size, Terminal, TerminalInput};
use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};

use super::Listing;
use super::feed::Feed;
use super::process::Controls;

/// A terminal: a program in a pseudo-terminal, or a runtime log.
#[derive(Clone)]
pub struct Pty(Arc<Shared>);

pub(super) struct WeakPty(Weak<Shared>);

struct Shared {
    about: Terminal,
    /// `None` for a log.
    controls: Option<Controls>,
    feed: Mutex<Feed>,
    /// Has a receiver for each viewer.
    written: watch::Sender<()>,
    is_open: watch::Sender<bool>,
    listing: Weak<Listing>,
}

impl Pty {
    /// What clients are told of it.
    pub fn describe(&self) -> Terminal {
        self.0.about.clone()
    }

    /// Shows bytes as if its program had written them; a log shows them as plain text.
    pub fn print(&self, bytes: &[u8]) {
        self.show(bytes);
    }

    /// Types a line, and presses Enter.
    pub async fn enter(&self, line: &str) {
        self.take(TerminalInput::Keys(format!("{line}\r").into())).await;
    }

    /// Ends its program and all that it started, and waits for that.
    pub async fn close(&self) {
        self.ask_to_end();
        if self.0.controls.is_some() {
            self.ended().await;
        }
    }

    /// Waits until it has ended, with all its processes, and is no longer listed.
    pub async fn ended(&self) {
        let _ = self.0.is_open.subscribe().wait_for(|is_open| !is_open).await;
    }

    /// Adds a viewer, whose first size brings the redraw. Its output ends when the terminal does,
    /// and dropping either end takes the viewer away.
    pub fn view(&self) -> (mpsc::Sender<TerminalInput>, mpsc::Receiver<Vec<u8>>) {
        let ((input, mut inputs), (outputs, output)) = (mpsc::channel(1), mpsc::channel(1));
        let pty = self.clone();
        tokio::spawn(async move {
            tokio::select! {
                first = inputs.recv() => match first {
                    Some(first) => pty.take(first).await,
                    None => return,
                },
                () = pty.ended() => {}
            }
            tokio::select! {
                () = async { while let Some(next) = inputs.recv().await { pty.take(next).await } } => {}
                () = pty.send_output(&outputs) => {}
                () = outputs.closed() => {}
            }
        });
        (input, output)
    }

    pub(super) fn new(about: Terminal, controls: Option<Controls>, listing: &Arc<Listing>) -> Self {
        Self(Arc::new(Shared {
            about,
            feed: Mutex::new(if controls.is_some() { Feed::screen() } else { Feed::log() }),
            controls,
            written: watch::Sender::new(()),
            is_open: watch::Sender::new(true),
            listing: Arc::downgrade(listing),
        }))
    }

    pub(super) fn downgrade(&self) -> WeakPty {
        WeakPty(Arc::downgrade(&self.0))
    }

    /// Takes output, and gives the answers to the queries in it.
    pub(super) fn show(&self, bytes: &[u8]) -> Vec<u8> {
        let mut feed = self.0.feed.lock();
        let answers = feed.write(bytes, self.0.written.receiver_count() > 0);
        self.0.written.send_replace(());
        answers
    }

    pub(super) fn ask_to_end(&self) {
        match &self.0.controls {
            Some(controls) => controls.end(),
            None => self.unlist(),
        }
    }

    pub(super) fn list(&self) {
        self.set_open(true);
    }

    pub(super) fn unlist(&self) {
        self.set_open(false);
    }

    fn set_open(&self, is_open: bool) {
        let Some(listing) = self.0.listing.upgrade() else { return };
        listing.change(|open| {
            let id = self.0.about.id;
            let _ = if is_open { open.insert(id, self.clone()) } else { open.remove(&id) };
            self.0.is_open.send_replace(is_open);
        });
    }

    async fn take(&self, input: TerminalInput) {
        match (&self.0.controls, input) {
            (Some(controls), TerminalInput::Keys(keys)) => controls.press(keys).await,
            (Some(controls), TerminalInput::Size(size)) => self.resize(controls, size),
            (None, _) => {}
        }
    }

    /// Under one lock, so that the screen and the program agree on which viewer came last.
    fn resize(&self, controls: &Controls, size: Size) {
        let mut feed = self.0.feed.lock();
        controls.resize(feed.resize(size));
    }

    async fn send_output(&self, outputs: &mpsc::Sender<Vec<u8>>) {
        let (mut written, mut position) = (self.0.written.subscribe(), None);
        while let Ok(room) = outputs.reserve().await {
            let is_open = *self.0.is_open.borrow();
            written.mark_unchanged();
            let bytes = self.0.feed.lock().read(&mut position);
            if !bytes.is_empty() {
                room.send(bytes);
            }
            if !is_open {
                return;
            }
            tokio::select! {
                _ = written.changed() => {}
                () = self.ended() => {}
            }
        }
    }
}

impl WeakPty {
    pub fn upgrade(&self) -> Option<Pty> {
        self.0.upgrade().map(Pty)
    }
}
