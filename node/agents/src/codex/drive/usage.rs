//! The tokens that a run has used, from each thread's running totals.

use std::collections::BTreeMap;

use pan_model::api::Usage;

use crate::json::Json;

/// Counts for a thread and its subagents.
#[derive(Default)]
pub struct Meter {
    usage: Usage,
    totals: BTreeMap<String, [u64; 2]>,
}

impl Meter {
    /// Takes a thread's totals. Outside a turn they are those of earlier runs.
    pub fn count(&mut self, thread: &str, tokens: Json<'_>, in_turn: bool) {
        let [total, last] = tokens.fields(["total", "last"]).map(|counts| {
            counts.fields(["inputTokens", "outputTokens"]).map(|count| count.number().unwrap_or(0))
        });
        let [input, output] = match self.totals.insert(thread.to_owned(), total) {
            Some(before) => [0, 1].map(|index| total[index].saturating_sub(before[index])),
            None if in_turn => last,
            None => [0; 2],
        };
        self.usage.input = self.usage.input.saturating_add(input);
        self.usage.output = self.usage.output.saturating_add(output);
    }

    /// Takes the size of the conversation's own context.
    pub fn measure(&mut self, tokens: Json<'_>) {
        let [last, window] = tokens.fields(["last", "modelContextWindow"]);
        self.usage.context = last.get("totalTokens").number();
        self.usage.window = window.number();
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }
}
