//! The commit, MCP servers and skills in Codex's records, and those that it has here.

use std::path::Path;

use super::config::Config;
use crate::Surroundings;
use crate::equipment::Equipment;
use crate::installation::Installation;
use crate::json::Json;
use crate::surroundings::Clue;
use crate::text::is_name;

pub const CLUES: &[Clue] = &[
    Clue::Record("\"type\":\"session_meta\"", checkout),
    Clue::Record("\"role\":\"developer\"", offered),
    Clue::Word("\"name\":\"", Surroundings::note_tool),
    Clue::Word("\"namespace\":\"", Surroundings::note_tool),
    Clue::Word("\"invocation\":{\"server\":\"", Surroundings::note_server),
];

/// The folders of the skills that come with Codex or its desktop app.
const BUILT_IN: [&str; 3] = ["/.system/", "/openai-bundled/", "/openai-primary-runtime/"];

/// What the person's, the project's and the system's settings and folders hold.
pub fn equipment(installation: &Installation, cwd: &Path) -> Equipment {
    let (mut equipment, home) = (Equipment::default(), &installation.home);
    equipment.add_common(installation, cwd);
    equipment.add_folder(&home.join("plugins/cache"));
    let projects = cwd.ancestors().map(|folder| folder.join(".codex")).filter(|it| it.is_dir());
    // The usual folder is no project's, and does not count once Codex has another.
    let projects = projects.filter(|folder| *folder != installation.expand("~/.codex"));
    for folder in projects.chain([home.clone(), "/etc/codex".into()]) {
        equipment.add_folder(&folder.join("skills"));
        Config::read(&folder).mcp_servers().for_each(|name| equipment.add_server(name));
    }
    equipment
}

fn checkout(record: Json<'_>, had: &mut Surroundings) {
    let [commit, branch] = record.get("payload").get("git").fields(["commit_hash", "branch"]);
    if commit.or(branch).exists() {
        had.commit = commit.some_text().filter(|commit| is_name(commit));
        had.note_branch(branch.some_text().as_deref().unwrap_or("HEAD"));
    }
}

fn offered(record: Json<'_>, had: &mut Surroundings) {
    for part in record.get("payload").get("content").list() {
        let text = part.get("text").text();
        if text.starts_with("<tools>") {
            had.note_namespaces(&text);
        } else if text.starts_with("<skills_instructions>") {
            skills(&text, had);
        }
    }
}

/// A skill's path may begin with the short name of a folder that is listed before it.
fn skills(text: &str, had: &mut Surroundings) {
    let entries = || text.lines().filter_map(|line| line.strip_prefix("- "));
    let roots = entries().filter_map(|entry| entry.strip_prefix('`')?.split_once("` = `"));
    let roots: Vec<_> = roots.collect();
    for (entry, path) in entries().filter_map(|entry| entry.rsplit_once(" (file: ")) {
        let (first, _) = path.split_once('/').unwrap_or_default();
        let root = roots.iter().find(|(short, _)| *short == first).map_or("", |(_, root)| root);
        let path = format!("{}/{path}", root.trim_end_matches('`'));
        if !BUILT_IN.iter().any(|folder| path.contains(folder)) {
            had.note_skill(
                entry.split_once(": ").map_or(entry.trim_end_matches(':'), |(name, _)| name),
            );
        }
    }
}
