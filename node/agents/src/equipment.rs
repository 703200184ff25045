//! The MCP servers and skills that an agent has on this machine.
//!
//! Whatever may be one counts, so that nothing is called missing which is not.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use pan_model::Harness;

use crate::installation::Installation;
use crate::json::{Document, Json};
use crate::{Surroundings, files};

/// Deep enough for `marketplace/plugin/version/skills/group/name`.
const DEPTH: usize = 7;
const FRONT_MATTER_BYTES: u64 = 4096;
/// How many names a sentence spells out.
const NAMED: usize = 8;

/// Names, each as [`key`] spells it.
#[derive(Default)]
pub struct Equipment {
    servers: BTreeSet<String>,
    skills: BTreeSet<String>,
    plugins: BTreeSet<String>,
    searched: BTreeSet<PathBuf>,
}

impl Equipment {
    pub fn add_server(&mut self, name: &str) {
        self.servers.insert(key(name));
    }

    /// Adds the entries of an `mcpServers` object that are not turned off.
    pub fn add_servers(&mut self, servers: Json<'_>) {
        for (name, server) in servers.entries() {
            if server.get("enabled").raw() != "false" {
                self.add_server(&name.text());
            }
        }
    }

    /// Adds the servers of a JSON file, which has them under `mcpServers` or at its top.
    pub fn add_server_file(&mut self, path: &Path) {
        let file = Document::read(path);
        self.add_servers(file.json().get("mcpServers").or(file.json()));
    }

    /// Adds all that a plugin may bring.
    pub fn add_plugin(&mut self, name: &str) {
        self.plugins.insert(key(name));
    }

    /// Adds the skills in the folders that agents share.
    pub fn add_common(&mut self, installation: &Installation, cwd: &Path) {
        for folder in cwd.ancestors().chain([&*installation.expand("~")]) {
            self.add_folder(&folder.join(".agents/skills"));
        }
    }

    /// Adds the skills, commands and servers at or below a path.
    pub fn add_folder(&mut self, path: &Path) {
        self.search(path, DEPTH);
    }

    /// What a conversation had that is not among these, a sentence for each kind.
    pub fn lacks(&self, harness: Harness, had: &Surroundings) -> Vec<String> {
        let servers = had.mcp_servers.iter().filter(|name| {
            let name = key(name);
            let brings = |plugin| name.starts_with(&format!("plugin_{plugin}_"));
            !self.servers.contains(&name) && !self.plugins.iter().any(brings)
        });
        let skills = had.skills.iter().filter(|name| {
            let plugin = name.split_once(':').map(|(plugin, _)| key(plugin));
            !self.skills.contains(&key(name.rsplit(':').next().unwrap_or(name)))
                && plugin.is_none_or(|plugin| !self.plugins.contains(&plugin))
        });
        let kinds: [(_, Vec<_>); 2] =
            [("MCP server", servers.collect()), ("skill", skills.collect())];
        let sentences = kinds.into_iter().filter(|(_, names)| !names.is_empty()).map(|(kind, names)| {
            let named: Vec<_> = names.iter().take(NAMED).map(|name| name.as_str()).collect();
            let plural = if names.len() > 1 { "s" } else { "" };
            let more = match names.len() - named.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            let named = named.join(", ");
            format!("The conversation had the {kind}{plural} {named}{more}, which {harness} lacks here.")
        });
        sentences.collect()
    }

    fn search(&mut self, path: &Path, depth: usize) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Ok(metadata) = fs::metadata(path) else { return };
        if metadata.is_file() {
            match name.strip_suffix(".md") {
                Some("SKILL") => self.add_skill(path, path.parent().unwrap_or(path)),
                Some(_) => self.add_skill(path, &path.with_extension("")),
                None if name == ".mcp.json" => self.add_server_file(path),
                None => {}
            }
        } else if depth > 0
            && !matches!(&*name, "node_modules" | ".git")
            && path.canonicalize().is_ok_and(|real| self.searched.insert(real))
        {
            let is_skill = path.join("SKILL.md").is_file();
            for entry in files::list(path).unwrap_or_default() {
                let inner = entry.path();
                if !is_skill || inner.ends_with("SKILL.md") || inner.join("SKILL.md").is_file() {
                    self.search(&inner, depth - 1);
                }
            }
        }
    }

    /// Some agents name a skill by its path, and some by its front matter.
    fn add_skill(&mut self, file: &Path, named: &Path) {
        self.skills.extend(named.file_name().map(|name| key(&name.to_string_lossy())));
        let mut head = Vec::new();
        if File::open(file)
            .and_then(|file| file.take(FRONT_MATTER_BYTES).read_to_end(&mut head))
            .is_ok()
        {
            let head = String::from_utf8_lossy(&head);
            let name = head.lines().find_map(|line| line.strip_prefix("name:"));
            self.skills.extend(name.map(|name| key(name.trim().trim_matches(['"', '\'']))));
        }
    }
}

/// Agents replace punctuation in names, each in its own way.
fn key(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric(), "_").to_lowercase()
}
