//! Telling a peer who holds what. Acknowledgements already tell a writer that its work is safe, so
//! this waits for a lull, and a whole turn costs one short message.

use pan_vault::{Result, Vault};

use super::Message;

/// After this many waits that were all disturbed, peers are told regardless.
const MAX_WAITS: u8 = 12;

/// What one peer has been told.
#[derive(Default)]
pub struct Telling {
    /// The stamp that it has heard up to; unknown until it has said.
    pub through: Option<i64>,
    pub is_due: bool,
    /// It waits for a sync, whose answer the news must precede.
    pub is_awaited: bool,
    has_asked: bool,
}

/// The wait for holdings to stop changing.
#[derive(Default)]
pub struct Lull {
    waits: u8,
    is_disturbed: bool,
}

impl Telling {
    /// Tells a new peer, once, how far its word has been heard.
    pub fn opening(&mut self, vault: &Vault, to: super::Node) -> Result<Option<Message>> {
        if std::mem::replace(&mut self.has_asked, true) {
            return Ok(None);
        }
        Ok(Some(Message::Heard(vault.last_heard(to.machine)?)))
    }

    pub fn next_message(
        &mut self,
        vault: &Vault,
        relays: impl Fn(pan_vault::MachineId) -> bool,
    ) -> Result<Option<Message>> {
        while let Some(through) = self.through.filter(|_| self.is_due) {
            let Some(word) = vault.word(through, &relays)? else {
                self.is_due = false;
                break;
            };
            self.through = Some(word.0);
            if word.scopes().next().is_some() {
                return Ok(Some(Message::Holds(word)));
            }
        }
        Ok(None)
    }
}

impl Lull {
    /// Notes a change, and says whether a wait must start.
    pub fn disturb(&mut self) -> bool {
        self.is_disturbed = self.waits > 0;
        self.waits = self.waits.max(1);
        !self.is_disturbed
    }

    /// Ends a wait, and says whether the lull has come. If not, another must start.
    pub fn elapse(&mut self) -> bool {
        let has_come = !std::mem::take(&mut self.is_disturbed) || self.waits >= MAX_WAITS;
        self.waits = if has_come { 0 } else { self.waits + 1 };
        has_come
    }
}
