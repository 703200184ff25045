//! `pan vault check`: finding damage in the vault and the index, and repairing it.

use pan_model::api::Checked;
use pan_vault::Rebuilt;

use crate::error::{Error, Result};
use crate::node::Node;
use crate::sharing::Audience;

impl Node {
    pub(super) fn check(&self, audience: Audience) -> Result<Checked> {
        if !self.index.is_sound() {
            self.indexer.rebuild();
            self.indexer.settle();
        }
        let mut report = self.vault.check()?;
        let found = report.damaged.len();
        let ids: Vec<_> = report.damaged.iter().map(|(entry, _)| entry.id).collect();
        if !report.needs_rebuild {
            self.verify_stores(&ids);
        }
        if found > 0 {
            self.runtime.block_on(self.mesh.repair(ids));
            report = self.vault.check()?;
            self.indexer.settle();
        }
        let mut damaged = Vec::new();
        for (entry, error) in report.damaged {
            let rows =
                self.visible(self.index.read(|view| view.in_scope(entry.scope))?, audience)?;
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
            needs_restart: report.needs_rebuild,
        })
    }
}

/// The warning of a node that has rebuilt its vault's database.
pub fn tell_of_rebuild(Rebuilt { unread }: &Rebuilt) -> String {
    let outcome = unread.as_ref().map_or("Every entry was kept.".into(), |path| {
        format!(
            "What could not be read comes back from other machines and the agents' files, if they have it. The old one is {}.",
            path.display()
        )
    });
    format!("The vault's database was damaged, and has been rebuilt. {outcome}")
}
