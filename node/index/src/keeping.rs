//! What a conversation needs in order to be safe, and leaving no trace of one that is erased.

use std::collections::BTreeSet;

use pan_model::Key;
use pan_vault::{EntryId, Scope, Summary};
use rusqlite::params;

use crate::{Changed, Index, Result, Touched, View};

impl Index {
    /// Works out a scope's conversations again, as is due when a forget comes or goes.
    pub fn refresh(&self, scope: Scope) -> Result<Touched> {
        self.write(|view| view.refresh(scope, Changed::default()))
    }
}

impl View<'_> {
    /// The scopes of the snapshots that a scope's conversations name.
    pub fn code_of(&self, scope: Scope) -> Result<Vec<Scope>> {
        self.column("SELECT DISTINCT +code FROM checkpoints WHERE scope = ?", [scope])
    }

    /// The entries of those snapshots in one checkout's scope, and of all that they build on; `None` while some have not arrived.
    pub fn needed_code(&self, scope: Scope, code: Scope) -> Result<Option<Vec<EntryId>>> {
        let sql = "SELECT snapshot FROM checkpoints WHERE scope = ? AND +code = ? ORDER BY count";
        let mut next: Vec<Key> =
            self.column(sql, params![scope, code])?.into_iter().map(Key).collect();
        let newest = next.last().copied();
        let (mut seen, mut entries) = (BTreeSet::new(), Vec::new());
        while let Some(key) = next.pop() {
            if !seen.insert(key) {
                continue;
            }
            let sql = "SELECT entry, base FROM snapshots WHERE scope = ? AND key = ?";
            let found: Option<(EntryId, Option<_>)> =
                self.all(sql, params![code, key.0], |row| row.try_into())?.pop();
            match found {
                Some((entry, base)) => {
                    entries.push(entry);
                    next.extend(base.map(Key));
                }
                None if Some(key) == newest => return Ok(None),
                // One that was taken between turns has been superseded.
                None => {}
            }
        }
        Ok(Some(entries))
    }

    /// How many conversations that are shown name snapshots in any of these scopes.
    pub fn count_users(&self, codes: &[Scope]) -> Result<u32> {
        let users = codes.iter().map(|&code| self.users_of(code)).collect::<Result<Vec<_>>>()?;
        self.count_in(&users.concat())
    }

    /// Why a scope's conversations are hidden, as a forget carries it, and the forget that has said so before.
    pub fn reason_to_forget(&self, scope: Scope) -> Result<(Vec<u8>, Option<EntryId>)> {
        let mut deletions = Vec::new();
        for row in self.rows_in("deleted", "c.scope = ? ORDER BY id", [scope])? {
            deletions.extend(self.deletions(&row)?);
        }
        deletions.dedup();
        let reason = serde_json::to_vec(&deletions).expect("a deletion is plain data");
        let same = self.vault.wishes(scope)?.into_iter().find(|wish| wish.reason == reason);
        let same = same.filter(|_| !deletions.is_empty());
        Ok((reason, same.map(|wish| wish.id)))
    }

    /// Whether all these entries have been taken in.
    pub fn has_all(&self, entries: &[Summary]) -> Result<bool> {
        let sql = "SELECT 1 FROM entries WHERE id = ?";
        entries
            .iter()
            .try_fold(true, |all, it| Ok(all && self.value::<i64>(sql, [it.id])?.is_some()))
    }

    /// Each project's key with each scope that its conversations use, and whether that one holds snapshots.
    pub fn scopes_by_project(&self) -> Result<Vec<(String, Scope, bool)>> {
        let sql = "SELECT project, scope, false FROM conversations
                   UNION SELECT project, code, true FROM conversations JOIN checkpoints USING (scope)";
        self.all(sql, [], |row| row.try_into())
    }
}
