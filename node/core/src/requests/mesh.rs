//! Requests that involve the other machines.

use std::sync::Arc;
use std::time::Duration;

use pan_model::api::{AddedHost, Invitation, Peer, Status};
use pan_vault::{Identity, Role};

use crate::Flags;
use crate::error::Result;
use crate::node::{KEY_FILE, Node};

/// How long a stopping node tries to save and send.
const LAST_CALL: Duration = Duration::from_secs(5);

impl Node {
    pub(super) fn invite(&self, keeper: bool) -> Invitation {
        let role = if keeper { Role::Keeper } else { Role::Full };
        let pan_sync::Invitation { code, addresses, relays, lifetime } = self.mesh.invite_as(role);
        Invitation {
            code,
            addresses: addresses.iter().map(ToString::to_string).collect(),
            relays: relays.into_iter().map(|relay| self.peer(relay)).collect(),
            expires_at: jiff::Timestamp::now() + lifetime,
        }
    }

    pub(super) fn join(&self, code: &str, peer: Option<&str>, keeper: bool) -> Result<Peer> {
        Ok(self.peer(self.runtime.block_on(self.mesh.join_as(code, peer, keeper))?))
    }

    pub(super) fn add_ssh_host(
        &self,
        code: &str,
        login: pan_sync::Login<'_>,
        keeper: bool,
    ) -> Result<AddedHost> {
        let (host, failures) = self.runtime.block_on(self.mesh.join_by_ssh(code, login, keeper))?;
        Ok(AddedHost { peer: self.peer(host), failures })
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

    pub fn sync(&self) -> Result<Status> {
        self.save_and_send()?;
        self.indexer.settle();
        self.status()
    }

    fn save_and_send(&self) -> Result<()> {
        if !self.is_keeper() {
            self.save_transcripts()?;
            self.indexer.settle();
            self.save_all_code()?;
        }
        self.vault.flush()?;
        self.sync_everywhere();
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
