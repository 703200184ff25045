//! A conversation as text for a model to read, a part at a time.
//!
//! Each item is redacted before it is shortened, so that no cut leaves half a secret behind.

use std::collections::VecDeque;

use pan_model::api::{Failure, Window};
use pan_model::{Content, Format, Item, Kind};

use super::redact::redact_headline;
use super::{Source, redact};
use crate::error::Result;
use crate::node::Node;

/// How many items are read at a time.
const PAGE: u32 = 100;
/// Past this size a transcript's tools get less room, or reading it would take hundreds of calls.
const HUGE_BYTES: u64 = 8 << 20;
const MESSAGE_BYTES: usize = 12_000;

/// Reads a source from one end. No lock is held between parts.
pub(super) struct Rendering<'a> {
    node: &'a Node,
    source: Source<'a>,
    is_backward: bool,
    /// What to read next; absent at the other end.
    window: Option<Window>,
    /// In the order of reading.
    read: VecDeque<Item>,
}

impl<'a> Rendering<'a> {
    pub fn from_start(node: &'a Node, source: Source<'a>) -> Self {
        let window = Some(Window::First);
        Self { node, source, is_backward: false, window, read: VecDeque::new() }
    }

    pub fn from_end(node: &'a Node, source: Source<'a>) -> Self {
        let window = Some(source.until.map_or(Window::Last, Window::Around));
        Self { is_backward: true, window, ..Self::from_start(node, source) }
    }

    /// The next items in the order of the timeline: about `bytes` of them, and none that `is_known`.
    pub fn part(&mut self, bytes: usize, is_known: impl Fn(&Item) -> bool) -> Result<String> {
        let (mut blocks, mut size) = (Vec::new(), 0);
        while let Some(item) = self.peek()? {
            let block = block(&item.content);
            if is_known(item) {
                (self.window, self.read) = (None, VecDeque::new());
            } else if size > 0 && size + block.len() > bytes {
                break;
            } else {
                size += block.len();
                blocks.push(block);
                self.read.pop_front();
            }
        }
        if self.is_backward {
            blocks.reverse();
        }
        Ok(blocks.concat())
    }

    /// The item that the next part begins with.
    pub fn peek(&mut self) -> Result<Option<&Item>> {
        while self.read.is_empty()
            && let Some(window) = self.window
        {
            self.read_page(window)?;
        }
        Ok(self.read.front())
    }

    fn read_page(&mut self, window: Window) -> Result<()> {
        let Source { named, until } = self.source;
        let (harness, is_huge) = (named.row.owner.record.harness, named.row.tip.len > HUGE_BYTES);
        let slice = self.node.index.read(|view| {
            let trim = |item: &mut Item| trim(&mut item.content, is_huge);
            Result::Ok(view.slice(harness, &named.history(view)?, window, PAGE, trim)?)
        })?;
        let moved = || Failure::new("The conversation was rewritten while it was being read.");
        let mut slice = slice.ok_or_else(moved)?;
        let counts = |item: &Item| until.is_none_or(|until| item.id <= until);
        self.window = if self.is_backward {
            slice.items.reverse();
            slice.items.last().filter(|_| slice.earlier).map(|item| Window::Before(item.id))
        } else {
            let last = slice.items.last().filter(|item| slice.later && counts(item));
            last.map(|item| Window::After(item.id))
        };
        self.read = slice.items.into_iter().filter(|it| counts(it) && has_text(it)).collect();
        Ok(())
    }
}

/// Redacted text of about `bytes` at most, with its middle left out if need be.
pub(super) fn shortened(text: &str, bytes: usize) -> String {
    let text = redact(text.trim());
    if text.len() <= bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(bytes * 2 / 3)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 3)..];
    format!("{start} […] {end}")
}

fn has_text(item: &Item) -> bool {
    !item.content.text.is_empty() || !item.content.attachments.is_empty()
}

/// Leaves in `text` all that an author is to read of an item.
fn trim(content: &mut Content, is_huge: bool) {
    let (text, detail) = (&content.text, content.detail.take());
    let tool_bytes = if is_huge { 200 } else { 1000 };
    content.text = match (content.kind, detail) {
        (Kind::Reasoning, _) => String::new(),
        (Kind::Result, _) if is_huge && !content.failed => String::new(),
        (Kind::Tool, Some(script)) if content.format == Some(Format::Text) => {
            shortened(&script, tool_bytes)
        }
        (Kind::Tool, Some(plan)) if content.format == Some(Format::Markdown) => {
            shortened(&plan, 4 * tool_bytes)
        }
        (Kind::Tool, _) => redact_headline(text),
        (Kind::Result | Kind::Notice, _) => shortened(text, tool_bytes),
        // What pan added, such as the document of an earlier handoff, may be all that says what the work is.
        (Kind::User, Some(added)) => shortened(&format!("{text}\n\n{added}"), MESSAGE_BYTES),
        _ => shortened(text, MESSAGE_BYTES),
    };
}

fn block(content: &Content) -> String {
    let label = match content.kind {
        Kind::User => "User",
        Kind::Command => "User's command",
        Kind::Assistant | Kind::Reasoning => "Agent",
        Kind::Tool => "Tool",
        Kind::Result if content.failed => "Failed",
        Kind::Result => "Result",
        Kind::Compaction => "Agent's summary of the above",
        Kind::Notice => "Notice",
    };
    let name = content.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
    let attached: String =
        content.attachments.iter().map(|it| format!("\nAttached: {it}")).collect();
    format!("[{label}{name}] {}{attached}\n\n", content.text)
}
