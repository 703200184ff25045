//! A conversation's life, from `starting` to `stopped`. The other states come with their causes.

use pan_tests::{Supervised, eventually, is_alive};
use serde_json::json;

use super::rig::Rig;

pub fn a_first_message_starts_the_agent(rig: &Rig) -> Supervised<'_> {
    let beginning = json!({
        "cwd": rig.folder,
        "agent": rig.harness.to_string(),
        "tuning": { "model": rig.model_id(0), "mode": "full" },
        "message": { "text": "good morning" },
    });
    let row = rig.machine.api(json!({ "type": "new", "beginning": beginning }));
    assert_eq!((&row["state"], &row["activity"]), (&json!("running"), &json!("starting")));

    let talk = rig.machine.supervised(row["id"].as_str().unwrap());
    let row = talk.wait();
    assert_eq!((&row["state"], &row["holder"]), (&json!("unseen"), &json!("pan")), "{row:#}");
    assert!(rig.model().request_for("good morning").contains(&rig.folder.to_string_lossy()));
    talk.item("assistant", "echo: good morning");
    rig.wait_for_notice("done", &talk, "good morning");
    let listed: Vec<_> = rig.machine.list().into_iter().map(|row| (row.id, row.prompts)).collect();
    assert_eq!(listed, [(talk.id.clone(), 1)]);

    rig.machine.api(json!({ "type": "file", "id": talk.id, "filing": { "what": "seen" } }));
    talk.wait_until("state", "idle");
    talk
}

pub fn close_ends_the_process_and_restart_resumes(rig: &Rig, talk: &Supervised<'_>) {
    talk.turn("before closing");
    let processes = rig.processes();
    assert!(!processes.is_empty());
    assert_eq!(talk.pan("close", &[])["state"], "stopped");
    eventually("the agent has ended", || !processes.iter().any(|&pid| is_alive(pid)));

    let row = talk.pan("restart", &[]);
    assert_eq!((&row["state"], &row["holder"]), (&json!("idle"), &json!("pan")), "{row:#}");
    assert!(talk.turn("after restarting").contains("echo: before closing"));
    assert_eq!(rig.machine.list().len(), 1);
}
