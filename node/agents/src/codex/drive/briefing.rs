//! The briefing, as part of Codex's developer instructions.
//!
//! Codex writes those into the history at the first turn and after each compaction, and never takes
//! them out. So a briefing that has changed is added, with word that it replaces the earlier one.

use std::path::Path;

use serde_json::{Value, json};

use crate::drive::support::recent_records;
use crate::json::Json;
use crate::text::tagged;

const TAG: &str = "pan_briefing";
const REPLACES: &str = "This replaces every earlier pan_briefing, which no longer applies.";

/// The person's own developer instructions, and then the briefing.
pub fn instructions(own: Option<&str>, briefing: Option<&str>) -> Option<String> {
    let briefing = wrapped(briefing?);
    Some(own.map_or_else(|| briefing.clone(), |own| format!("{own}\n\n{briefing}")))
}

/// The message that brings a rollout's history up to date, unless it is.
pub fn correction(rollout: &Path, briefing: Option<&str>) -> Option<Value> {
    let briefing = briefing.unwrap_or_default();
    let text = format!("{}\n{REPLACES}", wrapped(briefing));
    (last(rollout).as_deref() != Some(briefing.trim())).then(
        || json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]}),
    )
}

fn wrapped(briefing: &str) -> String {
    format!("<{TAG}>\n{}\n</{TAG}>", briefing.trim())
}

/// The briefing that the model sees last; unknown if it may be in history that was not read.
fn last(rollout: &Path) -> Option<String> {
    let mut last = None;
    recent_records(rollout, &[TAG, "\"compacted\"", "\"session_meta\""], |record| {
        let [kind, payload] = record.fields(["type", "payload"]);
        match kind.word() {
            "session_meta" if !payload.get("history_base").exists() => last = Some(String::new()),
            "response_item" => last = within(payload).or(last.take()),
            "compacted" => {
                let kept = payload.get("replacement_history").list();
                last = Some(kept.into_iter().rev().find_map(within).unwrap_or_default());
            }
            _ => {}
        }
        last.is_some()
    });
    last
}

fn within(message: Json<'_>) -> Option<String> {
    let [role, content] = message.fields(["role", "content"]);
    let mut parts = content.list().into_iter().filter(|_| role.word() == "developer");
    parts.find_map(|part| Some(tagged(&part.get("text").text(), TAG)?.trim().to_owned()))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_briefing_is_told_again_only_where_the_history_has_another() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().to_owned();
        let mut record = |kind: &str, payload: Value| {
            writeln!(file, "{}", json!({"type": kind, "payload": payload})).unwrap();
        };
        record("session_meta", json!({}));
        assert_eq!(correction(&path, None), None);

        record("response_item", correction(&path, Some("a")).unwrap());
        assert_eq!(correction(&path, Some("a")), None);
        assert!(correction(&path, Some("b")).is_some() && correction(&path, None).is_some());

        record("compacted", json!({"replacement_history": []}));
        assert!(correction(&path, Some("a")).is_some());
    }
}
