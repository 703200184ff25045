//! Telling Codex's files apart.

use std::io;

use pan_agents::{Found, subagent};
use pan_model::Harness::Codex;
use pan_model::TRANSCRIPT;
use serde_json::json;

use crate::support::{Machine, X, Y, Z, file, keeps, load, meta, rollout, said};

#[test]
fn t7_compressed_and_archived_rollouts_are_the_same_file() {
    let machine = Machine::new(Codex);
    let text = meta(0, X, &[]) + &said(1, "hi");
    let compressed = zstd::encode_all(text.as_bytes(), 1).unwrap();
    for path in [
        machine.write(&rollout(X), &text),
        machine.write(&(rollout(X) + ".zst"), compressed),
        machine.write(&rollout(X).replace("sessions/2026/03/04", "archived_sessions"), &text),
    ] {
        assert_eq!(machine.identify(&path), file(X, TRANSCRIPT));
        assert_eq!(machine.agent.cwd(&path).unwrap(), Some("/old/app".into()));
        assert_eq!(io::read_to_string(machine.agent.open(&path, 9).unwrap()).unwrap(), text[9..]);
    }
}

#[test]
fn t13_a_subagent_goes_under_its_highest_ancestor_here() {
    let machine = Machine::new(Codex);
    let spawned_by =
        |parent| [("source", json!({"subagent": {"thread_spawn": {"parent_thread_id": parent}}}))];
    let grandchild = machine.write(&rollout(Z), meta(0, Z, &spawned_by(Y)));
    assert_eq!(machine.identify(&grandchild), file(Z, TRANSCRIPT));
    machine.write(&rollout(Y), meta(0, Y, &spawned_by(X)));
    let name = rollout(Z).replace("sessions/2026/03/04", "subagents");
    assert_eq!(machine.identify(&grandchild), file(Y, &name));
    machine.write(&rollout(X), meta(0, X, &spawned_by(Z)));
    assert_eq!(machine.identify(&grandchild), file(X, &name), "a circle of parents ends");
    assert_eq!(subagent(Codex, &name).as_deref(), Some(Z));
}

#[test]
fn a_fork_is_a_conversation_that_holds_only_its_own_lines() {
    let machine = Machine::new(Codex);
    machine.write(&rollout(X), meta(0, X, &[]));
    let text = meta(1, Y, &keeps(X, 1, &meta(0, X, &[])));
    for path in [rollout(Y), rollout(&format!("{Y}_{Z}"))] {
        let fork = machine.write(&path, &text);
        assert_eq!(machine.identify(&fork), file(Y, TRANSCRIPT));
        assert_eq!(io::read_to_string(machine.agent.open(&fork, 0).unwrap()).unwrap(), text);
    }
}

#[test]
fn the_newest_revert_takes_over_and_reads_with_the_history_that_it_keeps() {
    let machine = Machine::new(Codex);
    let first = meta(0, X, &[]) + &said(1, "one");
    let second = meta(2, X, &keeps(X, 2, &first)) + &said(3, "two");
    let third = meta(4, X, &keeps(Y, 4, &second)) + &said(5, "three");
    let compressed = zstd::encode_all((first.clone() + &said(2, "dropped")).as_bytes(), 1).unwrap();
    let paths = [
        machine.write(&(rollout(X) + ".zst"), compressed),
        machine.write(&rollout(&format!("{X}_{Y}")), second.clone() + &said(4, "dropped")),
        machine.write(&rollout(&format!("{X}_{Z}")), &third),
    ];
    let names = [format!("replaced/{X}.jsonl"), format!("replaced/{Y}.jsonl"), TRANSCRIPT.into()];
    for (path, name) in paths.iter().zip(names) {
        assert_eq!(machine.identify(path), file(X, &name));
        assert_eq!(machine.agent.takes_over(path), name == TRANSCRIPT);
        assert_eq!(subagent(Codex, &name), None);
    }
    let whole = first + &second + &third;
    for offset in 0..=whole.len() {
        let rest = machine.agent.open(&paths[2], offset as u64).unwrap();
        assert_eq!(io::read_to_string(rest).unwrap(), whole[offset..]);
    }
}

#[test]
fn t4_a_rollout_cannot_be_told_until_its_first_line_is_whole() {
    let machine = Machine::new(Codex);
    assert_eq!(machine.identify(&machine.write(&rollout(X), &meta(0, X, &[])[..40])), None);
    assert_eq!(machine.identify(&machine.write(&rollout(X), "damaged\n")), file(X, TRANSCRIPT));
    assert_eq!(machine.identify(&machine.write(&(rollout(X) + ".tmp"), meta(0, X, &[]))), None);
}

#[test]
fn the_last_title_of_a_thread_wins() {
    let machine = Machine::new(Codex);
    let [old, new] = ["old", "new"].map(|title| json!({"id": X, "thread_name": title}));
    let path = machine.write("session_index.jsonl", format!("{old}\n{{torn\n{new}\n"));
    assert!(machine.agent.roots().contains(&path));
    assert_eq!(
        machine.agent.identify(&path).unwrap(),
        Some(Found::Titles([(X.into(), "new".into())].into()))
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_thread_is_open_only_while_its_file_is_locked() {
    let machine = Machine::new(Codex);
    let lock = load(&machine, X);
    assert_eq!(machine.agent.open_sessions(), [(X.into(), None)].into());
    lock.unlock().unwrap();
    assert!(machine.agent.open_sessions().is_empty());
}
