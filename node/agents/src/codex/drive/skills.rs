//! The skills in the folders that Codex searches. Those of plugins are known only to a running server.

use std::path::Path;

use pan_model::api::Skill;
use toml::Value;

use crate::codex::config::Config;
use crate::installation::Installation;
use crate::skills;

const DEPTH: usize = 6;

/// The project's skills, the person's and the system's, each on unless the settings turn it off.
pub fn find(installation: &Installation, cwd: &Path) -> Vec<Skill> {
    let levels = cwd.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let project = cwd.ancestors().take(levels + 1);
    let project = project.flat_map(|folder| [".agents", ".codex"].map(|name| folder.join(name)));
    let own = [installation.expand("~/.agents"), installation.home.clone(), "/etc/codex".into()];
    let found = project.chain(own).flat_map(|folder| skills::below(&folder.join("skills"), DEPTH));

    let config = Config::read(&installation.home);
    let rules = config.get("skills").and_then(|skills| skills.get("config")?.as_array());
    let real = |path: &str| installation.expand(path).canonicalize().ok();
    let mut found = skills::distinct(found.collect());
    for rule in rules.into_iter().flatten() {
        let [name, path] = ["name", "path"].map(|key| rule.get(key).and_then(Value::as_str));
        let path = path.and_then(real);
        for skill in &mut found {
            if name == Some(&skill.name) || path.is_some() && path == real(&skill.path) {
                skill.enabled = rule.get("enabled").and_then(Value::as_bool).unwrap_or(true);
            }
        }
    }
    found
}
