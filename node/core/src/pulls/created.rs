//! Linking the pull requests that agents open, which their transcripts show.

use pan_index::{History, Row, View};
use pan_model::api::{LinkSource, Window};
use pan_model::pulls::{Reference, opens_pull, printed_pulls};
use pan_model::{Item, Kind, Position};

use super::subjects::Survey;
use crate::error::Result;
use crate::node::Node;

/// How many items are read at a time, and how far before a result its call is looked for.
const PAGE: u32 = 64;

impl Node {
    /// Looks through what conversations have gained since the last time.
    pub(super) fn link_created(&self) -> Result<()> {
        let grown = std::mem::take(&mut *self.pulls.grown.lock());
        for (id, before) in grown {
            let Some(row) = self.index.read(|view| view.conversation(id))? else { continue };
            let opened = self.index.read(|view| opened_since(view, &row, before))?;
            if opened.is_empty() {
                continue;
            }
            let own = self.pull_subject(&row, &mut Survey::default())?.repositories;
            for named in opened {
                if let Some(repository) = own.iter().find(|own| named.fits(own.key())) {
                    self.add_link(&row, repository, &named, LinkSource::Created)?;
                }
            }
        }
        Ok(())
    }
}

fn opened_since(view: View<'_>, row: &Row, before: Position) -> Result<Vec<Reference>> {
    let history = view.history(row)?;
    let from = view.last_item_at(&history, before)?.map_or(Window::First, Window::After);
    let (mut opened, subagents) = opened_in(view, row, &history, from)?;
    for file in view.side_files(row.scope)? {
        let subagent = pan_agents::subagent(row.owner.record.harness, &file);
        if subagent.is_some_and(|subagent| subagents.contains(&subagent)) {
            let history = view.side_history(row.scope, &file, row.owner.record.key)?;
            opened.extend(opened_in(view, row, &history, Window::First)?.0);
        }
    }
    Ok(opened)
}

/// The pull requests that were opened from a window on, and the subagents that reported there.
fn opened_in(
    view: View<'_>,
    row: &Row,
    history: &History,
    from: Window,
) -> Result<(Vec<Reference>, Vec<String>)> {
    let page = |window| {
        let slice = view.slice(row.owner.record.harness, history, window, PAGE, |_| {});
        slice.map(Option::unwrap_or_default)
    };
    let (mut opened, mut subagents, mut next) = (Vec::new(), Vec::new(), Some(from));
    while let Some(window) = next {
        let slice = page(window)?;
        next = slice.items.last().filter(|_| slice.later).map(|last| Window::After(last.id));
        for Item { id, content, .. } in slice.items {
            let printed = printed_pulls(&content);
            let is_its_call =
                |it: &Item| it.content.call == content.call && opens_pull(&it.content);
            if !printed.is_empty() && page(Window::Before(id))?.items.iter().any(is_its_call) {
                opened.extend(printed);
            }
            subagents.extend(content.subagent.filter(|_| content.kind != Kind::Tool));
        }
    }
    Ok((opened, subagents))
}
