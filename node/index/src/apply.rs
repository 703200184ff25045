//! Taking entries in, and finding which are still to be taken in.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use pan_model::api::MAX_ATTACHMENT;
use pan_model::{ConversationId, Position, Record, Save, Session};
use pan_vault::{EntryId, Scope, Summary};
use rusqlite::params;

use crate::attach::Opened;
use crate::rows::{At, Json};
use crate::{Error, Index, ReadAhead, Result, Row, View};

/// What taking in some entries did to one scope.
#[derive(Debug)]
pub struct Touched {
    pub scope: Scope,
    /// Its conversations as they now are.
    pub rows: Vec<Row>,
    /// The conversations that it had, and where each ended.
    pub before: Vec<(ConversationId, Position)>,
    pub changed: Changed,
}

/// What some entries changed in a scope, besides its files and sessions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Changed {
    pub catalog: bool,
    pub asides: bool,
    pub preferences: bool,
    /// One of its conversations is deleted.
    pub deleted: bool,
}

impl Index {
    /// The vault's entries that are not taken in, newest first, and whether anything had to be
    /// thrown out first because the vault no longer stands behind it.
    pub fn outstanding(&self) -> Result<(Vec<Summary>, bool)> {
        self.write(|view| {
            let (mut live, forgets) = (self.vault.live_data()?, self.vault.forgets(None)?);
            let ids: HashSet<_> = live.iter().chain(&forgets).map(|entry| entry.id).collect();
            let taken: Vec<(EntryId, Scope)> =
                view.all("SELECT id, scope FROM entries", [], |row| row.try_into())?;
            let stale: BTreeSet<_> =
                taken.iter().filter(|(id, _)| !ids.contains(id)).map(|&(_, scope)| scope).collect();
            stale.iter().try_for_each(|&scope| view.reset(scope))?;
            let taken: HashSet<_> = taken
                .iter()
                .filter(|(_, scope)| !stale.contains(scope))
                .map(|&(id, _)| id)
                .collect();
            live.retain(|entry| !taken.contains(&entry.id));
            live.sort_by_key(|entry| (std::cmp::Reverse(entry.at), entry.seq));
            let mut thrown_out = !stale.is_empty();
            for forget in forgets.iter().filter(|forget| !taken.contains(&forget.id)) {
                let Touched { rows, before, .. } =
                    view.refresh(forget.scope, Changed::default())?;
                thrown_out |= rows.len() != before.len();
            }
            Ok((live, thrown_out))
        })
    }

    /// Takes in entries, in any order. One that cannot be opened yet stays outstanding.
    pub fn apply(&self, entries: &[Summary], mut ahead: Vec<ReadAhead>) -> Result<Vec<Touched>> {
        self.write(|view| {
            let mut scopes = BTreeMap::new();
            for entry in entries {
                if view.value::<i64>("SELECT 1 FROM entries WHERE id = ?", [entry.id])?.is_some() {
                    continue;
                }
                let read = ahead.extract_if(.., |it| it.id == entry.id).next();
                match view.attempt(|| view.take_in(entry, read))? {
                    Ok(changed) => {
                        let all: &mut Changed = scopes.entry(entry.scope).or_default();
                        all.catalog |= changed.catalog;
                        all.asides |= changed.asides;
                    }
                    Err(Error::Vault(pan_vault::Error::NoKey | pan_vault::Error::NoEntry(_))) => {}
                    Err(error) => {
                        tracing::warn!(entry = ?entry.id, %error, "cannot index an entry")
                    }
                }
            }
            scopes.into_iter().map(|(scope, changed)| view.refresh(scope, changed)).collect()
        })
    }

    /// Tries again the saves that are waiting, as is worth doing after a repair.
    pub fn retry_waiting(&self) -> Result<Vec<Touched>> {
        self.write(|view| {
            let sql = "SELECT DISTINCT scope FROM files WHERE EXISTS (SELECT 1 FROM saves WHERE file = files.key AND waits >= 0)";
            let retry = |scope| view.attach_all(scope).and_then(|()| view.refresh(scope, Changed::default()));
            view.column(sql, [])?.into_iter().map(retry).collect()
        })
    }
}

