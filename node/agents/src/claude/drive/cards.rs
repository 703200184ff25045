//! Claude Code's requests to use a tool, as cards, and the user's answers as its replies.

use pan_model::api::{Answer, Ask, Mode};
use serde_json::{Map, Value, json};

use super::tuning;
use crate::claude::tools::summary;
use crate::drive::harmless::is_one_command;
use crate::drive::support::{refusal, steps};
use crate::drive::{Effect, Likeness};
use crate::json::Json;
use crate::text::without_escapes;

pub const QUESTION: &str = "AskUserQuestion";
pub const PLAN: &str = "ExitPlanMode";
const EDITS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];
/// Why Claude Code asks when neither a rule, a hook nor a check of its own singles the call out.
const USUAL_CAUSES: [&str; 4] = ["", "mode", "other", "workingDir"];

/// A `can_use_tool` request.
pub struct Request<'a> {
    whole: Json<'a>,
    pub tool: &'a str,
    input: Json<'a>,
}

impl<'a> Request<'a> {
    pub fn new(whole: Json<'a>) -> Self {
        let [tool, input] = whole.fields(["tool_name", "input"]);
        Self { whole, tool: tool.word(), input }
    }

    /// The reply that a mode gives without asking anyone.
    pub fn verdict(&self, mode: Mode) -> Option<Value> {
        match mode {
            Mode::Full if ![QUESTION, PLAN].contains(&self.tool) => Some(allow(Vec::new())),
            Mode::Plan if EDITS.contains(&self.tool) => {
                Some(deny("Plan mode changes no file but the plan. Propose the change there."))
            }
            _ => None,
        }
    }

    /// What allowing the call for the session covers.
    pub fn likeness(&self) -> Likeness {
        Likeness { call: Some(self.identity()), kinds: self.kinds() }
    }

    /// What is the same when the call is made again.
    fn identity(&self) -> String {
        let [command, unconfined] = self.input.fields(["command", "dangerouslyDisableSandbox"]);
        let call = if self.tool == "Bash" { command } else { self.input };
        format!("{} {} {}", self.tool, unconfined.is_true(), call.raw())
    }

    /// The card. A plan that is in no file is the agent's `last_text`.
    pub fn card(&self, last_text: &str) -> (Ask, Effect) {
        let [command, questions, plan] = self.input.fields(["command", "questions", "plan"]);
        let ask = match self.tool {
            QUESTION => Ask::Question { steps: steps(questions) },
            PLAN => Ask::Plan { text: plan.some_text().unwrap_or_else(|| last_text.into()) },
            tool => {
                let [call, reason] = self.whole.fields(["tool_use_id", "decision_reason"]);
                Ask::Approval {
                    tool: Box::new(summary(tool, self.input).into_call(tool, call)),
                    reason: reason.some_text().map(|reason| without_escapes(&reason)),
                    destructive: None,
                }
            }
        };
        (ask, command.some_text().map_or(Effect::Other, Effect::Script))
    }

    /// The reply that carries the user's answer.
    pub fn reply(&self, answer: &Answer) -> Value {
        match (self.tool, answer) {
            (QUESTION, Answer::Text { steps }) => {
                let mut input = value(self.input).as_object().cloned().unwrap_or_default();
                let questions = self.input.get("questions").list().into_iter();
                let answers = questions.zip(steps).map(|(asked, said)| {
                    (asked.get("question").text().into(), said.join(", ").into())
                });
                input.insert("answers".into(), Map::from_iter(answers).into());
                json!({"behavior": "allow", "updatedInput": input})
            }
            (QUESTION, _) => deny("The user dismissed the question."),
            (PLAN, Answer::Allow) => {
                allow(vec![json!({"type": "setMode", "mode": tuning::native(Mode::Edits)})])
            }
            (_, Answer::Allow) => allow(Vec::new()),
            (tool, _) => deny(&refusal(answer, tool == PLAN)),
        }
    }

    /// The rules or folders that Claude Code suggests, unless it would ask in spite of them.
    fn kinds(&self) -> Vec<String> {
        let [suggestions, cause, blocked] =
            self.whole.fields(["permission_suggestions", "decision_reason_type", "blocked_path"]);
        let [command, unconfined] = self.input.fields(["command", "dangerouslyDisableSandbox"]);
        // The rules for a longer script may leave some of its commands out.
        let is_plain =
            is_one_command(&command.text()) && !blocked.exists() && !unconfined.is_true();
        if !USUAL_CAUSES.contains(&cause.word()) || command.exists() && !is_plain {
            return Vec::new();
        }
        let suggestions = suggestions.list();
        let of = |kind, field| {
            let own = suggestions.iter().filter(move |it| it.get("type").word() == kind);
            Vec::from_iter(own.flat_map(|it| it.get(field).list()).map(Json::raw))
        };
        let folders = of("addDirectories", "directories");
        let is_usual_edit = EDITS.contains(&self.tool)
            && suggestions.iter().any(|it| it.get("type").word() == "setMode");
        match (is_usual_edit, folders.is_empty()) {
            (true, true) => vec!["edits".into()],
            (true, false) => folders.iter().map(|folder| format!("edits in {folder}")).collect(),
            (false, true) => of("addRules", "rules").into_iter().map(Into::into).collect(),
            (false, false) => Vec::new(),
        }
    }
}

/// The reply that refuses a call.
pub fn deny(message: &str) -> Value {
    json!({"behavior": "deny", "message": message})
}

/// The reply that allows a call, with changes to the permissions that no file records.
fn allow(mut changes: Vec<Value>) -> Value {
    for change in changes.iter_mut().filter_map(Value::as_object_mut) {
        change.insert("destination".into(), "session".into());
    }
    json!({"behavior": "allow", "updatedPermissions": changes})
}

fn value(json: Json<'_>) -> Value {
    serde_json::from_str(json.raw()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_usual_call_is_of_a_kind() {
        let kinds = |tool: &str, input: &str, cause: &str| {
            let request = format!(
                r#"{{"tool_name":"{tool}","input":{input},"decision_reason_type":"{cause}",
                "permission_suggestions":[{{"type":"setMode"}},{{"type":"addRules","rules":[7]}}]}}"#
            );
            Request::new(Json::parse(&request).unwrap()).kinds()
        };
        assert_eq!(kinds("Write", "{}", ""), ["edits"]);
        assert_eq!(kinds("Bash", r#"{"command":"npm test a"}"#, "other"), ["7"]);
        assert!(kinds("Write", "{}", "safetyCheck").is_empty());
        assert!(kinds("Bash", r#"{"command":"npm test > a"}"#, "other").is_empty());
    }

    #[test]
    fn a_command_that_was_allowed_is_not_allowed_on_another_host_or_out_of_the_sandbox() {
        let identity = |tool: &str, more: &str| {
            let request = format!(r#"{{"tool_name":"{tool}","input":{{"command":"make"{more}}}}}"#);
            Request::new(Json::parse(&request).unwrap()).identity()
        };
        assert_eq!(identity("Bash", ""), identity("Bash", r#","description":"Build""#));
        assert_ne!(identity("Bash", ""), identity("Bash", r#","dangerouslyDisableSandbox":true"#));
        assert_ne!(identity("mcp__ssh", r#","host":"a""#), identity("mcp__ssh", r#","host":"b""#));
    }
}
