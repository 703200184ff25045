//! The table in `docs/agents.md` of what each agent supports. The steps take their expectations from it.

use pan_tests::Harness;
use serde_json::Value;

use super::rig::{Rig, each};

const DOCS: &str = include_str!("../../../../docs/agents.md");

/// Each ability's name in `pan agents --json`, and its row.
const ABILITIES: [(&str, &str); 8] = [
    ("steer", "Steering"),
    ("thinking", "Thinking off"),
    ("skip_memory", "Skip CLAUDE.md"),
    ("skills", "Skills on and off"),
    ("cost", "Cost"),
    ("context_window", "Context window"),
    ("subagents", "Subagents"),
    ("shared_terminal", "Shared terminal"),
];

/// Whether the agent's cell in a row begins with Yes rather than No.
pub fn says(harness: Harness, row: &str) -> bool {
    let (_, table) = DOCS.split_once("| Supports | Claude Code | Codex | Pi | OpenCode |").unwrap();
    let cells = table.lines().find_map(|line| line.strip_prefix(&format!("| {row} |")));
    let column = Harness::ALL.iter().position(|&other| other == harness).unwrap();
    let cell =
        cells.unwrap_or_else(|| panic!("no row {row}")).split('|').nth(column).unwrap().trim();
    assert!(cell.starts_with("Yes") || cell.starts_with("No"), "{row} says {cell:?}");
    cell.starts_with("Yes")
}

pub fn the_instance_can_do_what_the_table_says(rig: &Rig) {
    let instances: Value = rig.machine.pan_json(&["agents"]);
    let instance = each(&instances).find(|one| one["name"] == rig.harness.to_string()).unwrap();
    let documented = ABILITIES.map(|(ability, row)| (ability.to_owned(), rig.can(row).into()));
    assert_eq!(instance["abilities"], Value::Object(documented.into_iter().collect()));
    assert_eq!(instance["trouble"], Value::Null);
}
