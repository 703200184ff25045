//! Telling a call that the user refused from one that went wrong, by what the agent was told of it.

use pan_model::{Content, Kind};

/// pan's own words, then those of Claude Code, Codex and OpenCode.
const REFUSALS: [&str; 6] = [
    "The user denied this",
    "The user dismissed the plan",
    "The user wants the plan changed",
    "The user doesn't want to proceed with this tool use",
    "rejected by user",
    "The user rejected permission",
];
/// How far into a result, in bytes, a refusal is looked for. Further in, a command has printed it.
const REACH: usize = 160;

/// Marks a failed result that reports a refusal.
pub fn mark(content: &mut Content) {
    let start = &content.text[..content.text.floor_char_boundary(REACH)];
    content.denied = content.kind == Kind::Result
        && content.failed
        && REFUSALS.iter().any(|words| start.contains(words));
}

#[cfg(test)]
mod tests {
    use pan_model::api::Answer;

    use super::*;

    #[test]
    fn each_of_pans_own_refusals_is_known() {
        for answer in [Answer::Deny, Answer::Text { steps: vec![vec!["No.".into()]] }] {
            for is_plan in [false, true] {
                let text = crate::drive::support::refusal(&answer, is_plan);
                let mut result = Content { failed: true, ..Content::new(Kind::Result, text) };
                mark(&mut result);
                assert!(result.denied, "{}", result.text);
            }
        }
    }
}
