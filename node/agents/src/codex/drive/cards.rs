//! The server's requests as cards, and the user's answers as their results.

use pan_model::Format;
use pan_model::api::{Answer, Ask, Choice, Mode, Step};
use serde_json::{Map, Value, json};

use super::items::{self, Call};
use crate::drive::harmless::{Readable, only_reads};
use crate::drive::{Effect, Likeness};
use crate::json::Json;
use crate::text::outline;
use crate::tool::Summary;

/// The model may name any program as its shell.
const SHELLS: [&str; 6] =
    ["/bin/sh", "/bin/bash", "/bin/zsh", "/usr/bin/sh", "/usr/bin/bash", "/usr/bin/zsh"];

/// A request that waits for the user.
pub struct Request {
    pub ask: Ask,
    pub effect: Effect,
    pub like: Likeness,
    form: Form,
}

/// The shape of the result that a request expects.
enum Form {
    Decision,
    /// The permissions that were asked for.
    Grant(Value),
    /// The ids of the questions.
    Answers(Vec<String>),
    /// The names and types of the fields that an MCP server wants; none if it wants only consent.
    Fields(Vec<(String, String)>),
}

impl Request {
    /// Reads a request about `call`, if it is of a kind that a person can answer.
    pub fn read(method: &str, params: Json<'_>, call: Option<&Call>) -> Option<Self> {
        let [item, reason] = params.fields(["itemId", "reason"]);
        let approval = |tool| Ask::Approval {
            tool: Box::new(tool),
            reason: reason.some_text(),
            destructive: None,
        };
        let (ask, effect, form) = match method {
            "item/commandExecution/requestApproval" => {
                // It may be about one command of the call's script, or about input for it.
                let [command, network] = params.fields(["command", "networkApprovalContext"]);
                let script = items::script(&command.text());
                let line = network.get("host").some_text().filter(|_| script.is_empty());
                let line = line.map_or_else(|| script.clone(), |host| format!("Connect to {host}"));
                let tool = Summary::of(&line).into_call("exec_command", item);
                (approval(tool), Effect::Script(script), Form::Decision)
            }
            "item/fileChange/requestApproval" => {
                let unknown = || Summary::of("Change files").into_call("apply_patch", item);
                let tool = call.map_or_else(unknown, |call| call.tool.clone());
                let effect = call.map_or(Effect::Other, |call| call.effect.clone());
                (approval(tool), effect, Form::Decision)
            }
            "item/permissions/requestApproval" => {
                let wanted = params.get("permissions");
                let summary = Summary::with("Widen the sandbox", outline(wanted), Format::Text);
                let form = Form::Grant(serde_json::from_str(wanted.raw()).ok()?);
                (approval(summary.into_call("request_permissions", item)), Effect::Other, form)
            }
            "item/tool/requestUserInput" => {
                let questions = params.get("questions").list();
                let ids = questions.iter().map(|question| question.get("id").text().into_owned());
                let form = Form::Answers(ids.collect());
                (question(&questions), Effect::Other, form)
            }
            "mcpServer/elicitation/request" => {
                let (ask, form) = elicitation(params);
                (ask, Effect::Other, form)
            }
            _ => return None,
        };
        Some(Self { ask, effect, like: likeness(method, params, call), form })
    }

    /// The result that tells Codex the answer.
    pub fn result(self, answer: Answer) -> Value {
        let allowed = answer == Answer::Allow;
        let steps = if let Answer::Text { steps } = answer { steps } else { Vec::new() };
        match self.form {
            Form::Decision => json!({"decision": if allowed { "accept" } else { "decline" }}),
            Form::Grant(wanted) => json!({
                "permissions": if allowed { wanted } else { json!({}) },
                "scope": "turn",
            }),
            Form::Answers(ids) => {
                let answers = steps.into_iter().map(|picked| json!({"answers": picked}));
                json!({"answers": Map::from_iter(ids.into_iter().zip(answers))})
            }
            Form::Fields(fields)
                if (fields.is_empty() && allowed) || (!fields.is_empty() && !steps.is_empty()) =>
            {
                let filled = fields.into_iter().zip(steps);
                let content: Map<_, _> =
                    filled.map(|((name, kind), picked)| (name, typed(&kind, picked))).collect();
                json!({"action": "accept", "content": content})
            }
            Form::Fields(_) => json!({"action": "decline"}),
        }
    }
}

/// The answer that a mode gives without the user, where no policy of Codex's does the same.
///
/// Codex reads files through its shell, and in `ask` it asks about every command. In `plan` it may still ask to write.
pub fn foregone(
    method: &str,
    params: Json<'_>,
    mode: Option<Mode>,
    readable: &Readable,
) -> Option<Answer> {
    let [kind, command, cwd, causes @ ..] = params.fields([
        "kind",
        "command",
        "cwd",
        "reason",
        "networkApprovalContext",
        "additionalPermissions",
    ]);
    if kind.word() == "command" && !causes.into_iter().any(Json::exists) {
        let line = command.text();
        let is_plain = line.split_once(' ').is_some_and(|(shell, _)| SHELLS.contains(&shell));
        let script = items::script(&line);
        let is_harmless = only_reads(&script) && readable.covers(&script, (*cwd.text()).as_ref());
        return (is_plain && is_harmless).then_some(Answer::Allow);
    }
    (mode == Some(Mode::Plan) && method.ends_with("/requestApproval")).then_some(Answer::Deny)
}

