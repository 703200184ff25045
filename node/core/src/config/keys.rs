//! Reading and changing one setting by its dotted key. No change is written that the node could not read.

use pan_model::api::{Failure, Mode};
use serde_json::json;
use toml_edit::{DocumentMut, Item, Key, Value};

use super::{
    CHECKPOINT_MS, FILE, File, Flags, GRACE_SECONDS, HANDOFF_SECONDS, IDLE_SECONDS, edit,
    machine_name,
};
use crate::Home;
use crate::error::Result;

/// Every setting that is in the file or has a default of its own, or the one with a key.
pub fn get(home: &Home, key: Option<&str>) -> std::result::Result<serde_json::Value, Failure> {
    let config = Flags::default().settle(home)?;
    let mut all: serde_json::Value = toml::from_str(&home.read(FILE)?.unwrap_or_default())
        .map_err(|error| super::unreadable(home, error))?;
    all["name"] = config.name.into();
    all["port"] = config.port.into();
    all["listen"] = config.listen.to_string().into();
    all["mdns"] = config.mdns.into();
    all["keeper"] = config.keeper.into();
    fill_in(&mut all, defaults());
    let Some(key) = key else { return Ok(all) };
    let found = path(key)?.iter().try_fold(&all, |table, name| table.get(name.get()));
    found.cloned().ok_or_else(|| {
        Failure::new(format!("{key:?} is not set.")).hint("`pan config get` lists what is.")
    })
}

/// Sets a key to what was typed, or without a value takes it out.
pub fn set(home: &Home, key: &str, typed: Option<&str>) -> std::result::Result<(), Failure> {
    let path = path(key)?;
    let mut outcome = Ok(());
    edit(home, |document| {
        // `7727` is a number for a port and text for a name.
        let values = match typed {
            Some(typed) => typed.parse().into_iter().chain([typed.into()]).map(Some).collect(),
            None => vec![None],
        };
        for value in values {
            let mut changed = document.clone();
            outcome = put(&mut changed, &path, value).and_then(|()| validate(&changed));
            if outcome.is_ok() {
                *document = changed;
                return;
            }
        }
    })?;
    outcome.map_err(|reason| Failure::new(format!("Cannot set {key}: {reason}")))
}

/// The defaults of the settings that no flag gives.
fn defaults() -> serde_json::Value {
    json!({
        "mode": Mode::default(),
        "idle_seconds": IDLE_SECONDS,
        "checkpoint_ms": CHECKPOINT_MS,
        "handoff_seconds": HANDOFF_SECONDS,
        "summaries": { "written": false, "grace_seconds": GRACE_SECONDS },
    })
}

/// Adds what a table lacks, at any depth.
fn fill_in(value: &mut serde_json::Value, defaults: serde_json::Value) {
    let (Some(table), serde_json::Value::Object(defaults)) = (value.as_object_mut(), defaults)
    else {
        return;
    };
    for (key, default) in defaults {
        match table.get_mut(&key) {
            Some(given) => fill_in(given, default),
            None => _ = table.insert(key, default),
        }
    }
}

fn path(key: &str) -> Result<Vec<Key>> {
    let invalid = |_| {
        Failure::new(format!("{key:?} is not a key."))
            .hint("Keys look like `port` or `agents.codex.model`.")
    };
    Ok(Key::parse(key).map_err(invalid)?)
}

fn put(
    document: &mut DocumentMut,
    path: &[Key],
    value: Option<Value>,
) -> std::result::Result<(), String> {
    let (last, above) = path.split_last().ok_or("the key is empty.")?;
    let mut table: &mut dyn toml_edit::TableLike = document.as_table_mut();
    for name in above {
        let mut new = toml_edit::Table::new();
        new.set_implicit(true);
        let below = table.entry(name).or_insert(new.into()).as_table_like_mut();
        table = below.ok_or_else(|| format!("{name} is not a table."))?;
    }
    match (value, table.get_mut(last)) {
        (None, _) => _ = table.remove(last),
        (Some(mut value), Some(Item::Value(old))) => {
            value.decor_mut().clone_from(old.decor());
            *old = value;
        }
        (Some(value), _) => _ = table.insert(last, value.into()),
    }
    Ok(())
}

fn validate(document: &DocumentMut) -> std::result::Result<(), String> {
    let file: File =
        toml::from_str(&document.to_string()).map_err(|error| format!("{}.", error.message()))?;
    file.name.map_or(Ok(()), |name| machine_name(&name).map(drop).map_err(|it| it.message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_that_is_not_in_the_file_has_its_default() {
        let mut all = json!({ "checkpoint_ms": 9, "summaries": { "written": true } });
        fill_in(&mut all, defaults());
        let expected = json!({
            "mode": "ask",
            "idle_seconds": 1800,
            "checkpoint_ms": 9,
            "handoff_seconds": 300,
            "summaries": { "written": true, "grace_seconds": 120 },
        });
        assert_eq!(all, expected);
    }
}
