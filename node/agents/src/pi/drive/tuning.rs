//! Pi's model, effort and mode: setting them, and learning which are in force.

use std::path::Path;

use pan_model::api::{Mode, Model, Trouble, Tuning};
use serde_json::json;

use super::offer;
use super::wire::Wire;
use crate::drive::support::recent_records;
use crate::json::Json;

/// The state of a running process.
#[derive(Default)]
pub struct Tuner {
    /// Those that Pi has credentials for.
    pub models: Vec<Model>,
    /// Absent if there are none.
    pub model: Option<Model>,
    pub window: Option<u64>,
    pub level: Option<String>,
    pub mode: Mode,
    pub session: String,
}

impl Tuner {
    pub fn now(&self) -> Tuning {
        let thinks = self.model.as_ref().is_some_and(|model| !model.efforts.is_empty());
        Tuning {
            model: self.model.as_ref().map(|model| model.id.clone()),
            effort: self.level.clone().filter(|_| thinks),
            thinking: None,
            mode: Some(self.mode),
        }
    }

    /// A listed model, whose provider may be left out.
    pub fn find(&self, name: &str) -> Option<&Model> {
        let bare = |model: &&Model| model.id.split_once('/').is_some_and(|(_, id)| id == name);
        self.models.iter().find(|it| it.id == name).or_else(|| self.models.iter().find(bare))
    }

    /// Asks which session, model and effort are in force.
    pub async fn refresh(&mut self, wire: &mut Wire) -> Result<(), Trouble> {
        let state = wire.get("get_state").await?;
        let [session, model, level] =
            Json::parse_fields(&state, ["sessionId", "model", "thinkingLevel"]).unwrap_or_default();
        self.session = session.text().into();
        self.window = model.get("contextWindow").number().filter(|&tokens| tokens > 0);
        self.model = self.window.map(|_| offer::model(model));
        self.level = level.some_text();
        Ok(())
    }

    /// Makes a change, and gives the reason if it is refused.
    pub async fn apply(
        &mut self,
        wire: &mut Wire,
        change: &Tuning,
    ) -> Result<Option<String>, Trouble> {
        let model = match &change.model {
            Some(name) if self.find(name).is_none() => {
                return Ok(Some(format!("Pi has no model {name} here.")));
            }
            Some(name) => self.find(name),
            None => self.model.as_ref(),
        };
        if let Some((model, effort)) = model.zip(change.effort.as_ref())
            && !model.efforts.contains(effort)
        {
            return Ok(Some(format!("{} has no effort {effort:?}.", model.id)));
        }
        // Each `set_model` leaves an entry in the transcript, and resets the effort.
        let is_new = |model: &&Model| Some(&model.id) != self.model.as_ref().map(|now| &now.id);
        let model = model.filter(is_new).and_then(|model| model.id.split_once('/'));
        let effort = change.effort.clone().or(self.now().effort);
        let mode = change.mode.map(|mode| json!(mode));
        let commands = [
            model.map(
                |(provider, id)| json!({"type": "set_model", "provider": provider, "modelId": id}),
            ),
            effort.map(|level| json!({"type": "set_thinking_level", "level": level})),
            (mode.as_ref().and_then(|mode| mode.as_str()))
                .map(|mode| json!({"type": "prompt", "message": format!("/pan-mode {mode}")})),
        ];
        for command in commands.into_iter().flatten() {
            if let Err(reason) = wire.ask(command).await? {
                return Ok(Some(reason));
            }
        }
        self.mode = change.mode.unwrap_or(self.mode);
        self.refresh(wire).await.map(|()| None)
    }
}

/// What a transcript ends with. It tells the mode only if that was once changed in the terminal.
///
/// Replies cannot cut the search short: they name the model that answered, which need not be the
/// one that was chosen.
pub fn last(transcript: &Path) -> Tuning {
    let mut last = Tuning::default();
    let words = ["_change\"", "\"pan-mode\""];
    recent_records(transcript, &words, |entry| {
        let [kind, provider, id, level, custom, data] =
            entry.fields(["type", "provider", "modelId", "thinkingLevel", "customType", "data"]);
        match (kind.word(), custom.word()) {
            ("model_change", _) => last.model = Some(format!("{}/{}", provider.text(), id.text())),
            ("thinking_level_change", _) => last.effort = level.some_text(),
            ("custom", "pan-mode") => last.mode = serde_json::from_str(data.get("mode").raw()).ok(),
            _ => {}
        }
        last.model.is_some() && last.effort.is_some() && last.mode.is_some()
    });
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_tuning_is_that_of_the_last_changes() {
        let entries = [
            json!({"type": "model_change", "provider": "a", "modelId": "old"}),
            json!({"type": "thinking_level_change", "thinkingLevel": "low"}),
            json!({"type": "custom", "customType": "pan-mode", "data": {"mode": "plan"}}),
            json!({"type": "model_change", "provider": "a", "modelId": "new"}),
            json!({"type": "other_change", "provider": "b", "thinkingLevel": "high"}),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, entries.map(|entry| entry.to_string()).join("\n")).unwrap();
        let expected = json!({"model": "a/new", "effort": "low", "mode": "plan"});
        assert_eq!(json!(last(file.path())), expected);
    }
}
