//! A conversation as Markdown.

use std::collections::VecDeque;

use pan_model::api::{Aside, Happening, Window};
use pan_model::{Content, Format, Kind};

use crate::error::Result;
use crate::node::Node;
use crate::requests::Named;

/// How many items are read at a time.
const PAGE: u32 = 200;

impl Node {
    /// The whole timeline with its asides, uncut.
    pub fn markdown(&self, named: &Named) -> Result<String> {
        let row = &named.row;
        let harness = row.owner.record.harness;
        let machine = self.vault.roster().name(row.owner.machine);
        let mut text =
            format!("# {}\n\n{harness} on {machine}, conversation `{}`\n", row.title, row.id);
        let mut add = |block: String| text.extend(["\n", block.trim_end(), "\n"]);
        self.index.read(|view| {
            let (history, mut asides) = (named.history(view)?, VecDeque::from(view.asides(row)?));
            asides.make_contiguous().sort_by_key(|aside| aside.after);
            let (mut window, mut is_agents_turn) = (Window::First, false);
            while let Some(page) = view.slice(harness, &history, window, PAGE, |_| {})?
                && let Some(last) = page.items.last()
            {
                window = Window::After(last.id);
                for item in &page.items {
                    while let Some(earlier) =
                        asides.pop_front_if(|aside| aside.after < Some(item.id))
                    {
                        add(aside(&earlier));
                    }
                    let is_typed = matches!(item.content.kind, Kind::User | Kind::Command);
                    if is_typed || !is_agents_turn {
                        add(if is_typed { "## You".into() } else { format!("## {harness}") });
                    }
                    is_agents_turn = !is_typed;
                    add(block(&item.content));
                }
            }
            let last = view.last_item(&history)?;
            asides
                .iter()
                .filter(|aside| named.version.is_none() || aside.after <= last)
                .map(aside)
                .for_each(&mut add);
            Result::Ok(())
        })?;
        Ok(text)
    }
}

/// Text in a code block that nothing in it can close.
pub(super) fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

fn block(content: &Content) -> String {
    let text = &content.text;
    let mut block = match content.kind {
        Kind::User | Kind::Assistant => text.clone(),
        Kind::Command | Kind::Result => fenced("", text),
        Kind::Reasoning => quoted("Reasoning", text),
        Kind::Compaction => quoted("Compacted", text),
        Kind::Notice => quoted("Notice", text),
        Kind::Tool => {
            let language = if content.format == Some(Format::Diff) { "diff" } else { "" };
            let detail = content.detail.iter().filter(|detail| *detail != text);
            let mut parts = vec![
                format!("**{}**", content.name.as_deref().unwrap_or("Tool")),
                fenced("", text),
            ];
            parts.extend(detail.map(|detail| fenced(language, detail)));
            parts.join("\n\n")
        }
    };
    for name in &content.attachments {
        block += &format!("\n\nAttached: `{name}`");
    }
    block
}

fn aside(aside: &Aside) -> String {
    match &aside.happening {
        Happening::Shell { command, output, .. } => {
            fenced("console", &format!("$ {command}\n{output}"))
        }
        Happening::Handoff(seed) => quoted(&format!("Began with this {}", seed.basis), &seed.text),
        Happening::Notice { text } => quoted("Notice", text),
        Happening::Deed { text, output, .. } if output.is_empty() => quoted("pan", text),
        Happening::Deed { text, output, .. } => {
            format!("{}\n\n{}", quoted("pan", text), fenced("console", output))
        }
    }
}

fn quoted(label: &str, text: &str) -> String {
    format!("> **{label}**\n>\n> {}", text.trim().replace('\n', "\n> "))
}
