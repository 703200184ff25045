//! The files of a project from which agents start programs.

/// Files and folders that name hooks, plugins, extensions or MCP servers.
const SETTINGS: [&str; 7] =
    [".claude", ".mcp.json", ".codex", ".pi", ".opencode", "opencode.json", "opencode.jsonc"];

/// Whether an agent that starts in a project may run something because of the file at this path.
pub fn is_project_setting(path: &str) -> bool {
    // The disk may not tell cases apart.
    path.to_lowercase().split('/').any(|name| SETTINGS.contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_counts_since_its_front_matter_can_name_hooks_and_permissions() {
        for path in [".claude/agents/a.md", "web/.Claude/skills/a/SKILL.md", ".mcp.json"] {
            assert!(is_project_setting(path), "{path}");
        }
        assert!(!is_project_setting("CLAUDE.md"));
    }
}
