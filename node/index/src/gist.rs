//! What the index keeps of a line. Working it out needs no database, so any thread can.

use pan_agents::{Link, Node, Parsed, Turn};
use pan_model::api::Sender;
use pan_model::{Content, Kind};

use crate::tokens;

/// How much of a prompt or title is kept for lists.
const HEADLINE_CHARS: usize = 120;

/// The kinds of line that shape a conversation.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Landmark {
    Prompt,
    /// A command or a steering message: the person's own, but no prompt.
    Typed,
    Opening,
    End,
    ChosenTitle,
    MadeUpTitle,
    Compaction,
    /// It goes on from the earlier length that its text gives.
    Jump,
    /// A jump that may still be taken back.
    Undo,
    /// Nudge's question, which is no item; nor are the words that answer it.
    Review,
    /// A call of the tool that its text names.
    Call,
    /// A call's id and, on the next line, a file that it changes.
    Edit,
    /// The id of a call that failed.
    Failure,
    /// The prompt on its line was put by pan or by an agent.
    Sent,
}

pub(crate) struct Gist {
    pub items: Vec<ItemGist>,
    /// Those of the line itself, which follow its items'.
    pub marks: Vec<(Landmark, String)>,
    /// Milliseconds since 1970, or 0. A save's own time would depend on how the bytes were cut into saves.
    pub at: i64,
    pub substance: bool,
    pub node: Option<Node>,
    pub link: Option<Link>,
}

pub(crate) struct ItemGist {
    pub kind: Kind,
    pub is_review: bool,
    pub words: String,
    pub marks: Vec<(Landmark, String)>,
}

impl From<Parsed> for Gist {
    fn from(Parsed { items, at, substance, turn, title, node, link, .. }: Parsed) -> Self {
        let turn = turn.map(|turn| match turn {
            Turn::Opening => mark(Landmark::Opening, ""),
            Turn::End => mark(Landmark::End, ""),
        });
        let title = title.map(|title| match title.chosen {
            true => mark(Landmark::ChosenTitle, &title.text),
            false => mark(Landmark::MadeUpTitle, &title.text),
        });
        Self {
            items: items.iter().map(ItemGist::from).collect(),
            marks: turn.into_iter().chain(title).collect(),
            at: at.map_or(0, |at| at.as_millisecond()),
            substance,
            node,
            link,
        }
    }
}

impl From<&Content> for ItemGist {
    fn from(item: &Content) -> Self {
        let mut marks = crate::digest::traces(item);
        match item.kind {
            Kind::User if !item.steering => {
                marks.push(mark(Landmark::Prompt, &item.text));
                marks.extend(item.sender.map(|_| mark(Landmark::Sent, "")));
            }
            Kind::User | Kind::Command => marks.push(mark(Landmark::Typed, &item.text)),
            Kind::Compaction => marks.push(mark(Landmark::Compaction, "")),
            _ => {}
        }
        let is_review = item.kind == Kind::User && item.sender == Some(Sender::Review);
        Self { kind: item.kind, is_review, words: tokens::of_item(item), marks }
    }
}

fn mark(kind: Landmark, text: &str) -> (Landmark, String) {
    (kind, tokens::headline(text, HEADLINE_CHARS))
}
