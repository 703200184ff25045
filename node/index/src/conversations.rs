//! Listing and finding conversations, their sessions and their projects.

use std::collections::{HashMap, HashSet};

use pan_model::{ConversationId, Decisions, Harness, ItemId, Key, Position, Project, Session};
use pan_vault::{MachineId, Scope};
use rusqlite::{Params, params};

use crate::rows::{At, Json, Text};
use crate::{Result, View};

/// A conversation, as far as the vault tells.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub id: ConversationId,
    pub scope: Scope,
    pub parent: Option<ConversationId>,
    pub tip: Position,
    /// The session of the last claim or message of the person's.
    pub owner: SessionRow,
    pub title: String,
    /// How many turns have begun, whoever put their prompts. A hidden review is none.
    pub turns: u32,
    /// How many of them the person began by typing.
    pub prompts: u32,
    /// The last prompt has no end of turn after it.
    pub in_turn: bool,
    /// Milliseconds since 1970.
    pub updated_at: i64,
    pub compactions: u32,
    /// The last item of the last turn, and its time, once that turn has ended.
    pub answer: Option<(ItemId, i64)>,
    pub decisions: Decisions,
    /// A line on the latest work, which may be empty. It is not redacted.
    pub preview: String,
    pub(crate) leaf: Option<i64>,
}

impl Row {
    /// Whether it has neither a prompt nor a title of the user's to go by.
    pub fn is_unnamed(&self) -> bool {
        self.turns == 0 && self.decisions.title.is_none()
    }

    /// Whether the checkout at `root`, on its owner's machine, is one of its own.
    pub fn works_in(&self, root: &std::path::Path) -> bool {
        self.owner.record.checkouts.iter().any(|checkout| root.as_os_str() == &*checkout.root)
    }

    /// The project that it is listed under, which need not be the one that it runs in.
    pub fn project(&self) -> Project {
        listed_under(&self.decisions, &self.owner.record)
    }
}

/// Which conversations to list or search; what is absent lets all through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// The owners.
    pub machines: Option<Vec<MachineId>>,
    /// The keys of the projects.
    pub projects: Option<Vec<String>>,
    pub harness: Option<Harness>,
    /// A part of the title, in any case.
    pub title: Option<String>,
    pub ids: Option<Vec<ConversationId>>,
    /// Lists those that were deleted, in place of the others.
    pub deleted: bool,
}

impl Selection {
    fn table(&self) -> &'static str {
        if self.deleted { "deleted" } else { "conversations" }
    }
}

/// A session and the machine that it is on.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionRow {
    pub machine: MachineId,
    pub record: Session,
}

/// A project's conversations, added up.
#[derive(Clone, Debug)]
pub struct ProjectTotals {
    pub project: Project,
    pub conversations: u32,
    pub bytes: u64,
    pub updated_at: i64,
    /// The scope of each that has a session on this machine.
    pub local: Vec<Scope>,
}

const COLUMNS: &str =
    "id, c.scope, parent, tip, c.machine, record, title, prompts, in_turn, updated_at, leaf,
                       compactions, answer, answered_at, decisions, preview, turns";
/// Takes what [`View::bind`] gives.
pub(crate) const MATCHING: &str = "(?1 IS NULL OR instr(?1, lower(hex(c.machine))))
    AND (?2 IS NULL OR c.project IN (SELECT value FROM json_each(?2)))
    AND (?3 IS NULL OR c.harness = ?3) AND (?4 IS NULL OR c.id IN (SELECT value FROM json_each(?4)))";
/// Up to this many scopes are looked up one by one.
const FEW: usize = 500;
const NEWEST_FIRST: &str = "ORDER BY updated_at DESC, id DESC";