/// The card for the questions of a request, or of a message that does not wait.
pub fn question(questions: &[Json<'_>]) -> Ask {
    let step = |question: &Json<'_>| {
        let [header, text, title, options] =
            question.fields(["header", "question", "title", "options"]);
        Step {
            header: header.text().into_owned(),
            question: text.or(title).text().into_owned(),
            options: options.list().into_iter().map(choice).collect(),
            multiple: false,
        }
    };
    Ask::Question { steps: questions.iter().map(step).collect() }
}

/// The same command in the same place, edits of the same files, the same access, or calls of the same tool.
fn likeness(method: &str, params: Json<'_>, call: Option<&Call>) -> Likeness {
    let same = |fields: &[&str]| {
        let values = Vec::from_iter(fields.iter().map(|field| params.get(field).raw()));
        Likeness { call: Some(json!([method, values]).to_string()), kinds: Vec::new() }
    };
    match (method, call) {
        // Input for a command means what the command makes of it.
        ("item/commandExecution/requestApproval", _) if params.get("kind").word() != "command" => {
            Likeness::default()
        }
        ("item/commandExecution/requestApproval", _) => {
            same(&["command", "cwd", "networkApprovalContext", "additionalPermissions"])
        }
        ("item/fileChange/requestApproval", Some(Call { tool, paths, .. })) => Likeness {
            call: Some(json!([paths, tool.text, tool.detail]).to_string()),
            kinds: paths.iter().map(|path| format!("edits of {path}")).collect(),
        },
        ("item/permissions/requestApproval", _) => same(&["permissions"]),
        ("mcpServer/elicitation/request", _) => same(&["serverName", "message", "url"]),
        _ => Likeness::default(),
    }
}

fn choice(option: Json<'_>) -> Choice {
    let [label, value, about, title] = option.fields(["label", "const", "description", "title"]);
    Choice {
        label: label.or(value).or(option).text().into_owned(),
        description: about.or(title).text().into_owned(),
    }
}

/// An MCP server's form is a question. Without fields, as when Codex asks before a server's tool runs, it is an approval.
fn elicitation(params: Json<'_>) -> (Ask, Form) {
    let [server, message, url, schema, meta] =
        params.fields(["serverName", "message", "url", "requestedSchema", "_meta"]);
    let fields = schema.get("properties").entries();
    let kinds =
        fields.iter().map(|(name, field)| (name.text().into(), field.get("type").word().into()));
    let form = Form::Fields(kinds.collect());
    if fields.is_empty() {
        let detail = outline(meta.get("tool_params").or(url));
        let tool = Summary::with(&message.text(), detail, Format::Text);
        let tool = Box::new(tool.into_call(&server.text(), Json::default()));
        return (Ask::Approval { tool, reason: None, destructive: None }, form);
    }
    let steps = fields.into_iter().map(|(name, field)| {
        let [kind, title, about, elements] =
            field.fields(["type", "title", "description", "items"]);
        let [plain, one, any] = elements.or(field).fields(["enum", "oneOf", "anyOf"]);
        let yes_or_no = Json::parse(r#"["true","false"]"#).filter(|_| kind.word() == "boolean");
        let options = yes_or_no.unwrap_or(plain.or(one).or(any));
        Step {
            header: title.or(name).text().into_owned(),
            question: format!("{} {}", message.text(), about.text()).trim().into(),
            options: options.list().into_iter().map(choice).collect(),
            multiple: kind.word() == "array",
        }
    });
    (Ask::Question { steps: steps.collect() }, form)
}

fn typed(kind: &str, picked: Vec<String>) -> Value {
    let text = picked.join(", ");
    match kind {
        "array" => picked.into(),
        "boolean" | "number" | "integer" => serde_json::from_str(&text).unwrap_or(text.into()),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn elicited(schema: &str) -> Request {
        let params =
            format!(r#"{{"serverName":"shop","message":"Order?","requestedSchema":{schema}}}"#);
        Request::read("mcpServer/elicitation/request", Json::parse(&params).unwrap(), None).unwrap()
    }

    #[test]
    fn a_servers_form_is_answered_in_its_own_types() {
        let request = elicited(
            r#"{"properties":{"size":{"type":"string","enum":["S","L"]},"count":{"type":"integer"}}}"#,
        );
        let Ask::Question { steps } = &request.ask else { panic!("{:?}", request.ask) };
        assert_eq!(steps[0].options[1].label, "L");
        let result =
            request.result(Answer::Text { steps: vec![vec!["L".into()], vec!["2".into()]] });
        assert_eq!(result["content"], json!({"size": "L", "count": 2}));
    }

    #[test]
    fn a_form_without_fields_is_an_approval() {
        let request = || elicited(r#"{"properties":{}}"#);
        assert!(matches!(request().ask, Ask::Approval { .. }));
        assert_eq!(request().result(Answer::Allow)["action"], "accept");
        assert_eq!(request().result(Answer::Deny)["action"], "decline");
    }
}
