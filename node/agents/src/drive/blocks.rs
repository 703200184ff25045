//! Drafts of a reply whose blocks are streamed one after another.

use pan_model::{Content, Kind};

use super::Report;

/// Gives each block a draft, once it has more than blanks.
#[derive(Default)]
pub struct Blocks {
    count: u64,
    drafted: bool,
}

impl Blocks {
    /// Moves on to the next block.
    pub fn begin(&mut self) {
        self.count += 1;
        self.drafted = false;
    }

    /// Adds to the current block.
    pub fn add(&mut self, kind: Kind, text: &str) -> Option<Report> {
        let key = self.count.to_string();
        if self.drafted {
            return (!text.is_empty()).then(|| Report::Text { key, text: text.into() });
        }
        self.drafted = !text.trim().is_empty();
        let content = Content::new(kind, text.trim_start_matches('\n'));
        self.drafted.then_some(Report::Draft { key, content })
    }

    /// Puts the whole block in the place of what was streamed of it.
    pub fn finish(&mut self, content: Content) -> Report {
        let key = self.count.to_string();
        self.begin();
        Report::Draft { key, content }
    }
}

/// The draft of a call's result, which replaces any earlier one.
pub fn result(content: Content) -> Report {
    let key = format!("result {}", content.call.as_deref().unwrap_or_default());
    Report::Draft { key, content }
}
