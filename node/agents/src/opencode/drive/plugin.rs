//! The plugin that fits one server to its conversation, without touching the person's settings.

use std::ffi::OsStr;
use std::path::Path;

use pan_model::api::{Cause, Trouble};
use serde_json::{Map, Value, json};

use super::api::escaped;
use crate::drive::Start;
use crate::json::Json;
use crate::{Environment, Error};

/// Marks a server as pan's, and names the file that lists each session that it has prompted.
pub const PROMPTED: &str = "PAN_OPENCODE_PROMPTED";
/// The name of no tool, which the plugin adds to every agent's rules and every prompt's tools.
pub const PROOF: &str = "pan";
const KEEP: &str = "keep.txt";
pub const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

/// Writes the plugin for a run, and has a server with this environment load it.
pub fn prepare(start: &Start, env: &mut Environment) -> Result<(), Trouble> {
    let briefing = start.briefing.as_ref().map(|text| start.write("briefing.md", text));
    let (briefing, prompted) = (briefing.transpose()?, start.write("prompted", "")?);
    let own = env.get(OsStr::new(CONFIG)).map(|own| own.to_string_lossy()).unwrap_or_default();
    let action = |is_on: bool| Value::from(if is_on { "allow" } else { "deny" });
    let given = json!({
        "ownConfig": own,
        "briefing": briefing.as_ref().map(|path| path.to_string_lossy()),
        "skipMemory": start.skip_memory,
        "skills": Map::from_iter(start.skills.iter().map(|(name, on)| (name.clone(), action(*on)))),
        "attachments": start.attachments.to_string_lossy(),
        "prompted": prompted.to_string_lossy(),
        "keep": start.write(KEEP, "")?.to_string_lossy(),
    });
    let plugin = start.write("pan.js", &source(&given, include_str!("run.js")))?;
    let config = with_plugin(&own, &plugin).ok_or_else(|| {
        Trouble::new(Cause::Other, format!("{CONFIG} does not hold valid settings for OpenCode."))
    })?;
    env.extend([(CONFIG.into(), config.into()), (PROMPTED.into(), prompted.into())]);
    Ok(())
}

/// Says what the next compaction is to keep.
pub fn keep(start: &Start, text: &str) -> Result<(), Error> {
    start.write(KEEP, text).map(drop)
}

/// Whether a prompt went through a server of pan's.
pub fn has_marked(prompt: &str) -> bool {
    Json::parse(prompt).is_some_and(|prompt| prompt.get("tools").get(PROOF).is_true())
}

/// A plugin's text, in which `given` is a constant.
pub fn source(given: &Value, body: &str) -> String {
    format!("const given = {given}\n\n{body}\n{}", include_str!("identity.js"))
}

/// It comes last, so that no other plugin undoes its rules.
fn with_plugin(own: &str, plugin: &Path) -> Option<String> {
    let own = if own.trim().is_empty() { "{}" } else { own };
    let mut config: Value = jsonc_parser::parse_to_serde_value(own, &Default::default()).ok()?;
    let plugins = config.as_object_mut()?.entry("plugin").or_insert(json!([])).as_array_mut()?;
    plugins.push(format!("file://{}", escaped(&plugin.to_string_lossy())).into());
    Some(config.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_persons_own_settings_keep_their_order() {
        let own = r#"{"permission": {"z": "ask", "a": "deny"}, /* mine */ "plugin": ["x"],}"#;
        assert_eq!(
            with_plugin(own, Path::new("/a b/pan.js")).unwrap(),
            r#"{"permission":{"z":"ask","a":"deny"},"plugin":["x","file:///a%20b/pan.js"]}"#
        );
        assert_eq!(with_plugin("[", Path::new("/pan.js")), None);
    }
}
