//! Which snapshot of the code goes with which place in a conversation.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pan_model::{Checkpoint, Key, Snapshot};
use pan_vault::{ContentReader, EntryId, Scope};
use rusqlite::{Params, params};

use crate::rows::At;
use crate::{History, Result, SessionRow, View};

/// A snapshot and where its pack is.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredSnapshot {
    pub scope: Scope,
    pub entry: EntryId,
    pub record: Snapshot,
    offset: u64,
}

/// The code to continue with.
#[derive(Debug, Default)]
pub struct Code {
    /// The snapshot, then those that its pack builds on; empty if there is none.
    pub chain: Vec<StoredSnapshot>,
    /// The checkpoints of the states that it grew out of. Only these may be replaced by it.
    pub lineage: Vec<Checkpoint>,
    /// A newer snapshot has been announced, and has not arrived.
    pub is_behind: bool,
}

impl<'a> View<'a> {
    /// A scope's checkpoints, on every fork.
    pub fn checkpoints(&self, scope: Scope) -> Result<Vec<Checkpoint>> {
        let sql = "SELECT session, folder, position, code, snapshot, count FROM checkpoints WHERE scope = ?";
        self.all(sql, [scope], |row| {
            let (session, folder, At(position), code, snapshot, count) = row.try_into()?;
            Ok(Checkpoint {
                session: Key(session),
                folder,
                position,
                code,
                snapshot: Key(snapshot),
                count,
            })
        })
    }

    /// The newest code of one checkout that goes with a history and has arrived whole.
    pub fn code(&self, scope: Scope, history: &History, owner: Key, folder: &str) -> Result<Code> {
        let sessions = self.sessions(scope)?;
        let generation = |key| {
            sessions.iter().find(|s| s.record.key == key).map_or(0, |s| s.record.generation())
        };
        let mut checkpoints = self.checkpoints(scope)?;
        checkpoints.retain(|checkpoint| checkpoint.folder == folder);
        // The owner speaks for the code: an earlier owner's terminal may still add lines and checkpoints.
        checkpoints.sort_by_key(|c| {
            Reverse((c.session == owner, generation(c.session), c.count, c.session, c.snapshot))
        });
        let mut code = Code::default();
        for checkpoint in &checkpoints {
            if !self.goes_with(scope, history, checkpoint, owner)? {
                continue;
            }
            match self.snapshot_chain(Scope(checkpoint.code), checkpoint.snapshot)? {
                Some(chain) => {
                    return Ok(Code {
                        chain,
                        lineage: lineage(checkpoint, &checkpoints, &sessions),
                        ..code
                    });
                }
                None => code.is_behind = true,
            }
        }
        Ok(code)
    }

    /// The owner's checkpoint may name a line that its own side later left, such as one that an old
    /// terminal wrote on closing. It then belongs unless it comes after the history's end.
    fn goes_with(
        &self,
        scope: Scope,
        history: &History,
        checkpoint: &Checkpoint,
        owner: Key,
    ) -> Result<bool> {
        if self.passes(history, checkpoint.position)? {
            return Ok(true);
        }
        let own = if checkpoint.session == owner {
            self.history_at(scope, checkpoint.position.mark())?
        } else {
            None
        };
        own.map_or(Ok(false), |own| Ok(!self.passes(&own, history.tip())?))
    }

    /// A snapshot, then those that it builds on; `None` if any has not arrived.
    pub fn snapshot_chain(&self, scope: Scope, key: Key) -> Result<Option<Vec<StoredSnapshot>>> {
        let (mut chain, mut seen) = (Vec::new(), std::collections::HashSet::new());
        let mut next = Some(key);
        while let Some(key) = next {
            let Some(snapshot) = self.snapshot(scope, key)?.filter(|_| seen.insert(key)) else {
                return Ok(None);
            };
            next = snapshot.record.base;
            chain.push(snapshot);
        }
        Ok(Some(chain))
    }