impl View<'_> {
    /// Runs a step that leaves no trace if it fails. Only a failure of the database itself is the outer error.
    pub(crate) fn attempt<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        self.run("SAVEPOINT step", [])?;
        let result = step();
        if let Err(Error::Database(error)) = result {
            return Err(error.into());
        }
        if result.is_err() {
            self.run("ROLLBACK TO step", [])?;
        }
        self.run("RELEASE step", [])?;
        Ok(result)
    }

    fn take_in(&self, entry: &Summary, read: Option<ReadAhead>) -> Result<Changed> {
        let Summary { id, scope, .. } = *entry;
        let (body, ahead) = match read {
            Some(ReadAhead { body, saves, .. }) => (body, saves),
            None => (self.vault.open_body(id)?, Vec::new()),
        };
        let records = Record::decode(&body.records)?;
        let claimed =
            records.iter().try_fold(0u64, |sum, record| sum.checked_add(record.content_len()));
        if claimed != Some(body.content_len()) || records.iter().any(is_out_of_range) {
            return Err(pan_vault::Error::BadEntry("its records do not match its content").into());
        }
        self.run("INSERT INTO entries VALUES (?, ?)", params![id, scope])?;

        let mut open = Opened { id, content: body.into_reader(self.vault), ahead };
        let (mut offset, mut changed) = (0, Changed::default());
        for record in &records {
            match record {
                Record::Session(session) => self.add_session(entry, session)?,
                Record::Save(save) => {
                    let key = self.add_save(entry, save, offset)?;
                    self.attach_from(key, Some(&mut open))?;
                }
                Record::Title { text, count } => {
                    self.run(
                        "INSERT OR IGNORE INTO agent_titles VALUES (?, ?, ?)",
                        params![scope, count, text],
                    )?;
                }
                Record::Catalog(change) => {
                    changed.catalog |= self.run(
                        "INSERT OR IGNORE INTO changes VALUES (?, ?)",
                        params![scope, change],
                    )? > 0;
                }
                Record::Attachment(attached) => {
                    self.add_attachment(entry, attached, &mut open.content, offset)?
                }
                Record::Aside(aside) => changed.asides |= self.add_aside(scope, aside)?,
                Record::Turn(mark) => changed.asides |= self.add_turn_mark(scope, mark)?,
                Record::Checkpoint(c) => {
                    let values = params![
                        scope,
                        c.session.0,
                        c.folder,
                        c.count,
                        At(c.position),
                        c.code,
                        c.snapshot.0
                    ];
                    self.run(
                        "INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?)",
                        values,
                    )?;
                }
                Record::Snapshot(s) => {
                    let values = params![
                        scope,
                        s.key.0,
                        id,
                        offset,
                        s.base.map(|key| key.0),
                        s.number,
                        s.state,
                        s.pack_len,
                        s.at
                    ];
                    self.run(
                        "INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                        values,
                    )?;
                }
            }
            offset += record.content_len();
        }
        Ok(changed)
    }

    fn add_session(&self, entry: &Summary, session: &Session) -> Result<()> {
        let Session { key, id, project, claim, .. } = session;
        let claim_len = claim.map(|claim| claim.at.len);
        let values = params![
            entry.scope,
            key.0,
            entry.machine,
            id,
            project.key,
            session.generation(),
            session.revision,
            claim_len,
            Json(session)
        ];
        // A machine goes by the paths in its own sessions, so no other may revise one.
        let sql =
            "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, NULL, ?9) ON CONFLICT
                   DO UPDATE SET project = ?5, revision = ?7, record = ?9
                   WHERE machine = ?3 AND (revision, record) < (?7, ?9)";
        if self.run(sql, values)? > 0 {
            self.attach_all(entry.scope)?;
        }
        Ok(())
    }

    fn add_save(&self, entry: &Summary, save: &Save, offset: u64) -> Result<i64> {
        let file = match self.file(entry.scope, &save.file)? {
            Some(file) => file,
            None => self.insert(
                "INSERT INTO files VALUES (NULL, ?, ?, 0)",
                params![entry.scope, save.file],
            )?,
        };
        let Save { session, from, to, replaces, at, .. } = *save;
        let waits = replaces.unwrap_or(from).len;
        let values = params![
            file,
            entry.id,
            offset,
            session.0,
            At(from),
            At(to),
            replaces.map(At),
            at,
            waits
        ];
        self.insert("INSERT INTO saves VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
    }

    /// Throws out all that was computed for a scope.
    fn reset(&self, scope: Scope) -> Result<()> {
        let sql = "DELETE FROM words WHERE rowid IN (SELECT items.key FROM files
                   JOIN strands ON file = files.key JOIN items ON strand = strands.key WHERE scope = ?)";
        self.run(sql, [scope])?;
        for table in
            "entries sessions files agent_titles changes catalogs attachments asides checkpoints turn_marks snapshots conversations deleted"
                .split(' ')
        {
            self.db.execute(&format!("DELETE FROM {table} WHERE scope = ?"), [scope])?;
        }
        Ok(())
    }
}

/// Whether a record has lengths that no file can have, or that contradict each other.
fn is_out_of_range(record: &Record) -> bool {
    let too_long = |position: Position| i64::try_from(position.len).is_err();
    match record {
        Record::Save(save) => {
            too_long(save.to)
                || save.from.len > save.to.len
                || save.replaces.is_some_and(|old| too_long(old) || old.restarted() != save.from)
        }
        Record::Session(session) => session.claim.is_some_and(|claim| too_long(claim.at)),
        Record::Attachment(attached) => attached.len > MAX_ATTACHMENT as u64,
        _ => false,
    }
}
