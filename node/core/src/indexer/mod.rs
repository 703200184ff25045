//! The workers that take the vault's entries into the index, and announce what changed.

mod queue;

use std::sync::Arc;

use pan_index::{Reader, Touched};
use pan_model::api::Event;

pub use self::queue::Indexer;
use self::queue::Task;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::upkeep::Chore;

/// A conversation that grew by no more than this has its new items sent along with the news.
const PUSHED_BYTES: u64 = 64 << 10;

/// Reads a backlog ahead of [`work`], with whatever processor time nothing else wants.
pub fn read_ahead(node: &Arc<Node>) {
    crate::workers::give_way(19);
    let mut reader = Reader::default();
    loop {
        node.indexer.read_next(|entry| reader.read(&node.index, entry).ok());
    }
}

pub fn work(node: &Arc<Node>) {
    let mut is_behind = false;
    loop {
        let mut task = node.indexer.next(|| node.news.events.receiver_count() == 0);
        let outcome = match &mut task {
            Task::Review { damaged, .. } => review(node, *damaged),
            Task::Apply(batch, ahead) => node
                .index
                .apply(batch, std::mem::take(ahead))
                .map_err(Error::from)
                .and_then(|touched| spread(node, touched)),
        };
        let failed = node.report("index", "The index is behind the vault.", outcome).is_none();
        // What failed, as on a full disk, is found again once something succeeds.
        if std::mem::replace(&mut is_behind, failed) && !failed {
            node.indexer.review();
        }
        node.indexer.finish(&task);
        [Chore::Status, Chore::Retire].into_iter().for_each(|chore| node.schedule(chore));
    }
}

fn review(node: &Node, damaged: bool) -> Result<()> {
    if node.is_keeper() {
        return Ok(());
    }
    if damaged {
        node.index.clear()?;
    }
    let (outstanding, thrown_out) = node.index.outstanding()?;
    outstanding.into_iter().for_each(|entry| node.indexer.add(entry));
    if damaged || thrown_out {
        node.schedule(Chore::Relist);
    }
    node.index.fragmented(8)?.into_iter().for_each(|scope| node.schedule(Chore::Repack(scope)));
    spread(node, node.index.retry_waiting()?)
}

/// Passes changed conversations on to all that follows them.
fn spread(node: &Node, touched: Vec<Touched>) -> Result<()> {
    let mut rows = Vec::new();
    for Touched { rows: now, before, changed, .. } in touched {
        if changed.deleted {
            node.schedule(Chore::Erase);
        }
        if changed.preferences {
            node.announce(|| Ok(Some(Event::Preferences(node.preferences()?.into()))))?;
        }
        for row in now.iter().filter(|_| changed.asides) {
            node.announce(|| Ok(Some(Event::Asides(row.id))))?;
        }
        for &(id, tip) in &before {
            match now.iter().find(|row| row.id == id) {
                None => node.schedule(Chore::Relist),
                Some(row) if (tip.len + 1..=tip.len + PUSHED_BYTES).contains(&row.tip.len) => node
                    .announce(|| {
                        let since = node
                            .index
                            .read(|view| view.items_since(row, tip))?
                            .filter(|(_, items)| !items.is_empty());
                        Ok(since.map(|(after, items)| Event::Items {
                            conversation: id,
                            after,
                            items,
                        }))
                    })?,
                Some(_) => {}
            }
        }
        for row in &now {
            let was = before.iter().find(|(id, _)| *id == row.id);
            node.follow_pulls(row, was.map_or(pan_model::Position::ORIGIN, |&(_, tip)| tip));
        }
        now.iter().try_for_each(|row| node.follow_unattended(row))?;
        node.follow_supervised(&now, &before)?;
        rows.extend(now);
    }
    node.announce_rows(rows.clone())?;
    for row in &rows {
        node.follow_code(row);
        node.follow_presence(row);
    }
    Ok(())
}
