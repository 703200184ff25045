//! Requests that only read the index.

use std::path::Path;

use pan_index::{Row, Slice};
use pan_model::api::{Failure, Filter, Hit, Listing, Page, ProjectRow, Version, Window};
use pan_model::{Item, ItemId};

use super::Named;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::status::timestamp;

/// The most items or hits in one reply.
const MAX_PAGE: u32 = 1000;
/// How much of an item's text and detail a page holds, in bytes.
const PAGE_TEXT: usize = 16 << 10;

impl Node {
    pub(super) fn list(&self, filter: Filter) -> Result<Listing> {
        let roster = self.vault.roster();
        let machines = filter.machine.map(|name| {
            let ids: Vec<_> = roster
                .members()
                .filter(|member| member.name.eq_ignore_ascii_case(&name))
                .map(|member| member.id)
                .collect();
            let known = roster.members().map(|member| &*member.name).collect::<Vec<_>>().join(", ");
            if ids.is_empty() {
                Err(Failure::new(format!("No machine is named {name:?}."))
                    .hint(format!("The machines are: {known}.")))
            } else {
                Ok(ids)
            }
        });
        let machines = machines.transpose()?;
        let (rows, total) = self.index.read(|view| {
            let keys = |name: String| match Path::new(&name) {
                folder if folder.is_absolute() && folder.is_dir() => {
                    let key =
                        self.place(&folder.canonicalize().unwrap_or(folder.into())).project.key;
                    Ok(vec![name, key])
                }
                _ => view.project_keys(&name, &pan_git::normalise_remote(&name)),
            };
            let projects = filter.project.map(keys).transpose()?;
            view.list(
                machines.as_deref(),
                projects.as_deref(),
                filter.offset.unwrap_or(0),
                filter.limit.unwrap_or(u32::MAX),
            )
        })?;
        Ok(Listing {
            conversations: rows.into_iter().map(|row| self.describe(row)).collect::<Result<_>>()?,
            total,
        })
    }

    pub(super) fn projects(&self) -> Result<Vec<ProjectRow>> {
        let row = |totals: pan_index::ProjectTotals| {
            let mut excluded = !totals.local.is_empty();
            for &scope in &totals.local {
                excluded = excluded && self.vault.is_withheld(scope)?;
            }
            let pan_index::ProjectTotals { project, conversations, bytes, updated_at, local } =
                totals;
            Ok(ProjectRow {
                project,
                conversations,
                local: local.len() as u32,
                bytes,
                updated_at: timestamp(updated_at),
                excluded,
            })
        };
        self.index.read(|view| view.projects())?.into_iter().map(row).collect()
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
                        shorten(item)
                    }
                })
            };
            let found = slice(window)?;
            let restarted = found.is_none();
            let found = found.map_or_else(|| slice(Window::Last), |found| Ok(Some(found)))?;
            let Slice { items, earlier, later } = found.unwrap_or_default();
            let subagents = subagents.into_iter().map(|(subagent, _)| subagent).collect();
            Ok(Page { conversation: named.row.id, items, earlier, later, restarted, subagents })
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

    pub(super) fn search(&self, words: &str, limit: u32) -> Result<Vec<Hit>> {
        let roster = self.vault.roster();
        let hit = |pan_index::Match { row, item, subagent, snippet }| Hit {
            id: row.id,
            item,
            subagent,
            title: row.title,
            snippet,
            machine: roster.name(row.owner.machine),
        };
        Ok(self
            .index
            .read(|view| view.search(words, limit.min(MAX_PAGE)))?
            .into_iter()
            .map(hit)
            .collect())
    }
}

pub fn no_item(row: &Row, item: ItemId) -> Error {
    let hint = format!("`pan vault show {} --ids` gives each item's id.", row.id);
    Failure::new(format!("Conversation {} has no item {item}.", row.id)).hint(hint).into()
}

fn shorten(item: &mut Item) {
    for text in [Some(&mut item.content.text), item.content.detail.as_mut()].into_iter().flatten() {
        item.cut |= text.len() > PAGE_TEXT;
        text.truncate(text.floor_char_boundary(PAGE_TEXT));
    }
}
