//! Writing a rollout as this machine's Codex needs it.
//!
//! Only these change: the thread's id in the first record, a byte order mark, a provider that this
//! machine lacks, and history that lay in another file. Every line keeps its ordinal, so what Codex
//! appends to the result also fits the source. Nothing in it is random, so a copy from an earlier
//! restore is a prefix of the next.

use std::collections::BTreeSet;
use std::io::BufRead;

use serde_json::{Value, json};
use uuid::Uuid;

use super::config::Config;
use super::meta::{Base, Meta, ordinal};
use super::name::{Revert, Side};
use super::rollouts::Rollouts;
use crate::json::Json;
use crate::lines::{Lines, Part};
use crate::staging::Draft;
use crate::{Error, Source, files};

/// Writes the files of one conversation under one id.
pub struct Renderer<'a> {
    pub source: &'a dyn Source,
    pub rollouts: &'a Rollouts,
    pub config: &'a Config,
    /// The ids that the thread has had, each of which becomes `id`.
    pub old_ids: &'a [String],
    pub id: Uuid,
    /// A provider that was replaced, and by which.
    pub swapped: Option<(String, String)>,
}

/// Where a rollout is read from.
enum Origin {
    /// A file of this conversation.
    File(String),
    /// Another thread's, in the vault or else on this machine.
    Other(Uuid),
}

impl<'a> Renderer<'a> {
    /// Writes the file `name`, with the history that it builds on if `flatten`. Says whether its
    /// bytes are the source's.
    pub fn write(&mut self, name: &str, flatten: bool, draft: &mut Draft) -> Result<bool, Error> {
        let origin = Origin::File(name.to_owned());
        let meta = self.meta(&origin)?;
        let bases = if flatten { self.bases(&meta)? } else { Vec::new() };
        let header = self.header(&meta, !bases.is_empty());
        let mut verbatim = header.is_none();
        if let Some(header) = &header {
            draft.write(header.as_bytes())?;
        }
        let last = (&origin, None);
        let chain = bases.iter().rev().map(|(origin, base)| (origin, Some(*base))).chain([last]);
        for (index, (origin, base)) in chain.enumerate() {
            let mut lines = Lines::new(self.open(origin)?);
            let mut next = 0;
            if header.is_some() {
                let first = lines.read().map_err(Error::Source)?.ok_or(Error::NoHeader)?;
                next = ordinal(&first).map_or(0, |ordinal| ordinal.saturating_add(1));
                if index > 0 {
                    draft.write(filler(&first).as_bytes())?;
                }
            }
            while let Some(part) = lines.read().map_err(Error::Source)? {
                if let Some((ordinal, base)) = base.and_then(|base| ordinal(&part).zip(Some(base)))
                {
                    if ordinal >= base.end {
                        break;
                    }
                    next = ordinal + 1;
                }
                let changed = self.settings(&part);
                verbatim &= changed.is_none();
                draft.write(changed.as_ref().map_or(part.bytes, String::as_bytes))?;
            }
            if let Some(base) = base.filter(|base| next < base.end) {
                return Err(Error::MissingBase { id: base.rollout.to_string() });
            }
        }
        Ok(verbatim)
    }

    /// The rollouts that hold a file's earlier history, the nearest first.
    fn bases(&self, head: &Meta) -> Result<Vec<(Origin, Base)>, Error> {
        let names = self.source.names();
        let mut bases = Vec::new();
        let (mut next, mut thread, mut ours) = (head.base, head.id, true);
        let mut seen = BTreeSet::new();
        while let Some(base) = next {
            if !seen.insert(base.rollout) {
                return Err(Error::MissingBase { id: base.rollout.to_string() });
            }
            let revert =
                thread.map(|thread| Side::Revert(Revert::new(thread, base.rollout)).to_string());
            let origin = match revert.filter(|name| ours && names.contains(name)) {
                Some(name) => Origin::File(name),
                None if ours && thread == Some(base.rollout) => {
                    Origin::File(pan_model::TRANSCRIPT.to_owned())
                }
                None => Origin::Other(base.rollout),
            };
            let meta = self.meta(&origin)?;
            (next, thread, ours) = (meta.base, meta.id, matches!(origin, Origin::File(_)));
            match &mut next {
                // The link was made to a copy that had been written out, and reaches none of this
                // file's own lines.
                Some(earlier) if earlier.end >= base.end => earlier.end = base.end,
                _ => bases.push((origin, base)),
            }
        }
        Ok(bases)
    }

    /// The first record, if it has to change.
    fn header(&mut self, meta: &Meta, flat: bool) -> Option<String> {
        let recorded: Value = serde_json::from_str(&meta.text).ok()?;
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
        (meta.marked || record != recorded).then(|| format!("{record}\n"))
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

    fn meta(&self, origin: &Origin) -> Result<Meta, Error> {
        Ok(Meta::read(self.open(origin)?).map_err(Error::Source)?.unwrap_or_default())
    }

    fn open(&self, origin: &Origin) -> Result<Box<dyn BufRead + 'a>, Error> {
        let id = match origin {
            Origin::File(name) => return self.source.open(name).map_err(Error::Source),
            Origin::Other(id) => *id,
        };
        if let Some(saved) = self.source.open_session(&id.to_string()).map_err(Error::Source)? {
            return Ok(saved);
        }
        let local = self.rollouts.all(id).map_err(Error::reading(&self.rollouts.sessions))?;
        let local = local.into_iter().find(|rollout| rollout.name.rollout() == id);
        let path = local.ok_or_else(|| Error::MissingBase { id: id.to_string() })?.path;
        Ok(Box::new(files::reader(&path).map_err(Error::reading(&path))?))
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
