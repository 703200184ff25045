//! Requests that involve the other machines.

use std::sync::Arc;
use std::time::Duration;

use pan_model::api::{Checked, Invitation, Peer, Status};

use crate::error::{Error, Result};
use crate::node::Node;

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
    Ok(node.vault.flush()?)
}
