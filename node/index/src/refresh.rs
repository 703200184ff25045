//! Working out a scope's conversations from its tree, sessions and catalog.

use std::cmp::Reverse;

use pan_model::api::{ChildKind, Origin};
use pan_model::moves::Way;
use pan_model::tree::{self, Strand};
use pan_model::{ConversationId, Decisions, Deletion, Facts, Position};
use pan_vault::Scope;
use rusqlite::params;

use crate::branches::{id_of, ways};
use crate::conversations::listed_under;
use crate::gist::Landmark;
use crate::rows::{At, Json, Text};
use crate::{Changed, History, Result, Row, SessionRow, Touched, View};

/// A landmark's place on a path, which orders it, and its text.
type Found = ((usize, u64), String);

impl View<'_> {
    /// The session that owned a conversation when it had come as far as `history`.
    pub fn owner_of(&self, scope: Scope, history: &History) -> Result<Option<SessionRow>> {
        let sessions = self.sessions(scope)?;
        let claims = self.claims(scope, &sessions)?;
        Ok(self.owner(&history.path, &claims)?.or_else(|| sessions.first().cloned()))
    }

    /// The session in which the last thing on a history was typed, whoever has claimed it since.
    pub fn author_of(&self, history: &History) -> Result<Option<SessionRow>> {
        self.owner(&history.path, &[])
    }

    /// The deletions that a conversation is under, though a lock may keep them from having effect.
    pub fn deletions(&self, row: &Row) -> Result<Vec<Deletion>> {
        self.deletions_of(row.scope, &self.facts(row.scope)?, &self.history(row)?, &row.owner)
    }

    pub(crate) fn refresh(&self, scope: Scope, mut changed: Changed) -> Result<Touched> {
        // Forgets hide conversations, so the index must notice when the vault loses one.
        for forget in self.vault.forgets(Some(scope))? {
            self.run("INSERT OR IGNORE INTO entries VALUES (?, ?)", params![forget.id, scope])?;
        }
        let before = self.all(
            "DELETE FROM conversations WHERE scope = ? RETURNING id, tip",
            [scope],
            |row| {
                let (Text(id), At(tip)) = row.try_into()?;
                Ok((id, tip))
            },
        )?;
        self.run("DELETE FROM deleted WHERE scope = ?", [scope])?;
        changed.preferences = changed.catalog && self.refresh_facts(scope)?;
        self.add_conversations(scope)?;
        changed.deleted =
            self.value::<i64>("SELECT 1 FROM deleted WHERE scope = ?", [scope])?.is_some();
        Ok(Touched { scope, rows: self.in_scope(scope)?, before, changed })
    }

    fn add_conversations(&self, scope: Scope) -> Result<()> {
        let sessions = self.sessions(scope)?;
        let strands = self.part_at_moves(scope, &sessions)?;
        let facts = self.facts(scope)?;
        self.place_claims(scope, &sessions, &strands)?;
        let root = ConversationId::root(scope.0);
        let origin = sessions.iter().find_map(|session| session.record.parent);
        if strands.is_empty() {
            let begun = sessions.iter().rfind(|session| {
                session.record.claim.is_some_and(|claim| claim.at == Position::ORIGIN)
            });
            let has_files = !self.side_files(scope)?.is_empty();
            if let Some(owner) = begun.or(sessions.first().filter(|_| has_files)) {
                self.add_conversation(
                    scope,
                    (root, origin, None),
                    &History::default(),
                    None,
                    owner,
                    &facts,
                )?;
            }
            return Ok(());
        }

        let ways = ways(&strands, &sessions);
        let mut labels = std::collections::BTreeMap::new();
        for way in &ways {
            let history = self.history_along(tree::path(&strands, way.leaf))?;
            let Some(owner) = self.owner_of(scope, &history)? else { continue };
            let (id, parent) = (id_of(scope, way), way.parent.map(|at| id_of(scope, &ways[at])));
            let shared =
                parent.map(|_| self.last_place(&history.shown, way.start.len)).transpose()?;
            let parted =
                shared.map(|last| Origin { kind: ChildKind::Fork, item: last.map(|it| it.id) });
            let ids = (id, parent.or(origin), parted);
            // A parent comes first, so a fork is given only what it shared with one that is deleted.
            if self.add_conversation(scope, ids, &history, Some(way), &owner, &facts)? {
                for strand in history.path.iter().chain(&way.own) {
                    labels.entry(strand.key).or_insert_with(|| id.to_string());
                }
            }
        }
        for strand in &strands {
            let sql =
                "UPDATE strands SET conversation = ?2 WHERE key = ?1 AND conversation IS NOT ?2";
            self.run(sql, params![strand.key, labels.get(&strand.key)])?;
        }
        Ok(())
    }

    /// Says whether it is shown, and not deleted.
    fn add_conversation(
        &self,
        scope: Scope,
        (id, parent, parted): (ConversationId, Option<ConversationId>, Option<Origin>),
        history: &History,
        way: Option<&Way>,
        owner: &SessionRow,
        facts: &Facts,
    ) -> Result<bool> {
        let edition = history.edition();
        let tally = |kind| self.tally(&history.shown, kind);
        let ((turns, prompt), (compactions, _)) =
            (tally(Landmark::Prompt)?, tally(Landmark::Compaction)?);
        let prompts = turns - tally(Landmark::Sent)?.0;
        let mut updated_at = None;
        for strand in edition {
            let sql = "SELECT at FROM items WHERE strand = ? AND at != 0 ORDER BY end DESC LIMIT 1";
            updated_at = self.value::<i64>(sql, [strand.key])?.or(updated_at);
        }
        if updated_at.is_none() {
            updated_at = self.value(
                "SELECT max(at) FROM files JOIN saves ON file = files.key WHERE scope = ?",
                [scope],
            )?;
        }
        let (_, end) = tally(Landmark::End)?;
        let in_turn = prompt > end;
        let answer =
            end.filter(|_| !in_turn).map_or(Ok(None), |len| self.item_within(edition, len))?;
        let mut decisions = facts.decisions(id);
        decisions.origin = decisions.origin.or(parted);
        decisions.setup = decisions.setup.or_else(|| facts.decisions(parent?).setup);
        let title =
            decisions.title.clone().map_or_else(|| self.title(scope, id, history, way), Ok)?;
        let is_shown =
            decisions.locked || self.deletions_of(scope, facts, history, owner)?.is_empty();
        let is_shown = is_shown && !self.vault.is_forgotten(scope)?;
        let table = if is_shown { "conversations" } else { "deleted" };
        let SessionRow { machine, record } = owner;
        self.run(
            &format!("INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
            params![
                id.to_string(),
                scope,
                parent.map(|parent| parent.to_string()),
                history.path.last().map(|leaf| leaf.key),
                At(history.tip()),
                record.key.0,
                machine,
                listed_under(&decisions, record).key,
                title,
                prompts,
                in_turn,
                updated_at.max(record.claim.map(|claim| claim.made_at)).unwrap_or(0),
                record.harness.flag(),
                compactions,
                answer.map(|(item, _)| item.to_string()),
                answer.map(|(_, at)| if at == 0 { updated_at } else { Some(at) }),
                decisions.taken_up,
                (decisions != Decisions::default()).then_some(Json(&decisions)),
                self.preview(history)?,
                turns,
            ],
        )?;
        Ok(is_shown)
    }

    fn deletions_of(
        &self,
        scope: Scope,
        facts: &Facts,
        history: &History,
        owner: &SessionRow,
    ) -> Result<Vec<Deletion>> {
        let mut holding = Vec::new();
        // The catalog's own record may have been erased before it came here, or never put in a store.
        let wishes = self.vault.wishes(scope)?;
        let carried = wishes.iter().flat_map(|wish| serde_json::from_slice::<Vec<_>>(&wish.reason));
        let mut all = Vec::from_iter(facts.deletions().into_iter().chain(carried.flatten()));
        all.retain(|deletion| !facts.is_undone(deletion));
        all.sort_by_key(|deletion| deletion.id);
        all.dedup();
        for deletion in all {
            let is_unchanged = deletion.item == self.last_item(history)?
                && deletion.generation >= owner.record.generation();
            let is_on_it = || self.attempt(|| self.passes(history, deletion.tip));
            if is_unchanged && (deletion.tip == history.tip() || is_on_it()?.unwrap_or(false)) {
                holding.push(deletion);
            }
        }
        Ok(holding)
    }

    /// The agent's title, else the first thing typed. A fork is known by its own side.
    fn title(
        &self,
        scope: Scope,
        id: ConversationId,
        history: &History,
        way: Option<&Way>,
    ) -> Result<String> {
        let is_root = id == ConversationId::root(scope.0);
        let own = way.map_or(&[][..], |way| &way.own);
        // An agent makes up a title for each new session, and going to another branch gives it one.
        let left = way.and_then(|way| own.iter().position(|it| Some(&it.key) == way.left.first()));
        let unmoved = left.map_or(own, |last| &own[..=last]);
        let text = |found: Option<Found>| found.map(|(_, text)| text);
        let sources: [&dyn Fn() -> Result<Option<String>>; 6] = [
            &|| self.last(own, Landmark::ChosenTitle).map(text),
            &|| {
                self.value("SELECT text FROM agent_titles WHERE scope = ? AND ? ORDER BY count DESC, text DESC", params![scope, is_root])
            },
            &|| self.last(if is_root { unmoved } else { &[] }, Landmark::MadeUpTitle).map(text),
            &|| self.earliest(own, Landmark::Prompt),
            &|| self.earliest(&history.path, Landmark::Prompt),
            &|| self.earliest(&history.path, Landmark::Typed),
        ];
        for source in sources {
            if let Some(title) = source()?.filter(|title| !title.is_empty()) {
                return Ok(title);
            }
        }
        Ok("Untitled".into())
    }

    /// The session of the last claim or message of the person's on a path.
    fn owner(
        &self,
        path: &[Strand],
        claims: &[(i64, Position, &SessionRow)],
    ) -> Result<Option<SessionRow>> {
        let typed = self
            .last(path, Landmark::Prompt)?
            .max(self.last(path, Landmark::Typed)?)
            .map(|(place, _)| place);
        let since = claims.iter().filter(|(strand, at, _)| {
            path.iter().position(|on| on.key == *strand).is_some_and(|index| {
                Some((index, at.len)) >= typed && at.len <= path[index].end.len
            })
        });
        let claim = since
            .map(|&(_, _, session)| session)
            .max_by_key(|s| (s.record.generation(), Reverse((s.machine, s.record.key))));
        match (claim, typed, path.iter().rfind(|strand| strand.end != strand.start)) {
            (Some(claim), ..) => Ok(Some(claim.clone())),
            (None, Some((index, end)), _) => self.writer(path[index].key, end),
            (None, None, Some(last)) => self.writer(last.key, last.end.len),
            (None, None, None) => Ok(None),
        }
    }

    /// The claims whose position has arrived, each with the strand that it lies in.
    fn claims<'s>(
        &self,
        scope: Scope,
        sessions: &'s [SessionRow],
    ) -> Result<Vec<(i64, Position, &'s SessionRow)>> {
        let sql = "SELECT key, strand FROM sessions WHERE scope = ? AND strand IS NOT NULL";
        let placed = self
            .all(sql, [scope], |row| <(i64, i64)>::try_from(row))?
            .into_iter()
            .filter_map(|(key, strand)| {
                let session = sessions.iter().find(|session| session.record.key.0 == key)?;
                Some((strand, session.record.claim?.at, session))
            });
        Ok(placed.collect())
    }

    /// Finds each claim's strand once, since that can take a read of the vault.
    fn place_claims(
        &self,
        scope: Scope,
        sessions: &[SessionRow],
        strands: &[Strand],
    ) -> Result<()> {
        let sql =
            "SELECT key FROM sessions WHERE scope = ? AND claim_len IS NOT NULL AND strand IS NULL";
        for key in self.column::<i64>(sql, [scope])? {
            let Some(claim) =
                sessions.iter().find(|s| s.record.key.0 == key).and_then(|s| s.record.claim)
            else {
                continue;
            };
            if let Ok(Some(strand)) = self.attempt(|| self.locate(strands, claim.at))? {
                self.run(
                    "UPDATE sessions SET strand = ? WHERE scope = ? AND key = ?",
                    params![strand.key, scope, key],
                )?;
            }
        }
        Ok(())
    }

    fn last(&self, path: &[Strand], kind: Landmark) -> Result<Option<Found>> {
        let sql = "SELECT end, text FROM landmarks WHERE strand = ? AND kind = ? AND end <= ? ORDER BY end DESC LIMIT 1";
        for (index, strand) in path.iter().enumerate().rev() {
            if let Some((end, text)) =
                self.first(sql, params![strand.key, kind as u8, strand.end.len], |row| {
                    row.try_into()
                })?
            {
                return Ok(Some(((index, end), text)));
            }
        }
        Ok(None)
    }

    fn earliest(&self, path: &[Strand], kind: Landmark) -> Result<Option<String>> {
        let sql = "SELECT text FROM landmarks WHERE strand = ? AND kind = ? AND text != ''
                   AND (text NOT LIKE '/%' OR instr(text, ' ')) ORDER BY end LIMIT 1";
        path.iter()
            .find_map(|strand| self.value(sql, params![strand.key, kind as u8]).transpose())
            .transpose()
    }
}
