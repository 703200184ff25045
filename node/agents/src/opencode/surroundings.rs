//! The MCP servers and skills that a session called, and those that OpenCode has here.

use std::path::{Path, PathBuf};

use pan_model::api::Skill;
use serde_json::Value;

use super::OpenCode;
use super::config::{Config, matches};
use super::script::CARRIED_CALL;
use crate::equipment::Equipment;
use crate::json::Json;
use crate::surroundings::Clue;
use crate::{Surroundings, skills};

pub const CLUES: &[Clue] = &[Clue::Record("\"callID\"", calls)];

/// The tools of OpenCode's own that are named as a server's are: `server_tool`.
#[rustfmt::skip]
const OWN_TOOLS: [&str; 7] = [
    "apply_patch", "plan_enter", "plan_exit", "repo_", "list_mcp_", "read_mcp_", "lsp_",
];
const SKILL_DEPTH: usize = 5;
const OWN_SKILL: &str = "customize-opencode";

/// What the person's and the project's settings and folders hold.
pub fn equipment(opencode: &OpenCode, cwd: &Path) -> Equipment {
    let (config, mut equipment) = (Config::read(opencode, Some(cwd)), Equipment::default());
    for name in config.values(&["mcp"]).filter_map(Value::as_object).flat_map(|it| it.keys()) {
        if config.values(&["mcp", name, "enabled"]).next().is_none_or(|enabled| enabled != false) {
            equipment.add_server(first_word(name));
        }
    }
    skill_folders(opencode, &config, cwd).iter().for_each(|folder| equipment.add_folder(folder));
    for folder in &config.folders {
        // A file of the person's own tools names them as a server does.
        let tools = ["tool", "tools"].map(|name| crate::files::list(&folder.join(name)));
        for file in tools.into_iter().flatten().flatten() {
            equipment.add_server(first_word(&file.file_name().to_string_lossy()));
        }
    }
    equipment
}

/// The skills in files, each enabled unless the settings deny it.
pub fn skills(opencode: &OpenCode, cwd: &Path) -> Vec<Skill> {
    let config = Config::read(opencode, Some(cwd));
    let folders = skill_folders(opencode, &config, cwd);
    let found = folders.iter().flat_map(|folder| skills::below(folder, SKILL_DEPTH));
    let mut skills = skills::distinct(found.collect());
    for skill in &mut skills {
        let action = config.values(&["permission", "skill"]).find_map(|rules| {
            let Some(rules) = rules.as_object() else { return Some(rules) };
            Some(rules.iter().rfind(|(pattern, _)| matches(pattern, &skill.name))?.1)
        });
        skill.enabled = action.is_none_or(|action| action != "deny");
    }
    skills
}

fn skill_folders(opencode: &OpenCode, config: &Config, cwd: &Path) -> Vec<PathBuf> {
    let expand = |path| opencode.installation.expand(path);
    let named = config.values(&["skills", "paths"]).filter_map(Value::as_array).flatten();
    let mut folders =
        Vec::from_iter(named.filter_map(|path| Some(cwd.join(expand(path.as_str()?)))));
    folders.extend(config.folders.iter().flat_map(|it| [it.join("skill"), it.join("skills")]));
    for folder in cwd.ancestors().chain([&*expand("~")]) {
        folders.extend([folder.join(".agents/skills"), folder.join(".claude/skills")]);
    }
    folders
}

fn calls(line: Json<'_>, had: &mut Surroundings) {
    for part in line.get("parts").list() {
        let [tool, id, state] = part.get("data").fields(["tool", "callID", "state"]);
        let tool = tool.word();
        if id.word().starts_with(CARRIED_CALL) || state.get("status").word() != "completed" {
            continue;
        }
        if tool == "skill" {
            let name = state.get("input").get("name").text();
            if name != OWN_SKILL {
                had.note_skill(&name);
            }
        } else if tool.contains('_') && !OWN_TOOLS.iter().any(|own| tool.starts_with(own)) {
            had.note_server(first_word(tool));
        }
    }
}

/// Nothing marks where a server's name ends in that of its tool.
fn first_word(name: &str) -> &str {
    name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or(name)
}
