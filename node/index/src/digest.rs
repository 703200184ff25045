//! What was asked and done in a conversation, from its landmarks alone.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use pan_model::{Content, ItemId, Kind};
use rusqlite::params;

use crate::gist::Landmark;
use crate::jumps::Stretch;
use crate::{History, Result, View};

/// How many of the latest edits a preview goes by, and how many of their files it names.
const RECENT_EDITS: u32 = 24;
const PREVIEW_FILES: usize = 3;

/// The facts of a timeline, up to some item.
#[derive(Debug, Default, PartialEq)]
pub struct Digest {
    /// The start of each prompt, oldest first, with the length of the transcript after its line.
    pub prompts: Vec<(u64, String)>,
    /// The files that tools changed and how often, the most often first.
    pub files: Vec<(String, u32)>,
    /// The tools that were called and how often, the most often first.
    pub tools: Vec<(String, u32)>,
}

impl View<'_> {
    /// The digest of a history, up to the line of an item.
    pub fn digest(&self, history: &History, until: Option<ItemId>) -> Result<Digest> {
        let within = until.map_or(history.tip().len, |item| item.record.len);
        let all = |kind| self.latest_marks(history, kind, within, u32::MAX);
        let mut prompts = all(Landmark::Prompt)?;
        prompts.reverse();
        Ok(Digest {
            prompts,
            files: tally(self.changed_files(history, within, u32::MAX)?),
            tools: tally(all(Landmark::Call)?.into_iter().map(|(_, name)| name)),
        })
    }

    /// The item that ends a line.
    pub fn item_ending(&self, history: &History, len: u64) -> Result<Option<ItemId>> {
        Ok(self.last_place(&history.shown, len)?.map(|place| place.id))
    }

    /// A line on the latest work: the files last changed, and the last prompt unless it is the only one.
    pub(crate) fn preview(&self, history: &History) -> Result<String> {
        let (within, mut names) = (history.tip().len, Vec::new());
        for path in self.changed_files(history, within, RECENT_EDITS)? {
            let name = Path::new(&path).file_name().map(|name| name.display().to_string());
            names.extend(name.filter(|name| !names.contains(name)));
        }
        let more = if names.len() > PREVIEW_FILES { " and more" } else { "" };
        names.truncate(PREVIEW_FILES);
        let changed = (!names.is_empty()).then(|| format!("Changed {}{more}", names.join(", ")));
        let last = match &self.latest_marks(history, Landmark::Prompt, within, 2)?[..] {
            [(_, last), _] => Some(format!("Last asked: {last}")),
            _ => None,
        };
        Ok(Vec::from_iter(changed.into_iter().chain(last)).join(" · "))
    }

    /// The path of each of the latest edits that did not fail, the latest first.
    fn changed_files(&self, history: &History, within: u64, limit: u32) -> Result<Vec<String>> {
        let latest = |kind| self.latest_marks(history, kind, within, limit);
        let failed: HashSet<_> = latest(Landmark::Failure)?.into_iter().map(|it| it.1).collect();
        let path = |(_, text): (u64, String)| {
            let (call, path) = text.split_once('\n')?;
            (!failed.contains(call)).then(|| path.to_owned())
        };
        Ok(latest(Landmark::Edit)?.into_iter().filter_map(path).collect())
    }

    /// Up to `limit` landmarks of a kind within a length, the latest first.
    fn latest_marks(
        &self,
        history: &History,
        kind: Landmark,
        within: u64,
        limit: u32,
    ) -> Result<Vec<(u64, String)>> {
        let sql =
            "SELECT end, text FROM landmarks WHERE strand = ? AND kind = ? AND end > ? AND end <= ?
                   ORDER BY end DESC LIMIT ?";
        let mut marks = Vec::new();
        for Stretch { strand, from, to } in history.shown.iter().rev() {
            let room = u64::from(limit) - marks.len() as u64;
            let values = params![strand, kind as u8, from, within.min(*to), room];
            marks.extend(self.all(sql, values, |row| <(u64, String)>::try_from(row))?);
        }
        Ok(marks)
    }
}

/// The landmarks that an item leaves for digests.
pub(crate) fn traces(item: &Content) -> Vec<(Landmark, String)> {
    let call = item.call.as_deref().unwrap_or_default();
    match item.kind {
        Kind::Tool => {
            let edits = pan_agents::changed_files(item).into_iter();
            let edits = edits.map(|path| (Landmark::Edit, format!("{call}\n{path}")));
            edits.chain(item.name.clone().map(|name| (Landmark::Call, name))).collect()
        }
        Kind::Result if item.failed && !call.is_empty() => vec![(Landmark::Failure, call.into())],
        _ => Vec::new(),
    }
}

fn tally(names: impl IntoIterator<Item = String>) -> Vec<(String, u32)> {
    let mut counts = HashMap::<_, u32>::new();
    names.into_iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    counts
}
