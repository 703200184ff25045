//! Claude Code's requests to use a tool, as cards, and the user's answers as its replies.

use std::path::Path;

use pan_model::api::{Answer, Ask, Mode};
use serde_json::{Map, Value, json};

use super::{command, tuning};
use crate::claude::tools::summary;
use crate::drive::Effect;
use crate::drive::support::{refusal, steps};
use crate::json::Json;
use crate::text::without_escapes;

pub const QUESTION: &str = "AskUserQuestion";
pub const PLAN: &str = "ExitPlanMode";
const EDITS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];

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

    /// The reply that a mode gives without asking anyone. A known call was allowed for the session.
    pub fn verdict(&self, mode: Mode, is_known: bool) -> Option<Value> {
        match mode {
            Mode::Full if ![QUESTION, PLAN].contains(&self.tool) => Some(allow(Vec::new())),
            Mode::Ask | Mode::Edits if is_known => Some(allow(Vec::new())),
            Mode::Plan if EDITS.contains(&self.tool) => {
                Some(deny("Plan mode changes no file but the plan. Propose the change there."))
            }
            _ => None,
        }
    }

    /// What is the same when the call is made again.
    pub fn identity(&self) -> String {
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
    pub fn reply(&self, answer: &Answer, cwd: &Path) -> Value {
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
            (PLAN, Answer::Allow | Answer::AllowSession) => {
                allow(vec![json!({"type": "setMode", "mode": tuning::native(Mode::Edits)})])
            }
            (_, Answer::Allow) => allow(Vec::new()),
            (_, Answer::AllowSession) => allow(self.grants(cwd)),
            (tool, _) => deny(&refusal(answer, tool == PLAN)),
        }
    }

    /// The narrowest of Claude Code's suggestions that covers this call. None changes the mode.
    fn grants(&self, cwd: &Path) -> Vec<Value> {
        let suggestions = self.whole.get("permission_suggestions").list();
        let of = |kind| suggestions.iter().filter(move |it| it.get("type").word() == kind);
        let folders = of("addDirectories").flat_map(|it| it.get("directories").list());
        let mut folders: Vec<_> = folders.filter_map(Json::some_text).collect();
        if EDITS.contains(&self.tool) && of("setMode").next().is_some() {
            if folders.is_empty() {
                folders.push(cwd.to_string_lossy().into());
            }
            let rule = |folder: &String| json!({"toolName": "Edit", "ruleContent": command::all_below(folder.as_ref())});
            let rules = Value::from_iter(folders.iter().map(rule));
            return vec![json!({"type": "addRules", "behavior": "allow", "rules": rules})];
        }
        of("addRules").copied().map(value).collect()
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
    fn allowing_an_edit_for_the_session_covers_the_folder_and_keeps_the_mode() {
        let request =
            r#"{"tool_name":"Write","input":{},"permission_suggestions":[{"type":"setMode"}]}"#;
        let request = Request::new(Json::parse(request).unwrap());
        let reply = request.reply(&Answer::AllowSession, Path::new("/app/[id]"));
        let rules = json!([{"toolName": "Edit", "ruleContent": r"//app/\[id\]/**"}]);
        let change = json!({"type": "addRules", "behavior": "allow", "rules": rules, "destination": "session"});
        assert_eq!(reply["updatedPermissions"], json!([change]));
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
