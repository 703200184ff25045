//! A session never has two writers.

use pan_tests::{Harness, eventually_some, for_each_harness};

use crate::conformance::rig::{Rig, assert_holds};

for_each_harness!(a3_a_session_that_is_open_elsewhere_is_not_written_to);

fn a3_a_session_that_is_open_elsewhere_is_not_written_to(harness: Harness) {
    let rig = Rig::new(harness);
    let agent = rig.agent();
    let screen = agent.open(&rig.folder);
    screen.submit("in my own terminal");
    let row = eventually_some("the session is listed", || rig.machine.list().pop());
    let talk = rig.machine.supervised(&row.id);
    talk.item("assistant", "echo: in my own terminal");
    assert_holds(talk.refuses("send", &["a rival"]), &["open"]);
    assert_holds(talk.refuses("restart", &[]), &["open"]);
    talk.wait_until("holder", "outside");
    screen.submit("still mine");
    talk.item("assistant", "echo: still mine");
    agent.quit(screen);
    talk.turn("now pan's");
    let mut prompts = vec!["in my own terminal", "still mine", "now pan's"];

    // Codex has a lock of its own, which keeps a second process from writing.
    if harness != Harness::Codex {
        let screen = agent.open_again(&rig.folder, &row.session_id);
        screen.wait_for("echo: now pan's");
        screen.submit("behind pan's back");
        talk.item("assistant", "echo: behind pan's back");
        assert_holds(talk.refuses("send", &["a rival"]), &["open"]);
        agent.quit(screen);
        prompts.push("behind pan's back");
    }

    prompts.push("the last word");
    let asked = [&prompts[..], &["a rival"]].concat();
    assert_eq!(talk.turn("the last word").prompts_among(&asked), prompts);
    talk.item("assistant", "echo: the last word");
    assert_eq!(crate::support::texts(&rig.machine, &talk.id, "user"), prompts);
}
