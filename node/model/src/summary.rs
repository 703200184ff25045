//! Written summaries as catalog keys: one for each conversation.

use serde::{Deserialize, Serialize};

use crate::api::{Coverage, WrittenSummary};
use crate::decisions::{json, parsed};
use crate::{ConversationId, Edit, Facts};

const OPENING_CHARS: usize = 240;

/// What a list needs of a written summary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gist {
    /// The start of its first line that is no heading.
    pub opening: String,
    pub covers: Coverage,
}

impl WrittenSummary {
    /// The edit that stores it, in place of any earlier one.
    pub fn edit(&self, id: ConversationId) -> Edit {
        Edit { key: key(id), value: json(self) }
    }

    pub(crate) fn gist(self) -> Gist {
        let mut lines = self.text.lines().map(str::trim);
        let line = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
        let mut chars = line.unwrap_or_default().chars().filter(|c| !matches!(c, '*' | '`'));
        let mut opening: String = chars.by_ref().take(OPENING_CHARS).collect();
        opening.extend(chars.next().map(|_| '…'));
        Gist { opening, covers: self.covers }
    }
}

impl Facts {
    /// A conversation's written summary.
    pub fn summary(&self, id: ConversationId) -> Option<WrittenSummary> {
        parsed(self.values(&key(id))).pop()
    }
}

fn key(id: ConversationId) -> String {
    format!("summary/{id}")
}
