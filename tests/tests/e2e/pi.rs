//! Pi's sessions travel between machines, whether they are open or of an old format.

use std::fs;

use pan_tests::{Harness, Machine, Resumed, eventually, write};
use serde_json::json;

const PROMPTS: [&str; 4] = ["almond", "butter", "cocoa", "dates"];
const OLD_ID: &str = "d703a1a9-0000-4000-8000-000000000001";

#[test]
fn there_and_back_twice_gives_every_prompt_once() {
    let (laptop, desktop) = paired();
    let session = laptop.agent(Harness::Pi).prompt(laptop.folder("notes"), PROMPTS[0]).session_id;
    let id = laptop.conversation(&session).id;
    for (turn, machine) in [(1, &desktop), (2, &laptop), (3, &desktop)] {
        let resumed = continues(machine, &id, turn);
        assert_eq!(resumed.session_id == session, turn == 1 || cfg!(target_os = "linux"));
        let request = machine.model().request_for(PROMPTS[turn]);
        assert!(request.contains(&machine.folder("notes").to_string_lossy()));
    }
    assert_eq!(desktop.list().len(), 1);
}

#[test]
fn a3_a_session_left_open_in_a_terminal_is_never_written_to() {
    let (laptop, desktop) = paired();
    let (pi, folder) = (laptop.agent(Harness::Pi), laptop.folder("notes"));
    let session = pi.prompt(&folder, PROMPTS[0]).session_id;
    let id = laptop.conversation(&session).id;
    continues(&desktop, &id, 1);
    let _terminal = pi.open_again(&folder, &session);
    let before = fs::read(pi.transcript(&session)).unwrap();

    assert_ne!(continues(&laptop, &id, 2).session_id, session);
    assert_eq!(fs::read(pi.transcript(&session)).unwrap(), before);
}

#[test]
fn an_old_format_continues_as_one_conversation() {
    let (laptop, desktop) = paired();
    let (at, folder) = ("2025-11-20T23:33:50.805Z", laptop.folder("notes"));
    let cost = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0});
    let reply = json!({
        "role": "assistant", "content": [{"type": "text", "text": "echo: almond"}], "stopReason": "stop",
        "api": "anthropic-messages", "provider": "standin", "model": "scripted", "timestamp": 2,
        "usage": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "cost": cost},
    });
    let lines = [
        json!({"type": "session", "id": OLD_ID, "timestamp": at, "cwd": folder}),
        json!({"type": "message", "timestamp": at, "message": {"role": "user", "content": "almond", "timestamp": 1}}),
        json!({"type": "message", "timestamp": at, "message": reply}),
    ];
    let path =
        laptop.agent(Harness::Pi).folder().join(format!("sessions/--notes--/then_{OLD_ID}.jsonl"));
    write(path, lines.map(|line| format!("{line}\n")).concat());

    let id = desktop.conversation(OLD_ID).id;
    for (turn, machine) in [(1, &desktop), (2, &laptop), (3, &desktop)] {
        continues(machine, &id, turn);
    }
    assert_eq!(desktop.list().len(), 1);
}

fn paired() -> (Machine, Machine) {
    let [laptop, desktop] = ["laptop", "desktop"].map(Machine::new);
    for machine in [&laptop, &desktop] {
        machine.folder("notes");
        machine.up();
    }
    laptop.pair(&desktop);
    (laptop, desktop)
}

/// Continues on `machine` with the prompt of `turn`, once those before it have arrived.
#[track_caller]
fn continues(machine: &Machine, id: &str, turn: usize) -> Resumed {
    let (id, reply) = (machine.conversation(id).id, format!("echo: {}", PROMPTS[turn - 1]));
    eventually("the last turn has arrived", || {
        machine.show(&id).iter().any(|item| item.text == reply)
    });
    let resumed = machine.resume(&id, &[]);
    machine.agent(Harness::Pi).prompt_resumed(&resumed, PROMPTS[turn]);
    assert_eq!(
        machine.model().request_for(PROMPTS[turn]).prompts_among(&PROMPTS),
        PROMPTS[..=turn]
    );
    resumed
}
