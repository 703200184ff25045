//! The files of a project from which agents start programs.

/// Files and folders that name hooks, plugins, extensions or MCP servers.
const SETTINGS: [&str; 7] =
    [".claude", ".mcp.json", ".codex", ".pi", ".opencode", "opencode.json", "opencode.jsonc"];

/// Whether an agent that starts in a project may run something because of the file at this path.
pub fn is_project_setting(path: &str) -> bool {
    // The disk may not tell cases apart.
    let path = path.to_lowercase();
    !path.ends_with(".md") && path.split('/').any(|name| SETTINGS.contains(&name))
}
