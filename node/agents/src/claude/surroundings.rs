//! The branch, MCP servers and skills in Claude Code's records, and those that it has here.

use std::path::Path;

use crate::equipment::Equipment;
use crate::installation::Installation;
use crate::json::{Document, Json};
use crate::surroundings::Clue;
use crate::{Surroundings, files};

pub const CLUES: &[Clue] = &[
    Clue::Word("\"gitBranch\":\"", Surroundings::note_branch),
    Clue::Word("\"name\":\"", Surroundings::note_tool),
    Clue::Word("\"Base directory for this skill: ", used_skill),
    Clue::Record("\"type\":\"deferred_tools_delta\"", offered_tools),
    Clue::Record("\"type\":\"skill_listing\"", offered_skills),
];

/// The skills that come with Claude Code, which a listing does not mark.
#[rustfmt::skip]
const BUILT_IN: [&str; 20] = [
    "artifact-design", "batch", "claude-api", "claude-in-chrome", "code-review", "dataviz", "debug",
    "deep-research", "fewer-permission-prompts", "init", "keybindings-help", "loop",
    "plugin-authoring", "run", "schedule", "security-review", "simplify", "update-config",
    "verify", "workflow-authoring",
];
const MANAGED: &str = "/etc/claude-code";

/// What the person's, the project's and the system's settings and folders hold.
pub fn equipment(installation: &Installation, cwd: &Path) -> Equipment {
    let (mut equipment, home) = (Equipment::default(), &installation.home);
    let moved = installation.text(super::PRODUCT.variable).map(|_| home.clone());
    let state =
        Document::read(&moved.unwrap_or_else(|| installation.expand("~")).join(".claude.json"));
    let [servers, projects] = state.json().fields(["mcpServers", "projects"]);
    equipment.add_servers(servers);
    equipment.add_server_file(&Path::new(MANAGED).join("managed-mcp.json"));
    let main = cwd.ancestors().find_map(files::main_checkout);
    let folders: Vec<_> = cwd.ancestors().chain(main.as_deref()).collect();
    for (path, project) in projects.entries() {
        if folders.contains(&Path::new(&*path.text())) {
            equipment.add_servers(project.get("mcpServers"));
        }
    }
    folders.iter().for_each(|folder| equipment.add_server_file(&folder.join(".mcp.json")));
    let folders = folders.into_iter().chain([Path::new(MANAGED)]).map(|it| it.join(".claude"));
    let mut settings = Vec::new();
    for folder in folders.chain([home.clone()]) {
        ["skills", "commands"]
            .into_iter()
            .for_each(|name| equipment.add_folder(&folder.join(name)));
        settings.extend(
            ["settings.local.json", "settings.json"].map(|it| Document::read(&folder.join(it))),
        );
    }
    let switches: Vec<_> = settings.iter().map(|file| file.json().get("enabledPlugins")).collect();
    let installed = Document::read(&home.join("plugins/installed_plugins.json"));
    for (id, _) in installed.json().get("plugins").entries() {
        let switch = switches.iter().map(|all| all.get(id.word())).find(|switch| switch.exists());
        if switch.is_none_or(Json::is_true) {
            equipment.add_plugin(id.word().split('@').next().unwrap_or_default());
        }
    }
    equipment
}

fn used_skill(had: &mut Surroundings, folder: &str) {
    if let Some((_, name)) = folder.split_once("/.claude/skills/") {
        had.note_skill(name.rsplit('/').next().unwrap_or(name));
    }
}

fn offered_tools(record: Json<'_>, had: &mut Surroundings) {
    let names = record.get("attachment").get("addedNames").list();
    names.into_iter().for_each(|name| had.note_tool(name.word()));
}

/// The person's own skills are listed ahead of the built-in ones, of which each version has more.
fn offered_skills(record: Json<'_>, had: &mut Surroundings) {
    let [names, content] = record.get("attachment").fields(["names", "content"]);
    let content = content.text();
    let names: Vec<_> = if names.is_list() {
        names.list().into_iter().map(Json::word).collect()
    } else {
        let entries = content.lines().filter_map(|line| line.strip_prefix("- "));
        let names = entries.map(|entry| entry.split_once(": ").map_or(entry, |(name, _)| name));
        names.filter(|name| !name.contains(' ')).collect()
    };
    let own = names.iter().position(|name| BUILT_IN.contains(name)).unwrap_or(0);
    for (index, name) in names.into_iter().enumerate() {
        if index < own || name.contains(':') {
            had.note_skill(name);
        }
    }
}
