//! Writing a rollout as this machine's Codex needs it.
//!
//! Only these change: the thread's id in the first record, a byte order mark, a provider that this
//! machine lacks, history that lay in another file, and the records that began those files. Every
//! line keeps its ordinal, so what Codex appends to the result also fits the source. Nothing in it is
//! random, so a copy from an earlier restore is a prefix of the next.
use pan_model::TRANSCRIPT;
use serde_json::{Value, json};
use uuid::Uuid;

use super::bases::{Origin, Shelf};
use super::config::Config;
use super::meta::{Meta, ordinal};
use crate::Error;
use crate::json::Json;
use crate::lines::{Lines, Part};
use crate::staging::Draft;

/// Writes the files of one conversation under one id.
pub struct Renderer<'a> {
    pub shelf: Shelf<'a>,
    pub config: &'a Config,
    /// The ids that the thread has had, each of which becomes `id`.
    pub old_ids: &'a [String],
    pub id: Uuid,
    /// A provider that was replaced, and by which.
    pub swapped: Option<(String, String)>,
}

impl Renderer<'_> {
    /// Writes the file `name`, with the history that it builds on if `flatten`.
    pub fn write(&mut self, name: &str, flatten: bool, draft: &mut Draft) -> Result<(), Error> {
        let origin = Origin::File(name.to_owned());
        let meta = self.shelf.meta(&origin)?;
        let bases = if flatten { self.shelf.bases(&meta)? } else { Vec::new() };
        let recorded = serde_json::from_str::<Value>(&meta.text).ok();
        // Copied as it is, it would keep the thread's old id and its link.
        if recorded.is_none() && name == TRANSCRIPT {
            return Err(Error::NoHeader);
        }
        let header = recorded.and_then(|it| self.header(&it, meta.marked, !bases.is_empty()));
        if let Some(header) = &header {
            draft.write(header.as_bytes())?;
        }
        let chain = bases.into_iter().rev().map(|(origin, end)| (origin, Some(end)));
        for (index, (origin, end)) in chain.chain([(origin, None)]).enumerate() {
            let mut lines = Lines::new(self.shelf.open(&origin)?);
            let first = lines.read().map_err(Error::Source)?.ok_or(Error::NoHeader)?;
            match &header {
                None => draft.write(first.bytes)?,
                Some(_) if index > 0 => draft.write(filler(&first).as_bytes())?,
                Some(_) => {}
            }
            while let Some(part) = lines.read().map_err(Error::Source)? {
                if end.is_some_and(|end| ordinal(&part).is_some_and(|ordinal| ordinal >= end)) {
                    break;
                }
                let is_revert = name == TRANSCRIPT
                    && Meta::parse(&part).is_some_and(|meta| meta.base.is_some());
                let changed = if is_revert { Some(filler(&part)) } else { self.settings(&part) };
                draft.write(changed.as_ref().map_or(part.bytes, String::as_bytes))?;
            }
        }
        Ok(())
    }

    /// The first record, if it has to change.
    fn header(&mut self, recorded: &Value, marked: bool, flat: bool) -> Option<String> {
        let mut record = recorded.clone();
        for field in [
            "id",
            "session_id",
            "parent_thread_id",
            "source/subagent/thread_spawn/parent_thread_id",
        ] {
            if let Some(Value::String(id)) = record.pointer_mut(&format!("/payload/{field}"))
                && self.old_ids.contains(id)
            {
                *id = self.id.to_string();
            }
        }
        self.swap_provider(record.pointer_mut("/payload/model_provider"));
        if flat && let Some(Value::Object(payload)) = record.get_mut("payload") {
            payload.retain(|key, _| key != "history_base" && !key.starts_with("forked_from_"));
            record["ordinal"] = 0.into();
        }
        (marked || record != *recorded).then(|| format!("{record}\n"))
    }

    /// A record of the thread's settings, if it has to change.
    fn settings(&mut self, part: &Part<'_>) -> Option<String> {
        let text = part.contains("\"model_provider_id\"").then(|| part.text())??;
        let mut record: Value = serde_json::from_str(text).ok()?;
        let swapped =
            self.swap_provider(record.pointer_mut("/payload/thread_settings/model_provider_id"));
        swapped.then(|| format!("{record}\n"))
    }

    fn swap_provider(&mut self, provider: Option<&mut Value>) -> bool {
        let Some(Value::String(provider)) = provider else { return false };
        let Some(ours) = self.config.other_provider(provider) else { return false };
        self.swapped = Some((std::mem::replace(provider, ours.to_owned()), ours.to_owned()));
        true
    }
}

/// One line of a rollout.
pub fn record(timestamp: &str, ordinal: Option<u64>, kind: &str, payload: &Value) -> String {
    let ordinal = ordinal.map(|ordinal| format!(r#""ordinal":{ordinal},"#)).unwrap_or_default();
    format!(
        "{{\"timestamp\":{},{ordinal}\"type\":\"{kind}\",\"payload\":{payload}}}\n",
        json!(timestamp)
    )
}

/// A record that says nothing, to take the ordinal of a `session_meta` that is no longer first.
fn filler(first: &Part<'_>) -> String {
    let timestamp = first.text().and_then(Json::parse).unwrap_or_default().get("timestamp");
    let nothing = json!({"type": "token_count", "info": null, "rate_limits": null});
    record(&timestamp.text(), ordinal(first), "event_msg", &nothing)
}
