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

/// How much of a conversation an author reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// All of it, in as many calls as that takes.
    Whole,
    /// Its start and its end, in one small call.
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
            let focus = enclosed("focus", focus);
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
        let mut rendering = Rendering::from_start(self, source);
        if extent == Extent::Cut {
            let start = rendering.part(CUT_START_BYTES, |_| false)?;
            let mut text = start;
            if let Some(unread) = rendering.peek()?.map(|item| item.id) {
                let mut back = Rendering::from_end(self, source);
                let end = back.part(CUT_END_BYTES, |item| item.id < unread)?;
                let has_gap = back.peek()?.is_some();
                text.extend([if has_gap { "[The middle is left out.]\n\n" } else { "" }, &end]);
            }
            return self.ask(author, &prompt(task, None, &text));
        }

        let room = self.instances.named(&author.agent)?.agent.room();
        let bytes = room.saturating_mul(BYTES_PER_TOKEN).min(MAX_PART_BYTES);
        let mut notes = None;
        loop {
            let part = rendering.part(bytes, |_| false)?;
            if rendering.peek()?.is_none() {
                return self.ask(author, &prompt(task, notes.as_deref(), &part));
            }
            let fold = format!("{FOLD}\n\n{}", enclosed("task", task));
            let folded = self.ask(author, &prompt(&fold, notes.as_deref(), &part))?;
            notes = Some(shortened(&folded, NOTES_BYTES.min(bytes / 2)));
        }
    }
}

fn prompt(task: &str, notes: Option<&str>, part: &str) -> String {
    let notes = notes.map(|notes| {
        format!(
            "These notes stand for the conversation's earlier parts:\n\n{}\n\n",
            enclosed("notes", notes)
        )
    });
    format!("{task}\n\n{}{}", notes.unwrap_or_default(), enclosed("conversation", part))
}

/// Text in an element that nothing in it can close.
fn enclosed(tag: &str, text: &str) -> String {
    let text = text.trim().replace(&format!("</{tag}"), &format!("<\\/{tag}"));
    format!("<{tag}>\n{text}\n</{tag}>")
}
