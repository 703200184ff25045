//! Branches within a conversation: those in an agent's file, and those that moves make.

use pan_model::api::Window;
use pan_model::{Claim, Harness, Position};
use serde_json::{Value, json};

use crate::kit::{Machine, machines, meet, turn};

#[test]
fn t10_only_a_link_that_passes_a_prompt_leaves_a_branch_in_claude_code() {
    let line = |kind: &str, id: &str, parent: &str, content: Value| json!({"type": kind, "uuid": id, "parentUuid": parent, "message": {"content": content}});
    let said = |kind, id, parent| line(kind, id, parent, json!(id));
    let call = |id, parent| {
        line(
            "assistant",
            id,
            parent,
            json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": id}}]),
        )
    };
    let result = |id: &str, of| {
        line("user", id, of, json!([{"type": "tool_result", "tool_use_id": of, "content": id}]))
    };
    let lines = [
        said("user", "a", ""),
        call("x", "a"),
        call("y", "x"),
        result("y!", "y"),
        result("x!", "x"),
        said("assistant", "A", "y!"),
        said("user", "b", "A"),
        said("assistant", "B", "b"),
        json!({"type": "last-prompt", "explicit": true, "leafUuid": "A"}),
        said("user", "c", "A"),
        said("user", "d", "B"),
    ];
    let shown = timelines(Harness::ClaudeCode, &lines);
    let first = "a x y y! x! A";
    assert_eq!(shown[7..], [" b B", "", " c", " b B d"].map(|rest| format!("{first}{rest}")));
}

#[test]
fn a_rollback_in_codex_leaves_its_last_turns() {
    let event = |payload| json!({"type": "event_msg", "payload": payload});
    let prompt = |text| event(json!({"type": "user_message", "message": text}));
    let back = |turns| event(json!({"type": "thread_rolled_back", "num_turns": turns}));
    let lines = [prompt("a"), prompt("b"), prompt("c"), back(1), prompt("d"), back(2), back(9)];
    let notice = "Went back to an earlier turn.";
    let shown = timelines(Harness::Codex, &lines);
    assert_eq!(shown[4..], [format!("a b {notice} d"), format!("a {notice}"), notice.into()]);
}

#[test]
fn an_undo_in_opencode_holds_unless_it_is_redone() {
    let prompt = |id: &str| {
        let part = json!({"show": "start", "data": {"type": "text", "text": id}});
        json!({"type": "parts", "role": "user", "message": format!("msg_{id}"), "parts": [part]})
    };
    let undo =
        |id| json!({"type": "session", "data": {"revert": json!({"messageID": id}).to_string()}});
    let redo = json!({"type": "session", "data": {"revert": null}});
    let lines = [
        prompt("a"),
        prompt("b"),
        prompt("c"),
        undo("msg_c"),
        undo("msg_b"),
        redo.clone(),
        undo("msg_b"),
        prompt("d"),
        redo,
    ];
    let shown = timelines(Harness::OpenCode, &lines);
    assert_eq!(shown[3..], ["a b", "a", "a b c", "a", "a d", "a d"]);
}

#[test]
fn moves_give_the_same_tree_in_any_order_and_work_beside_them_is_a_fork() {
    let all = machines::<3>();
    let mut first = all[0].begin(1);
    let one = first.save(&turn("one")).at;
    let two = first.save(&turn("two")).at;
    meet(&all[..2]);
    let to = |at, left, generation| Some(Claim { at, generation, made_at: 0, left: Some(left) });
    let aside = all[1].session(2, to(one, two, 1)).save(&turn("aside")).at;
    let fresh = all[1].session(3, to(Position::ORIGIN, aside, 2)).save(&turn("fresh")).at;
    all[1].session(4, to(two, fresh, 3)).save(&turn("three"));
    first.save(&turn("unaware"));
    meet(&all[..2]);
    for entry in all[1].vault.offered().unwrap().iter().rev() {
        all[2].receive(&all[1], entry);
        all[2].catch_up();
    }

    let drawn = "├fresh, re fresh, one, re one, ├aside, re aside, two, re two, three, re three";
    for machine in &all {
        assert_eq!((tree(machine), machine.root().prompts), (drawn.into(), 3));
        assert_eq!(machine.everything(), all[0].everything());
        let [found] = &machine.search("re aside", 9)[..] else { panic!("one reply says so") };
        assert_eq!(found.row.id, machine.root().id);
        let forks: Vec<_> = machine.rows().into_iter().filter(|row| row.parent.is_some()).collect();
        assert_eq!(forks.iter().map(|fork| &*fork.title).collect::<Vec<_>>(), ["unaware"]);
    }
}

/// The timeline after each line. Saved all at once, they must give the same tree.
fn timelines(harness: Harness, lines: &[Value]) -> Vec<String> {
    let [by_line, at_once] = machines();
    let lines: Vec<_> = lines.iter().map(|line| format!("{line}\n")).collect();
    let mut writer = by_line.session_of(harness, 1, None);
    let after = |line: &String| {
        writer.save(line);
        by_line.texts(&by_line.root(), Window::First, 99).join(" ")
    };
    let shown = lines.iter().map(after).collect();
    at_once.session_of(harness, 1, None).save(&lines.concat());
    assert_eq!(tree(&at_once), tree(&by_line));
    shown
}

fn tree(machine: &Machine) -> String {
    let points = machine.view(|view| view.points(&machine.root()));
    let drawn = points.iter().map(|it| format!("{}{}", if it.parts { "├" } else { "" }, it.text));
    drawn.collect::<Vec<_>>().join(", ")
}
