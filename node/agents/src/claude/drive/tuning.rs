//! Claude Code's model, effort, thinking and mode: setting them, and learning which are in force.

use std::path::Path;

use pan_model::api::{Mode, Trouble, Tuning};
use serde_json::{Value, json};

use super::wire::Wire;
use crate::drive::support::recent_records;
use crate::json::Json;
use crate::text::tagged;

pub const BYPASS: &str = "bypassPermissions";
/// Any budget turns thinking on. A model that needs one gets this, which is Claude Code's own.
const THINKING_TOKENS: u32 = 31_999;

/// The values in force in a running process.
pub struct Tuner {
    model: Option<String>,
    effort: Option<String>,
    thinking: bool,
    pub mode: Mode,
    /// The `models` of the reply to `initialize`.
    models: String,
    may_bypass: bool,
}

impl Tuner {
    pub fn new(models: Json<'_>, thinking: bool, mode: Mode) -> Self {
        let models = models.raw().into();
        Self { model: None, effort: None, thinking, mode, models, may_bypass: true }
    }

    pub fn now(&self) -> Tuning {
        Tuning {
            model: self.model.clone(),
            effort: self.effort.clone(),
            thinking: Some(self.thinking || self.must_think(self.model.as_deref())),
            mode: Some(self.mode),
        }
    }

    /// The full name of a model that is listed.
    pub fn resolve(&self, model: &str) -> Option<String> {
        self.entry(model).get("resolvedModel").some_text()
    }

    /// Asks which model and effort are in force.
    pub async fn refresh(&mut self, wire: &mut Wire) -> Result<(), Trouble> {
        let reply = wire.ask(&json!({"subtype": "get_settings"})).await?.unwrap_or_default();
        let [applied, settings] =
            Json::parse_fields(&reply, ["applied", "effective"]).unwrap_or_default();
        [self.model, self.effort] = applied.fields(["model", "effort"]).map(Json::some_text);
        self.may_bypass =
            settings.get("permissions").get("disableBypassPermissionsMode").word() != "disable";
        Ok(())
    }

    /// Takes the mode that Claude Code says it is in.
    pub fn moved(&mut self, to: &str) {
        if to != native(self.mode) {
            self.mode = mode(to).unwrap_or(self.mode);
        }
    }

    /// Why a change is not possible, as far as that is known without trying.
    pub fn objection(&self, change: &Tuning) -> Option<String> {
        let model = change.model.as_deref().or(self.model.as_deref()).unwrap_or_default();
        let entry = self.entry(model);
        let levels = entry.get("supportedEffortLevels").list();
        if change.mode == Some(Mode::Full) && !self.may_bypass {
            Some("Claude Code's setting `disableBypassPermissionsMode` forbids full access.".into())
        } else if change.thinking == Some(false) && self.must_think(Some(model)) {
            Some(format!("Thinking cannot be turned off for {model}."))
        } else {
            let lacks = |effort: &&String| levels.iter().all(|level| level.word() != *effort);
            let effort = change.effort.as_ref().filter(|_| entry.exists()).filter(lacks)?;
            Some(format!("{model} has no effort {effort:?}."))
        }
    }

    /// Makes a change, and gives the reason if it is refused.
    pub async fn apply(
        &mut self,
        wire: &mut Wire,
        change: &Tuning,
    ) -> Result<Option<String>, Trouble> {
        if let Some(objection) = self.objection(change) {
            return Ok(Some(objection));
        }
        // Each `set_model` leaves lines in the transcript, and is the likeliest to be refused.
        let is_new = |model: &&String| self.resolve(model).or(Some((*model).clone())) != self.model;
        let requests: [Option<Value>; 4] = [
            (change.model.as_ref().filter(is_new))
                .map(|model| json!({"subtype": "set_model", "model": model})),
            change.effort.as_ref().map(|effort| {
                json!({"subtype": "apply_flag_settings", "settings": {"effortLevel": effort}})
            }),
            change.thinking.map(|is_on| {
                json!({
                    "subtype": "set_max_thinking_tokens",
                    "max_thinking_tokens": if is_on { THINKING_TOKENS } else { 0 },
                    "thinking_display": "summarized",
                })
            }),
            change.mode.map(|mode| json!({"subtype": "set_permission_mode", "mode": native(mode)})),
        ];
        for request in requests.iter().flatten() {
            if let Err(reason) = wire.ask(request).await? {
                return Ok(Some(reason));
            }
        }
        self.thinking = change.thinking.unwrap_or(self.thinking);
        self.mode = change.mode.unwrap_or(self.mode);
        self.refresh(wire).await.map(|()| None)
    }

