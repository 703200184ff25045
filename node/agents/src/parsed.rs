//! What one line of a transcript means. A line is read alone, so any can be read without those before it.

use std::borrow::Cow;

use jiff::Timestamp;
use pan_model::{Content, Harness};

use crate::damage::{DAMAGED, Piece, pieces};
use crate::reading::Reading;
use crate::{Link, Node, claude, codex, opencode, pi};

/// Reads one line, with or without its line feed. Never fails: damage becomes a notice.
pub fn parse(harness: Harness, line: &[u8]) -> Parsed {
    read(harness, line, None).parsed
}

/// The `index`th image of the line's `part`th item.
pub fn image(harness: Harness, line: &[u8], part: u32, index: u32) -> Option<Image> {
    read(harness, line, Some((part, index))).image
}

/// The subagent whose transcript the side file `name` is, as items name it.
pub fn subagent(harness: Harness, name: &str) -> Option<String> {
    match harness {
        Harness::ClaudeCode => claude::subagent(name),
        Harness::Codex => codex::subagent(name),
        Harness::Pi => None,
        Harness::OpenCode => opencode::subagent(name),
    }
}

/// Whether a conversation's file is its own transcript or a subagent's, rather than a document.
pub fn is_transcript(harness: Harness, name: &str) -> bool {
    name == pan_model::TRANSCRIPT || subagent(harness, name).is_some()
}

/// The meaning of one line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parsed {
    pub items: Vec<Content>,
    pub at: Option<Timestamp>,
    /// False for the lines that an agent writes on merely opening or closing a session.
    pub substance: bool,
    pub turn: Option<Turn>,
    pub title: Option<Title>,
    /// What later lines call this one, if they may go on from it.
    pub node: Option<Node>,
    pub link: Option<Link>,
    /// It prepares what follows, so a transcript that is cut before that ends before this too.
    pub leads: bool,
}

/// A line's part in the bounds of a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// Written just ahead of a prompt, and belongs to that prompt's turn.
    Opening,
    /// The agent has finished, failed or been interrupted. Several lines of one turn may say so.
    End,
}

/// A title that the transcript gives itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Title {
    pub text: String,
    /// The person chose it, so it outranks any that the agent made up.
    pub chosen: bool,
}

/// An inline image.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// One of the raster types that browsers show, such as `image/png`.
    pub media_type: &'static str,
    pub base64: String,
}

fn read(harness: Harness, line: &[u8], wanted: Option<(u32, u32)>) -> Reading {
    let record = match harness {
        Harness::ClaudeCode => claude::read,
        Harness::Codex => codex::read,
        Harness::Pi => pi::read,
        Harness::OpenCode => opencode::read,
    };
    // The strict check is several times faster than the lossy one.
    let line = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
    let line = line.trim_start_matches('\u{feff}');
    let mut reading = Reading { wanted, ..Reading::default() };
    if record(line, &mut reading).is_none() {
        for piece in pieces(line) {
            match piece {
                Piece::Record(text) => _ = record(text, &mut reading),
                Piece::Damage => {
                    reading.fail(DAMAGED);
                    reading.parsed.substance = true;
                }
            }
        }
    }
    reading.parsed.items.iter_mut().for_each(crate::enclosure::open);
    reading.parsed.items.iter_mut().for_each(crate::denials::mark);
    reading
}
