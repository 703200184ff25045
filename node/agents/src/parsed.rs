//! What one line of a transcript means. A line is read alone, so any can be read without those before it.

use jiff::Timestamp;
use pan_model::{Content, Harness};

/// Reads one line, with or without its line feed. Never fails: damage becomes a notice.
pub fn parse(_harness: Harness, _line: &[u8]) -> Parsed {
    Parsed::default()
}

/// The `index`th image of the line's `part`th item.
pub fn image(_harness: Harness, _line: &[u8], _part: u32, _index: u32) -> Option<Image> {
    None
}

/// The subagent whose transcript the side file `name` is, as items name it.
pub fn subagent(_harness: Harness, _name: &str) -> Option<String> {
    None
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
}

/// A line's part in the bounds of a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// Written just ahead of a prompt, and belongs to that prompt's turn.
    Opening,
    /// The agent has finished, failed or been interrupted.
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
