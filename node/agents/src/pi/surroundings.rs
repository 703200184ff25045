//! The MCP servers and skills in Pi's system messages, and those that it has here.

use std::path::Path;

use crate::Surroundings;
use crate::equipment::Equipment;
use crate::installation::Installation;
use crate::json::{Document, Json};
use crate::surroundings::Clue;

pub const CLUES: &[Clue] = &[
    Clue::Record("\"role\":\"system\"", system),
    Clue::Word("\"toolName\":\"", Surroundings::note_tool),
];

/// What the person's and the project's folders and packages hold.
pub fn equipment(installation: &Installation, cwd: &Path) -> Equipment {
    let mut equipment = Equipment::default();
    equipment.add_common(installation, cwd);
    for folder in [installation.home.clone(), cwd.join(".pi")] {
        equipment.add_server_file(&folder.join("mcp.json"));
        equipment.add_folder(&folder.join("skills"));
        equipment.add_folder(&folder.join("git"));
        let settings = Document::read(&folder.join("settings.json"));
        let sources = settings.json().fields(["skills", "packages"]).map(Json::list).concat();
        for source in sources.into_iter().filter_map(|it| it.get("source").or(it).some_text()) {
            let path = match source.strip_prefix("npm:") {
                Some(package) => {
                    let version = package.rfind('@').filter(|at| *at > 0);
                    Path::new("npm/node_modules").join(&package[..version.unwrap_or(package.len())])
                }
                None => installation.expand(source.trim_start_matches('+')),
            };
            equipment.add_folder(&folder.join(path));
        }
    }
    equipment
}

fn system(entry: Json<'_>, had: &mut Surroundings) {
    let [sections, tools] = entry.get("message").fields(["sections", "toolsAdded"]);
    let [skills, servers, scripted] = sections.fields(["skills", "mcp_servers", "codemode"]);
    let skills = skills.text();
    let names = skills.split("<name>").skip(1).filter_map(|rest| rest.split_once("</name>"));
    names.for_each(|(name, _)| had.note_skill(name));
    [servers, scripted].into_iter().for_each(|list| had.note_namespaces(&list.text()));
    tools.list().into_iter().for_each(|tool| had.note_tool(tool.get("name").word()));
}
