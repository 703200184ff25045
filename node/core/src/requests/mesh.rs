//! Requests that involve the other machines.

use std::sync::Arc;
use std::time::Duration;

use pan_model::api::{Checked, Invitation, Peer, Status};
use pan_vault::Identity;

use crate::Flags;
use crate::error::{Error, Result};
use crate::node::{KEY_FILE, Node};

/// How long a stopping node tries to save and send.
const LAST_CALL: Duration = Duration::from_secs(5);

impl Node {
    pub(super) fn invite(&self) -> Invitation {
        let pan_sync::Invitation { code, addresses, lifetime } = self.mesh.invite();
        Invitation {
            code,
            addresses: addresses.iter().map(ToString::to_string).collect(),
            expires_at: jiff::Timestamp::now() + lifetime,
        }
    }

    pub(super) fn join(&self, code: &str, peer: Option<&str>) -> Result<Peer> {
        Ok(self.peer(self.runtime.block_on(self.mesh.join(code, peer))?))
    }

    pub(super) fn new_identity(&self, name: String) -> Result<()> {
        let flags = Flags { name: Some(name), ..Flags::default() };
        let identity = Identity::from_seed(rand::random());
        self.vault.hand_over(&identity, &flags.settle(&self.home)?.name)?;
        // Peers must hear of the new key while the old one still opens their door.
        self.save_and_send()?;
        flags.remember(&self.home)?;
        identity.saved(&self.home.join(KEY_FILE))?;
        self.stop.notify_one();
        Ok(())
    }

    pub(super) fn sync(&self) -> Result<Status> {
        self.save_and_send()?;
        self.indexer.settle();
        self.status()
    }

    pub(super) fn check(&self) -> Result<Checked> {
        let mut report = self.vault.check()?;
        let found = report.damaged.len();
        if found > 0 {
            self.runtime.block_on(
                self.mesh.repair(report.damaged.iter().map(|(entry, _)| entry.id).collect()),
            );
            report = self.vault.check()?;
            self.indexer.settle();
        }
        let mut damaged = Vec::new();
        for (entry, error) in report.damaged {
            let rows = self.index.read(|view| view.in_scope(entry.scope))?;
            let of = rows
                .first()
                .map(|row| format!(" It is part of conversation {} ({:?}).", row.id, row.title));
            damaged.push(Error::from(error).sentence() + &of.unwrap_or_default());
        }
        Ok(Checked {
            entries: report.entries,
            objects: report.objects,
            repaired: found.saturating_sub(damaged.len()) as u32,
            damaged,
        })
    }

    fn save_and_send(&self) -> Result<()> {
        self.save_transcripts()?;
        self.indexer.settle();
        self.save_all_code()?;
        self.vault.flush()?;
        self.runtime.block_on(self.mesh.sync());
        Ok(())
    }
}

/// Saves and sends what a few seconds allow, and leaves the vault on disk.
pub async fn wind_down(node: &Arc<Node>) -> Result<()> {
    let saving = node.clone();
    let saved = tokio::time::timeout(
        LAST_CALL,
        tokio::task::spawn_blocking(move || saving.save_and_send()),
    )
    .await;
    if let Ok(Ok(Err(error))) = saved {
        tracing::warn!("{}", error.sentence());
    }
    node.mesh.close().await;
    node.vault.close()?;
    Ok(node.index.close()?)
}