    /// One snapshot.
    pub fn snapshot(&self, scope: Scope, key: Key) -> Result<Option<StoredSnapshot>> {
        Ok(self.snapshots("scope = ? AND key = ?", params![scope, key.0])?.pop())
    }

    /// The snapshot of a checkout that was taken last.
    pub fn last_snapshot(&self, scope: Scope) -> Result<Option<StoredSnapshot>> {
        Ok(self.snapshots("scope = ? ORDER BY number DESC, at DESC LIMIT 1", [scope])?.pop())
    }

    /// The snapshot of a session's last checkpoint in one checkout, of those whose snapshot has arrived.
    pub fn session_snapshot(
        &self,
        scope: Scope,
        session: Key,
        folder: &str,
    ) -> Result<Option<StoredSnapshot>> {
        let last = "(scope, key) = (SELECT code, snapshot FROM checkpoints c CROSS JOIN snapshots s ON s.scope = code AND s.key = snapshot
                    WHERE c.scope = ? AND session = ? AND folder = ? ORDER BY count DESC, snapshot DESC LIMIT 1)";
        Ok(self.snapshots(last, params![scope, session.0, folder])?.pop())
    }

    /// The scopes of the conversations that have checkpoints in a checkout's scope.
    pub fn users_of(&self, code: Scope) -> Result<Vec<Scope>> {
        self.column("SELECT DISTINCT scope FROM checkpoints WHERE code = ?", [code])
    }

    /// The scopes that hold the snapshots of any checkpoint.
    pub fn code_scopes(&self) -> Result<Vec<Scope>> {
        let sql = "WITH RECURSIVE next (code) AS (SELECT min(code) FROM checkpoints UNION ALL
                       SELECT (SELECT min(code) FROM checkpoints WHERE code > next.code) FROM next WHERE code IS NOT NULL)
                   SELECT code FROM next WHERE code IS NOT NULL";
        self.column(sql, [])
    }

    /// A snapshot's git pack.
    pub fn pack(&self, snapshot: &StoredSnapshot) -> Result<ContentReader<'a>> {
        let mut content = self.vault.open_body(snapshot.entry)?.into_reader(self.vault);
        content.select(snapshot.offset..snapshot.offset + snapshot.record.pack_len);
        Ok(content)
    }

    fn snapshots(&self, condition: &str, params: impl Params) -> Result<Vec<StoredSnapshot>> {
        let sql = format!(
            "SELECT scope, key, entry, offset, base, number, state, pack_len, at FROM snapshots WHERE {condition}"
        );
        self.all(&sql, params, |row| {
            let (scope, key, entry, offset, base, number, state, pack_len, at) = row.try_into()?;
            let record = Snapshot {
                key: Key(key),
                base: Option::map(base, Key),
                number,
                state,
                pack_len,
                at,
            };
            Ok(StoredSnapshot { scope, entry, record, offset })
        })
    }
}

/// A session's checkpoints up to `last`, and so on back through each snapshot that a session began with.
fn lineage(last: &Checkpoint, all: &[Checkpoint], sessions: &[SessionRow]) -> Vec<Checkpoint> {
    let (mut reached, mut next) = (BTreeMap::new(), vec![last]);
    while let Some(checkpoint) = next.pop() {
        let known = reached.get(&checkpoint.session).copied();
        reached.insert(checkpoint.session, checkpoint.count.max(known.unwrap_or(0)));
        let session = sessions
            .iter()
            .find(|session| known.is_none() && session.record.key == checkpoint.session);
        let restored = session.map_or(&[][..], |session| &session.record.restored);
        next.extend(all.iter().filter(|earlier| restored.contains(&earlier.snapshot)));
    }
    all.iter()
        .filter(|checkpoint| reached.get(&checkpoint.session) >= Some(&checkpoint.count))
        .cloned()
        .collect()
}