impl View<'_> {
    /// A page of the selected conversations, newest first, and how many there are.
    pub fn list(&self, selection: &Selection, offset: u32, limit: u32) -> Result<(Vec<Row>, u32)> {
        let [a, b, c, d] = self.bind(selection)?;
        // The sidebar lists each project alone, and SQLite uses no index for a condition that may be off.
        let is_one = selection.projects.as_ref().is_some_and(|projects| projects.len() == 1);
        let matching =
            format!("{} {MATCHING}", if is_one { "c.project = ?2 ->> 0 AND" } else { "" });
        let sql = format!("SELECT count(*) FROM {} c WHERE {matching}", selection.table());
        let total = self.value(&sql, params![a, b, c, d])?;
        let page = format!("{matching} {NEWEST_FIRST} LIMIT ?5 OFFSET ?6");
        Ok((
            self.rows_in(selection.table(), &page, params![a, b, c, d, limit, offset])?,
            total.unwrap_or(0),
        ))
    }

    /// The conversations that have changed since a time, and the older ones that were taken up.
    pub fn stirred_since(&self, at: i64) -> Result<Vec<Row>> {
        let mut rows = self.updated_since(at)?;
        rows.extend(self.rows("taken_up AND updated_at < ? ORDER BY updated_at DESC", [at])?);
        Ok(rows)
    }

    /// The conversations that have an issue or a pull request, newest first.
    pub fn linked(&self) -> Result<Vec<Row>> {
        let has_link = "coalesce(decisions ->> '$.issue', decisions ->> '$.pulls') IS NOT NULL";
        self.rows(&format!("{has_link} ORDER BY +updated_at DESC"), [])
    }

    /// The conversations that were deleted and are not erased yet, newest first.
    pub fn deleted(&self) -> Result<Vec<Row>> {
        self.rows_in("deleted", &format!("true {NEWEST_FIRST}"), [])
    }

    /// The conversations that are listed under one.
    pub fn children(&self, id: ConversationId) -> Result<Vec<Row>> {
        self.rows("parent = ?", [id.to_string()])
    }

    /// The conversations in other scopes that were forked from one, deleted ones included.
    pub fn forks_of(&self, row: &Row) -> Result<Vec<Row>> {
        let forks = |table| {
            self.rows_in(
                table,
                "parent = ? AND c.scope != ?",
                params![row.id.to_string(), row.scope],
            )
        };
        Ok([forks("conversations")?, forks("deleted")?].concat())
    }

    /// A project that some conversation runs in or is listed under.
    pub fn project(&self, key: &str) -> Result<Option<Project>> {
        if let Some(row) = self.rows("c.project = ? LIMIT 1", [key])?.pop() {
            return Ok(Some(row.project()));
        }
        let sql = "SELECT machine, record FROM sessions WHERE project = ? LIMIT 1";
        Ok(self.session_rows(sql, [key])?.pop().map(|session| session.record.project.listed()))
    }

    /// How many conversations there are.
    pub fn count(&self) -> Result<u32> {
        Ok(self.value("SELECT count(*) FROM conversations", [])?.unwrap_or(0))
    }

    /// How many of these scopes hold conversations.
    pub fn count_in(&self, scopes: &[Scope]) -> Result<u32> {
        // One pass costs less than a query each, as when no peer has any of them.
        if scopes.len() > FEW {
            let held: HashSet<Scope> =
                self.column("SELECT scope FROM conversations", [])?.into_iter().collect();
            return Ok(scopes.iter().filter(|scope| held.contains(scope)).count() as u32);
        }
        let holds =
            |scope| self.value::<u32>("SELECT 1 FROM conversations WHERE scope = ?", [scope]);
        scopes.iter().map(|scope| Ok(holds(scope)?.unwrap_or(0))).sum()
    }

    /// The keys of the projects that have this key, else this remote or this name.
    pub fn project_keys(&self, name: &str, remote: &str) -> Result<Vec<String>> {
        if self.value::<u32>("SELECT 1 FROM conversations WHERE project = ?1 UNION ALL SELECT 1 FROM deleted WHERE project = ?1", [name])?.is_some() {
            return Ok(vec![name.into()]);
        }
        if name.eq_ignore_ascii_case(&Project::none().name) {
            return Ok(vec![Project::none().key]);
        }
        let sql = "SELECT project FROM sessions WHERE project = ?2 OR record ->> '$.project.name' = ?1 COLLATE NOCASE
                   UNION SELECT project FROM conversations WHERE decisions ->> '$.project.name' = ?1 COLLATE NOCASE";
        self.column(sql, [name, remote])
    }

    /// One conversation.
    pub fn conversation(&self, id: ConversationId) -> Result<Option<Row>> {
        Ok(self.rows("id = ?", [id.to_string()])?.pop())
    }

    /// A scope's conversations: one, and its forks.
    pub fn in_scope(&self, scope: Scope) -> Result<Vec<Row>> {
        self.rows("c.scope = ? ORDER BY id", [scope])
    }

    /// The conversations that have changed since a time.
    pub fn updated_since(&self, at: i64) -> Result<Vec<Row>> {
        self.rows(&format!("updated_at >= ? {NEWEST_FIRST}"), [at])
    }

    /// The conversations that an agent's own session id names.
    pub fn with_session_id(&self, native: &str) -> Result<Vec<Row>> {
        let mut rows =
            self.rows("c.scope IN (SELECT scope FROM sessions WHERE native = ?)", [native])?;
        // A fork can share the id with the side it left; this machine's session is on one of them only.
        let preferences: [&dyn Fn(&Row) -> bool; 3] = [
            &|row| row.owner.record.id == native && row.owner.machine == self.vault.machine(),
            &|row| row.owner.record.id == native,
            &|row| row.id == ConversationId::root(row.scope.0),
        ];
        if let Some(preferred) =
            preferences.into_iter().find(|preferred| rows.iter().any(preferred))
        {
            rows.retain(preferred);
        }
        Ok(rows)
    }

    /// The conversations whose id begins with `prefix`.
    pub fn with_id_prefix(&self, prefix: &str) -> Result<Vec<Row>> {
        self.rows(&format!("id >= ?1 AND id < ?1 || 'g' {NEWEST_FIRST}"), [prefix.to_lowercase()])
            .map(|mut rows| {
                rows.retain(|row| row.id.to_string().starts_with(&prefix.to_lowercase()));
                rows
            })
    }

    /// The conversations whose title holds `fragment`, in any case.
    pub fn with_title(&self, fragment: &str) -> Result<Vec<Row>> {
        let matching = self.titled("conversations", fragment)?.into_iter();
        matching.filter_map(|id| self.conversation(id).transpose()).collect()
    }

    /// Every conversation's title, newest first.
    pub fn titles(&self) -> Result<Vec<(ConversationId, String)>> {
        self.titles_in("conversations")
    }

    /// Every project, the most recently active first.
    pub fn projects(&self) -> Result<Vec<ProjectTotals>> {
        let sql = format!(
            "SELECT project, scope, id, tip, updated_at,
                    EXISTS (SELECT 1 FROM sessions s WHERE s.machine = ? AND s.scope = c.scope)
             FROM conversations c {NEWEST_FIRST}"
        );
        let rows: Vec<(String, Scope, Text<ConversationId>, At, i64, bool)> =
            self.all(&sql, [self.vault.machine()], |row| row.try_into())?;
        let (mut projects, mut places) = (Vec::new(), HashMap::new());
        for (key, scope, Text(id), At(tip), updated_at, local) in rows {
            if !places.contains_key(&key) {
                let Some(row) = self.conversation(id)? else {
                    continue;
                };
                places.insert(key.clone(), projects.len());
                projects.push(ProjectTotals {
                    project: row.project(),
                    conversations: 0,
                    bytes: 0,
                    updated_at,
                    local: Vec::new(),
                });
            }
            let totals = &mut projects[places[&key]];
            totals.conversations += 1;
            totals.bytes += tip.len;
            totals.local.extend(local.then_some(scope));
        }
        Ok(projects)
    }

    /// A scope's sessions, in an order that is the same on every machine.
    pub fn sessions(&self, scope: Scope) -> Result<Vec<SessionRow>> {
        self.session_rows("SELECT machine, record FROM sessions WHERE scope = ? ORDER BY generation, machine, key", [scope])
    }

    /// Every session on this machine with its scope, the newest first, or only those that may concern one project.
    pub fn local_sessions(&self, project: Option<&str>) -> Result<Vec<(Scope, Session)>> {
        let sql = "SELECT scope, record FROM sessions WHERE machine = ?1 AND (?2 IS NULL OR instr(record, json_quote(?2))) ORDER BY rowid DESC";
        self.all(sql, params![self.vault.machine(), project], |row| {
            Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0))
        })
    }

    /// The newest title that an agent keeps outside the transcript, and its count.
    pub fn agent_title(&self, scope: Scope) -> Result<Option<(u32, String)>> {
        let sql =
            "SELECT count, text FROM agent_titles WHERE scope = ? ORDER BY count DESC, text DESC";
        self.first(sql, [scope], |row| row.try_into())
    }

    pub(crate) fn session(&self, scope: Scope, key: Key) -> Result<Option<SessionRow>> {
        Ok(self
            .session_rows(
                "SELECT machine, record FROM sessions WHERE scope = ? AND key = ?",
                params![scope, key.0],
            )?
            .pop())
    }

    /// The session that wrote the line ending at `end`. Of several that saved it, the latest claim, then the lowest id.
    pub(crate) fn writer(&self, strand: i64, end: u64) -> Result<Option<SessionRow>> {
        let sql = "SELECT machine, record FROM extents CROSS JOIN saves ON saves.key = save CROSS JOIN files ON files.key = file
                   CROSS JOIN sessions s ON s.scope = files.scope AND s.key = session
                   WHERE extents.strand = ?1 AND extents.end >= ?2 AND extents.start < ?2
                   ORDER BY generation DESC, machine, s.key LIMIT 1";
        Ok(self.session_rows(sql, params![strand, end])?.pop())
    }

    fn session_rows(&self, sql: &str, params: impl Params) -> Result<Vec<SessionRow>> {
        self.all(sql, params, |row| {
            Ok(SessionRow { machine: row.get(0)?, record: row.get::<_, Json<_>>(1)?.0 })
        })
    }

    /// The values of [`MATCHING`].
    pub(crate) fn bind(&self, selection: &Selection) -> Result<[Option<String>; 4]> {
        let Selection { machines, projects, harness, title, ids, .. } = selection;
        let titled =
            title.as_ref().map(|fragment| self.titled(selection.table(), fragment)).transpose()?;
        let among = match (titled, ids) {
            (Some(titled), Some(ids)) => {
                Some(titled.into_iter().filter(|id| ids.contains(id)).collect())
            }
            (titled, ids) => titled.or_else(|| ids.clone()),
        };
        Ok([
            machines.as_ref().map(|ids| ids.iter().map(|id| format!("{id} ")).collect()),
            projects.as_ref().map(|keys| serde_json::json!(keys).to_string()),
            harness.map(|harness| harness.flag().into()),
            among.map(|ids| serde_json::json!(ids).to_string()),
        ])
    }

    fn titles_in(&self, table: &str) -> Result<Vec<(ConversationId, String)>> {
        self.all(&format!("SELECT id, title FROM {table} {NEWEST_FIRST}"), [], |row| {
            let (Text(id), title) = row.try_into()?;
            Ok((id, title))
        })
    }

    /// SQLite folds the case of ASCII only.
    fn titled(&self, table: &str, fragment: &str) -> Result<Vec<ConversationId>> {
        let fragment = fragment.to_lowercase();
        let titles = self.titles_in(table)?.into_iter();
        Ok(titles
            .filter_map(|(id, title)| title.to_lowercase().contains(&fragment).then_some(id))
            .collect())
    }

    fn rows(&self, condition: &str, params: impl Params) -> Result<Vec<Row>> {
        self.rows_in("conversations", condition, params)
    }

    pub(crate) fn rows_in(
        &self,
        table: &str,
        condition: &str,
        params: impl Params,
    ) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM {table} c CROSS JOIN sessions s ON s.scope = c.scope AND key = session WHERE {condition}"
        );
        self.all(&sql, params, |row| {
            let answer = row.get::<_, Option<Text<_>>>(12)?.map(|Text(item)| item);
            let decisions = row.get::<_, Option<Json<_>>>(14)?.map(|Json(all)| all);
            Ok(Row {
                id: row.get::<_, Text<_>>(0)?.0,
                scope: row.get(1)?,
                parent: row.get::<_, Option<Text<_>>>(2)?.map(|Text(id)| id),
                tip: row.get::<_, At>(3)?.0,
                owner: SessionRow { machine: row.get(4)?, record: row.get::<_, Json<_>>(5)?.0 },
                title: row.get(6)?,
                turns: row.get(16)?,
                prompts: row.get(7)?,
                in_turn: row.get(8)?,
                updated_at: row.get(9)?,
                leaf: row.get(10)?,
                compactions: row.get(11)?,
                answer: answer.zip(row.get(13)?),
                decisions: decisions.unwrap_or_default(),
                preview: row.get(15)?,
            })
        })
    }
}

pub(crate) fn listed_under(decisions: &Decisions, owner: &Session) -> Project {
    decisions.project.clone().unwrap_or_else(|| owner.project.clone().listed())
}
