//! `config get`, `set` and `unset`, which work whether or not the node runs.

use pan_core::{Home, settings};
use serde_json::Value;

use crate::Result;
use crate::args::Config;
use crate::client::Client;
use crate::output::{self, cell, line, remark};

pub fn run(home: &Home, command: Config, json: bool) -> Result {
    let (key, value) = match command {
        Config::Get { key } => {
            output::result(json, &settings::get(home, key.as_deref())?, |value| match value {
                Value::String(text) => line(cell(text)),
                Value::Object(_) => print(key.as_deref().unwrap_or_default(), value),
                other => line(other),
            });
            return Ok(());
        }
        Config::Set { key, value } => (key, Some(value)),
        Config::Unset { key } => (key, None),
    };
    settings::set(home, &key, value.as_deref())?;
    output::result(json, &settings::get(home, Some(&key)).ok(), |_| {});
    if !json && Client::running(home).is_some() {
        remark("Saved. If the node does not follow at once, run `pan down` and `pan up`.");
    }
    Ok(())
}

fn print(key: &str, value: &Value) {
    let Value::Object(table) = value else { return line(cell(&format!("{key} = {value}"))) };
    for (name, value) in table {
        let is_bare = name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
        let name = if is_bare { name.clone() } else { format!("{name:?}") };
        print(&if key.is_empty() { name } else { format!("{key}.{name}") }, value);
    }
}
