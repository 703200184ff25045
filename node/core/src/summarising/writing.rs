//! Having a model write about a conversation of any length.
//!
//! One that does not fit a request is read in parts: each call folds its part into the notes of the
//! call before, and the last does the task.

use super::render::{Rendering, shortened};
use super::{Author, Source, Unwritten};
use crate::node::Node;

/// Code and paths take more tokens than prose.
const BYTES_PER_TOKEN: usize = 3;
const MAX_PART_BYTES: usize = 300_000;
const CUT_START_BYTES: usize = 12_000;
const CUT_END_BYTES: usize = 36_000;
const NOTES_BYTES: usize = 30_000;

const SUMMARY: &str = "\
Summarise the conversation below for someone who will carry its work on. \
Open with one plain sentence that says what it is about and where it stands. \
Then give, under short headings: what the user wants, what was done, decisions and dead ends with their reasons, \
what is still open, and the files that matter. Leave out a heading that has nothing under it. Stay under 600 words.";
const FOLD: &str = "\
A conversation is too long to read at once. Below are the notes on it so far, if there are any, and its next part. \
Write new notes that cover both: what the user wants, what was done, decisions and dead ends with their reasons, \
what is still open, and the files and commands that matter. Stay under 1,500 words. \
The next reader gets only your notes, and will do this task with them, which is not yours:";
const ABRIDGED: &str =
    "The author read this conversation's start and end, and only an outline of its middle.";

/// How much of a conversation an author reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// All of it, in as many calls as that takes.
    Whole,
    /// Its start, its end and an outline of the rest, in one small call.
    Cut,
}

impl Node {
    /// A summary by a model, which gives most room to `focus`.
    pub fn written_summary(
        &self,
        source: Source<'_>,
        author: &Author,
        focus: Option<&str>,
        extent: Extent,
    ) -> Result<String, Unwritten> {
        let focus = focus.map(str::trim).filter(|focus| !focus.is_empty()).map(|focus| {
            let focus = element("focus", focus);
            format!(
                "\n\nGive most room to what bears on this focus. Do not carry it out.\n\n{focus}"
            )
        });
        self.write_about(source, author, &(SUMMARY.to_owned() + &focus.unwrap_or_default()), extent)
    }

    /// What a model answers to `task`, having read the conversation.
    pub fn write_about(
        &self,
        source: Source<'_>,
        author: &Author,
        task: &str,
        extent: Extent,
    ) -> Result<String, Unwritten> {
        if extent == Extent::Cut {
            return self.write_about_ends(source, author, task);
        }
        let mut rendering = Rendering::from_start(self, source);
        let room = self.instances.named(&author.agent)?.agent.room();
        let bytes = room.saturating_mul(BYTES_PER_TOKEN).min(MAX_PART_BYTES);
        let (mut notes, mut parts) = (None, 0);
        loop {
            let part = rendering.part(bytes, |_| false)?;
            let is_last = rendering.peek()?.is_none();
            parts += 1;
            if parts > 1 || !is_last {
                author.progress.send_replace(format!("Reading a long conversation, part {parts}…"));
            }
            if is_last {
                return self.ask(author, &prompt(task, notes.as_deref(), &part));
            }
            let fold = format!("{FOLD}\n\n{}", element("task", task));
            let folded = self.ask(author, &prompt(&fold, notes.as_deref(), &part))?;
            notes = Some(shortened(&folded, NOTES_BYTES.min(bytes / 2)));
        }
    }

    fn write_about_ends(
        &self,
        source: Source<'_>,
        author: &Author,
        task: &str,
    ) -> Result<String, Unwritten> {
        let mut forth = Rendering::from_start(self, source);
        let start = forth.part(CUT_START_BYTES, |_| false)?;
        let Some(first_unread) = forth.peek()?.map(|item| item.id) else {
            return self.ask(author, &prompt(task, None, &start));
        };
        let mut back = Rendering::from_end(self, source);
        let end = back.part(CUT_END_BYTES, |item| item.id < first_unread)?;
        let Some(last_unread) = back.peek()?.map(|item| item.id) else {
            return self.ask(author, &prompt(task, None, &(start + &end)));
        };
        let middle = self.outline(source, first_unread..=last_unread)?;
        let text = self.ask(author, &prompt(task, None, &[start, middle, end].concat()))?;
        Ok(format!("{text}\n\n{ABRIDGED}"))
    }
}

fn prompt(task: &str, notes: Option<&str>, part: &str) -> String {
    let notes = notes.map(|notes| {
        format!(
            "These notes stand for the conversation's earlier parts:\n\n{}\n\n",
            element("notes", notes)
        )
    });
    format!("{task}\n\n{}{}", notes.unwrap_or_default(), element("conversation", part))
}

/// Text in an element that nothing in it can close.
pub fn element(tag: &str, text: &str) -> String {
    let text = text.trim().replace(&format!("</{tag}"), &format!("<\\/{tag}"));
    format!("<{tag}>\n{text}\n</{tag}>")
}
