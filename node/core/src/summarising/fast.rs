//! The summary that needs no model. It reads the index and a few items, however long the conversation is.

use std::ops::RangeInclusive;

use pan_index::{Digest, History, View};
use pan_model::api::Window;
use pan_model::{Content, Harness, ItemId, Kind};

use super::redact::redact_headline;
use super::render::shortened;
use super::{Source, redact};
use crate::error::Result;
use crate::node::Node;

/// How many prompts are listed from the start, and from the end.
const FIRST_PROMPTS: usize = 10;
const LAST_PROMPTS: usize = 30;
/// How many of the last prompts are read in full, as the first is.
const WHOLE_PROMPTS: usize = 3;
const PROMPT_BYTES: usize = 1500;
const REPLY_BYTES: usize = 2000;
/// Among how many of the last items the last reply is looked for.
const REPLY_REACH: u32 = 20;
const MAX_NAMES: usize = 60;
const SEED_BYTES: usize = 4000;
/// How many prompts an outline has, evenly spread.
const OUTLINE_PROMPTS: usize = 100;

struct Reader<'a> {
    view: View<'a>,
    harness: Harness,
    history: History,
}

impl Node {
    /// The prompts, the files changed, the tools and the last reply, in Markdown.
    pub fn fast_summary(&self, Source { named, until }: Source<'_>) -> Result<String> {
        let session = &named.row.owner.record;
        // A successor's first prompt is only a kickoff, and does not say what the work is.
        let seed =
            self.seed_of(&named.row)?.map(|seed| ("Began with", quoted(&seed.text, SEED_BYTES)));
        self.index.read(|view| {
            let reader = Reader { view, harness: session.harness, history: named.history(view)? };
            let Digest { prompts, files, tools } = view.digest(&reader.history, until)?;
            let last = until.or(view.last_item(&reader.history)?);
            let reply = reader.latest(Kind::Assistant, last, REPLY_REACH)?;
            let folder = session.cwd.as_ref().map(|cwd| format!("{cwd}/")).unwrap_or_default();
            let files = counted(&files, |path| path.strip_prefix(&folder).unwrap_or(path));
            let sections = [
                ("Prompts", reader.prompts(&prompts)?),
                ("Files changed", files.iter().map(|file| format!("- {file}\n")).collect()),
                ("Tools", counted(&tools, |name| name).join(", ")),
                (
                    "Last reply",
                    reply.map(|reply| quoted(&reply.text, REPLY_BYTES)).unwrap_or_default(),
                ),
            ];
            let written =
                seed.into_iter().chain(sections).map(|(heading, text)| match text.trim_end() {
                    "" => format!("## {heading}\n\nNone."),
                    text => format!("## {heading}\n\n{text}"),
                });
            Ok(redact(&Vec::from_iter(written).join("\n\n")))
        })
    }

    /// What stands in for the items that an author does not read: their prompts, and the files changed up to there.
    pub(super) fn outline(
        &self,
        source: Source<'_>,
        items: RangeInclusive<ItemId>,
    ) -> Result<String> {
        let Digest { mut prompts, files, .. } = self.index.read(|view| {
            Result::Ok(view.digest(&source.named.history(view)?, Some(*items.end()))?)
        })?;
        prompts.retain(|(end, _)| *end >= items.start().record.len);
        let spread = prompts.iter().step_by(prompts.len().div_ceil(OUTLINE_PROMPTS).max(1));
        let asked: String = spread.map(|(_, it)| format!("- {}\n", redact_headline(it))).collect();
        Ok(format!(
            "[The middle is left out. Files changed so far: {}. Prompts in it began:\n{asked}]\n\n",
            counted(&files, |path| path).join(", ")
        ))
    }
}

impl Reader<'_> {
    fn prompts(&self, prompts: &[(u64, String)]) -> Result<String> {
        let left_out = FIRST_PROMPTS..prompts.len().saturating_sub(LAST_PROMPTS);
        let mut list = String::new();
        for (at, (end, headline)) in prompts.iter().enumerate() {
            if left_out.contains(&at) {
                if at == left_out.start {
                    list += &format!("\n… {} more …\n\n", left_out.len());
                }
                continue;
            }
            let is_whole = at == 0 || at + WHOLE_PROMPTS >= prompts.len();
            let item = if is_whole { self.view.item_ending(&self.history, *end)? } else { None };
            let text = match self.latest(Kind::User, item, 4)? {
                Some(prompt) => shortened(&prompt.text, PROMPT_BYTES),
                None => redact_headline(headline),
            };
            let number = format!("{}. ", at + 1);
            let indented = text.replace('\n', &format!("\n{}", " ".repeat(number.len())));
            list.extend([&number, &indented, "\n"]);
        }
        Ok(list)
    }

    /// The last item of a kind among the `reach` that end with `last`.
    fn latest(&self, kind: Kind, last: Option<ItemId>, reach: u32) -> Result<Option<Content>> {
        let Some(last) = last else { return Ok(None) };
        for (window, limit) in [(Window::Around(last), 1), (Window::Before(last), reach)] {
            let slice = self.view.slice(self.harness, &self.history, window, limit, |_| {})?;
            let mut items = slice.unwrap_or_default().items.into_iter();
            if let Some(item) = items.rfind(|item| item.content.kind == kind) {
                return Ok(Some(item.content));
            }
        }
        Ok(None)
    }
}

fn quoted(text: &str, bytes: usize) -> String {
    format!("> {}", shortened(text, bytes).replace('\n', "\n> "))
}

/// The first names as code, each with its count.
fn counted<'a>(tally: &'a [(String, u32)], short: impl Fn(&'a str) -> &'a str) -> Vec<String> {
    let entry = |(name, count): &'a (String, u32)| {
        let name = pan_index::headline(short(name), 300).replace('`', "'");
        if *count == 1 { format!("`{name}`") } else { format!("`{name}` ×{count}") }
    };
    let more = (tally.len() > MAX_NAMES).then(|| format!("and {} more", tally.len() - MAX_NAMES));
    tally.iter().take(MAX_NAMES).map(entry).chain(more).collect()
}
