//! Requests that only read the index.

use std::path::Path;

use pan_index::{Row, Selection, SessionRow, Slice};
use pan_model::api::{
    Failure, Filter, Hit, Listing, Page, ProjectRow, SearchFilter, Version, Window,
};
use pan_model::{Item, ItemId};
use pan_vault::Scope;

use super::Named;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::sharing::Audience;
use crate::status::timestamp;

/// The most items or hits in one reply.
const MAX_PAGE: u32 = 1000;
/// How much of an item's text and detail a page holds, in bytes.
const PAGE_TEXT: usize = 16 << 10;

impl Node {
    pub(super) fn list(&self, filter: Filter, audience: Audience) -> Result<Listing> {
        let Filter {
            machine,
            project,
            title,
            pull,
            issue,
            has_issue,
            parent,
            live,
            running,
            deleted,
            offset,
            limit,
        } = filter;
        let has_issue = has_issue == Some(true);
        let mut linked = (pull.is_some() || issue.is_some() || has_issue)
            .then(|| self.linked_to(pull.as_deref(), issue.as_deref()))
            .transpose()?;
        if has_issue && let Some(rows) = &mut linked {
            rows.retain(|row| row.decisions.issue.is_some());
        }
        let linked = match (linked, parent) {
            (Some(rows), Some(_)) => {
                Some(rows.into_iter().filter(|row| row.parent == parent).collect())
            }
            (None, Some(parent)) => Some(self.index.read(|view| view.children(parent))?),
            (linked, None) => linked,
        };
        let selection = Selection {
            title,
            ids: linked.map(|rows| rows.iter().map(|row| row.id).collect()),
            deleted: deleted.unwrap_or(false),
            ..self.select(machine, project)?
        };
        let selection = self.only_active(selection, live == Some(true), running == Some(true))?;
        let selection = self.narrow(selection, audience)?;
        let (rows, total) = self
            .index
            .read(|view| view.list(&selection, offset.unwrap_or(0), limit.unwrap_or(u32::MAX)))?;
        Ok(Listing {
            conversations: rows.into_iter().map(|row| self.describe(row)).collect::<Result<_>>()?,
            total,
        })
    }

    pub fn projects(&self) -> Result<Vec<ProjectRow>> {
        let row = |totals: pan_index::ProjectTotals| {
            let mut excluded = !totals.local.is_empty();
            for &scope in &totals.local {
                excluded = excluded && self.vault.is_withheld(scope)?;
            }
            let pan_index::ProjectTotals { project, conversations, bytes, updated_at, local } =
                totals;
            Ok(ProjectRow {
                folder: self.project_folder(&project.key, &local)?,
                project,
                conversations,
                local: local.len() as u32,
                bytes,
                updated_at: timestamp(updated_at),
                excluded,
            })
        };
        let known = self.index.read(|view| view.projects())?;
        self.with_added(known.into_iter().map(row).collect::<Result<_>>()?)
    }

    pub(super) fn timeline(
        &self,
        mut named: Named,
        subagent: Option<&str>,
        window: Window,
        limit: u32,
        whole: bool,
    ) -> Result<Page> {
        let (scope, harness) = (named.row.scope, named.row.owner.record.harness);
        if !matches!(window, Window::After(_)) {
            self.mesh.prefer(scope);
        }
        self.index.read(|view| {
            let subagents: Vec<_> = view
                .side_files(scope)?
                .into_iter()
                .filter_map(|name| Some((pan_agents::subagent(harness, &name)?, name)))
                .collect();
            let mut history = match subagent {
                None => named.history(view)?,
                Some(wanted) => {
                    let found = subagents.iter().find(|(subagent, _)| subagent == wanted);
                    let unknown =
                        || Failure::new(format!("This conversation has no subagent {wanted:?}."));
                    view.side_history(
                        scope,
                        &found.ok_or_else(unknown)?.1,
                        named.row.owner.record.key,
                    )?
                }
            };
            // A reader stays with its own side when that becomes a fork.
            if let Window::Before(item) | Window::After(item) | Window::Around(item) = window
                && subagent.is_none()
                && named.version.is_none()
                && !view.shows(&history, item)?
                && let Some(row) =
                    view.holder(scope, item)?.map_or(Ok(None), |id| view.conversation(id))?
            {
                history = view.history(&row)?;
                named.row = row;
            }
            let slice = |window| {
                view.slice(harness, &history, window, limit.min(MAX_PAGE), |item| {
                    if !whole {
                        item.cut |= item.content.cut_to(PAGE_TEXT);
                    }
                })
            };
            let found = slice(window)?;
            let restarted = found.is_none();
            let found = found.map_or_else(|| slice(Window::Last), |found| Ok(Some(found)))?;
            let Slice { items, earlier, later, beyond: (before, after) } =
                found.unwrap_or_default();
            let subagents = subagents.into_iter().map(|(subagent, _)| subagent).collect();
            Ok(Page {
                conversation: named.row.id,
                items,
                earlier,
                later,
                before,
                after,
                restarted,
                subagents,
            })
        })
    }

