//! The room for entries whose authors have no say here.
//!
//! They are kept, since their author's admission may be on its way. But a keeper can make them up,
//! and every member would have them for good, so there is room for only so many.

use std::sync::atomic::Ordering;

use crate::{Entry, MachineId, Result, Role, Roster, Vault};

/// How many entries of strangers and keepers a vault keeps.
pub const MAX_STRANGE_ENTRIES: u64 = 1024;
const MAX_STRANGE_BYTES: u64 = 64 << 20;

impl Vault {
    /// Whether there is no room for an entry from another machine.
    pub(crate) fn declines(&self, entry: &Entry) -> Result<bool> {
        let roster = self.roster();
        if !roster.has_no_say(entry.machine) || self.summary(entry.id)?.is_some() {
            return Ok(false);
        }
        let objects = entry.objects.iter().filter_map(|&object| self.objects.len(object));
        let (mut count, mut bytes) = (1, objects.sum::<u64>() + entry.bytes().len() as u64);
        let store = self.store.lock();
        // A keeper's own entries count with a stranger's, unless they are the few that it may write.
        let sql =
            "SELECT machine, count(*), sum(size) FROM entries WHERE NOT live GROUP BY machine";
        for row in store.db.prepare_cached(sql)?.query_map([], |row| row.try_into())? {
            let (author, entries, size): (MachineId, u64, u64) = row?;
            if roster.has_no_say(author) {
                (count, bytes) = (count + entries, bytes + size);
            }
        }
        let declines = (count > MAX_STRANGE_ENTRIES || bytes > MAX_STRANGE_BYTES)
            && !roster.trusts(entry.machine, entry.kind, entry.id);
        self.has_declined.fetch_or(declines, Ordering::SeqCst);
        Ok(declines)
    }
}

impl Roster {
    fn has_no_say(&self, machine: MachineId) -> bool {
        self.get(machine).is_none_or(|member| member.role == Role::Keeper)
    }
}