    pub fn must_think(&self, model: Option<&str>) -> bool {
        model.is_some_and(|model| self.entry(model).get("supportsThinkingOff").raw() == "false")
    }

    fn entry(&self, model: &str) -> Json<'_> {
        let entries = Json::parse(&self.models).unwrap_or_default().list().into_iter();
        let mut named = entries.filter(|entry| {
            entry.fields(["value", "resolvedModel"]).iter().any(|name| name.text() == model)
        });
        named.next().unwrap_or_default()
    }
}

/// The permission mode that a supervised process has.
pub fn native(mode: Mode) -> &'static str {
    match mode {
        Mode::Ask => "default",
        Mode::Edits | Mode::Full => "acceptEdits",
        Mode::Plan => "plan",
    }
}

/// What a transcript ends with. Only the terminal's records tell the mode.
pub fn last(transcript: &Path) -> Tuning {
    let mut last = Tuning::default();
    let (mut has_mode, mut has_reply) = (false, false);
    let words = ["\"assistant\"", "\"permissionMode\"", "<local-command-stdout>Set "];
    recent_records(transcript, &words, |record| {
        let [kind, message, content, effort, permissions, entrypoint, sidechain] = record.fields([
            "type",
            "message",
            "content",
            "effort",
            "permissionMode",
            "entrypoint",
            "isSidechain",
        ]);
        let [model, said] = message.fields(["model", "content"]);
        if sidechain.is_true() {
            return false;
        }
        if entrypoint.word().starts_with("sdk") {
            (last.mode, has_mode) = (None, true);
        } else if permissions.exists() {
            (last.mode, has_mode) = (mode(permissions.word()), true);
        }
        if kind.word() == "assistant" && model.word() != "<synthetic>" {
            (last.model, last.effort) = (model.some_text(), effort.some_text());
            has_reply = true;
        } else if let Some(output) = tagged(&said.or(content).text(), "local-command-stdout") {
            commanded(output, &mut last);
        }
        has_mode && has_reply
    });
    last
}

/// Takes a change from what `/model` or `/effort` printed, which no reply may have followed.
fn commanded(output: &str, last: &mut Tuning) {
    let output = crate::text::without_escapes(output).to_lowercase();
    let is_name = |c: char| c.is_alphanumeric() || "-.[]".contains(c);
    let words: Vec<_> = output.split(|c| !is_name(c)).filter(|word| !word.is_empty()).collect();
    match words[..] {
        ["set", "effort", "level", "to", level, ..] => last.effort = Some(level.into()),
        ["set", "model", "to", ref rest @ ..] => {
            let full = rest.iter().find(|word| word.starts_with("claude-"));
            last.model = match (full, rest) {
                (Some(&full), _) => Some(full.into()),
                (None, [family, version, ..]) if version.parse::<f32>().is_ok() => {
                    Some(format!("claude-{family}-{}", version.replace('.', "-")))
                }
                (None, _) => None,
            };
        }
        _ => {}
    }
}

/// The nearest of pan's modes that allows no more.
fn mode(native: &str) -> Option<Mode> {
    match native {
        "default" | "manual" | "dontAsk" => Some(Mode::Ask),
        "acceptEdits" | "auto" => Some(Mode::Edits),
        "plan" => Some(Mode::Plan),
        BYPASS => Some(Mode::Full),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_tuning_follows_commands_and_forgets_the_terminals_mode_under_supervision() {
        let said = |text: &str| {
            let content = format!("<local-command-stdout>{text}</local-command-stdout>");
            json!({"type": "user", "message": {"content": content}})
        };
        let records = [
            json!({"type": "assistant", "effort": "low", "message": {"model": "claude-opus-5-6"}}),
            json!({"type": "permission-mode", "permissionMode": "plan"}),
            said("Set model to `Haiku 5.5` and saved as your default"),
            said("Set effort level to high (saved): More"),
            json!({"type": "user", "permissionMode": "acceptEdits", "entrypoint": "sdk-cli"}),
        ];
        let after = |count: usize| {
            let file = tempfile::NamedTempFile::new().unwrap();
            let lines: Vec<_> = records[..count].iter().map(Value::to_string).collect();
            // Each is beyond the first look back from the next.
            std::fs::write(&file, lines.join(&("\n{}".repeat(200_000) + "\n"))).unwrap();
            json!(last(file.path()))
        };
        assert_eq!(after(2), json!({"model": "claude-opus-5-6", "effort": "low", "mode": "plan"}));
        assert_eq!(after(5), json!({"model": "claude-haiku-5-5", "effort": "high"}));
    }
}