    pub(super) fn item(&self, row: &Row, item: ItemId) -> Result<Item> {
        self.index
            .read(|view| view.item(row.scope, row.owner.record.harness, item))?
            .ok_or_else(|| no_item(row, item))
    }

    pub(super) fn image(&self, row: &Row, item: ItemId, index: u32) -> Result<String> {
        let image =
            self.index.read(|view| view.image(row.scope, row.owner.record.harness, item, index))?;
        let image = image.ok_or_else(|| {
            Failure::new("The transcript does not hold that image in a form that can be shown.")
        })?;
        Ok(format!("data:{};base64,{}", image.media_type, image.base64))
    }

    pub(super) fn versions(&self, named: &Named) -> Result<Vec<Version>> {
        let roster = self.vault.roster();
        let turns =
            self.index.read(|view| Ok::<_, Error>(view.versions(&named.history(view)?)?))?;
        let version = |(turn, end): (u32, pan_index::TurnEnd)| {
            let machine = roster.name(end.machine.unwrap_or(named.row.owner.machine));
            let at = timestamp(if end.at == 0 { named.row.updated_at } else { end.at });
            Version { version: end.version, turn, machine, at, prompt: end.prompt }
        };
        Ok((1..).zip(turns).map(version).collect())
    }

    pub(super) fn search(
        &self,
        words: &str,
        limit: u32,
        filter: SearchFilter,
        audience: Audience,
    ) -> Result<Vec<Hit>> {
        let SearchFilter { machine, project, harness, since, until } = filter;
        let selection = Selection { harness, ..self.select(machine, project)? };
        let selection = self.narrow(selection, audience)?;
        let within = since.map_or(i64::MIN, |at| at.as_millisecond())
            ..=until.map_or(i64::MAX, |at| at.as_millisecond());
        let roster = self.vault.roster();
        let hit = |pan_index::Match { row, item, subagent, snippet, at }| Hit {
            id: row.id,
            item,
            subagent,
            title: row.title,
            snippet,
            machine: roster.name(row.owner.machine),
            harness: row.owner.record.harness,
            at: timestamp(at),
        };
        Ok(self
            .index
            .read(|view| view.search(words, &selection, within, limit.min(MAX_PAGE)))?
            .into_iter()
            .map(hit)
            .collect())
    }

    /// The keys of the projects that a key, a name, a remote or an absolute folder means.
    pub fn project_keys(&self, name: &str) -> Result<Vec<String>> {
        let folder = Path::new(name);
        if folder.is_absolute() && folder.is_dir() {
            let place = self.place(&folder.canonicalize().unwrap_or(folder.into()));
            return Ok(vec![place.project.listed().key, name.into()]);
        }
        let remote = pan_git::normalise_remote(name);
        let mut keys = self.index.read(|view| view.project_keys(name, &remote))?;
        keys.extend(self.added_named(name)?.into_iter().map(|project| project.key));
        keys.sort();
        keys.dedup();
        Ok(keys)
    }

    /// Where the newest of some scopes' sessions on this machine has a project.
    fn project_folder(&self, key: &str, scopes: &[Scope]) -> Result<Option<String>> {
        for &scope in scopes {
            for SessionRow { machine, record } in self.index.read(|view| view.sessions(scope))? {
                if machine == self.vault.machine() && record.project.listed().key == key {
                    let own =
                        record.checkouts.into_iter().find(|checkout| checkout.folder.is_empty());
                    let folder = own.map(|checkout| checkout.main_root).or(record.cwd);
                    return Ok(folder.filter(|folder| Path::new(folder).is_dir()));
                }
            }
        }
        Ok(None)
    }

    fn select(&self, machine: Option<String>, project: Option<String>) -> Result<Selection> {
        let roster = self.vault.roster();
        let named = |name: String| {
            let members = roster.members().filter(|member| member.name.eq_ignore_ascii_case(&name));
            let ids: Vec<_> = members.map(|member| member.id).collect();
            if ids.is_empty() {
                let known: Vec<_> = roster.members().map(|member| &*member.name).collect();
                return Err(Failure::new(format!("No machine is named {name:?}."))
                    .hint(format!("The machines are: {}.", known.join(", "))));
            }
            Ok(ids)
        };
        Ok(Selection {
            machines: machine.map(named).transpose()?,
            projects: project.map(|name| self.project_keys(&name)).transpose()?,
            ..Selection::default()
        })
    }
}

pub fn no_item(row: &Row, item: ItemId) -> Error {
    let hint = format!("`pan vault show {} --ids` gives each item's id.", row.id);
    Failure::new(format!("Conversation {} has no item {item}.", row.id)).hint(hint).into()
}
