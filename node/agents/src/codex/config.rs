//! This machine's settings for Codex. A project's own never decide how it runs: they come with the
//! code, from another machine.

use std::path::Path;

use toml::{Table, Value};

use crate::files::{main_checkout, small_text};

const SYSTEM: &str = "/etc/codex/config.toml";
const DEFAULT_PROVIDER: &str = "openai";
const BUILT_IN_PROVIDERS: [&str; 4] = [DEFAULT_PROVIDER, "amazon-bedrock", "lmstudio", "ollama"];

/// The layers of settings, the strongest first.
pub struct Config(Vec<Table>);

impl Config {
    /// Reads what can be read; Codex reports the rest itself.
    pub fn read(home: &Path) -> Self {
        let paths = [home.join("config.toml"), SYSTEM.into()];
        let layers = paths.iter().filter_map(|path| small_text(path)?.parse().ok());
        let mut config = Self(layers.collect());
        let profile = config
            .text("profile")
            .and_then(|name| config.entry("profiles", name)?.as_table().cloned());
        config.0.splice(..0, profile);
        config
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.iter().find_map(|layer| layer.get(key))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn provider(&self) -> &str {
        self.text("model_provider").unwrap_or(DEFAULT_PROVIDER)
    }

    /// The names of the MCP servers that are not turned off.
    pub fn mcp_servers(&self) -> impl Iterator<Item = &str> {
        let servers = self.0.iter().filter_map(|layer| layer.get("mcp_servers")?.as_table());
        let on =
            servers.flatten().filter(|(_, server)| server.get("enabled") != Some(&false.into()));
        on.map(|(name, _)| name.as_str())
    }

    /// The provider to use here in place of `recorded`, if this machine lacks that.
    pub fn other_provider(&self, recorded: &str) -> Option<&str> {
        let ours = self.provider();
        let known = BUILT_IN_PROVIDERS.contains(&recorded)
            || self.entry("model_providers", recorded).is_some();
        (!known && ours != recorded).then_some(ours)
    }

    /// Whether the person has told Codex to trust the folder, its checkout, or the checkout that
    /// that is a worktree of.
    pub fn trusts(&self, cwd: &Path) -> bool {
        let checkout = cwd.ancestors().find(|folder| folder.join(".git").exists());
        let main = checkout.and_then(main_checkout);
        let level =
            |folder: &Path| self.entry("projects", folder.to_str()?)?.get("trust_level")?.as_str();
        [Some(cwd), checkout, main.as_deref()].into_iter().flatten().find_map(level)
            == Some("trusted")
    }

    fn entry(&self, table: &str, key: &str) -> Option<&Value> {
        self.0.iter().find_map(|layer| layer.get(table)?.get(key))
    }
}
