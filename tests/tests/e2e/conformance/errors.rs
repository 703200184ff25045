//! Errors are named, say what to do, and leave the conversation usable.

use pan_tests::Supervised;
use serde_json::Value;

use super::rig::{Rig, assert_holds, each};

pub fn the_models_refusals_are_named(rig: &Rig, talk: &Supervised<'_>) {
    let assert_named = |cause: &str| {
        let row = talk.wait();
        assert!(row["state"] == "error" && row["trouble"]["cause"] == cause, "{row:#}");
        assert!(row["trouble"]["hint"].is_string(), "{row:#}");
    };
    for (status, cause) in [(401, "not_signed_in"), (429, "rate_limited")] {
        talk.send(&format!("FAIL: {status}"));
        assert_named(cause);
        assert_eq!(talk.send(&format!("after the {status}")), "started");
        assert_eq!(talk.finish()["trouble"], Value::Null);
    }
    rig.wait_for_notice("error", talk, "not signed in");

    rig.model().overflow();
    talk.send("one word too many");
    assert_named("context_full");
    assert_holds(talk.prints("wait", &[]), &["error", "context"]);
    rig.model().relent();
    talk.turn("with room again");
    talk.pan("close", &[]);
}

pub fn a_missing_or_old_agent_is_named(rig: &Rig) {
    let (agent, harness) = (rig.agent(), rig.harness.to_string());
    let new =
        ["conv", "new", "--harness", &harness, "--cwd", rig.folder.to_str().unwrap(), "hello"];
    agent.uninstall();
    assert_holds(rig.machine.pan_fails(1, &new), &[agent.program(), "Install it with"]);
    let instances: Value = rig.machine.pan_json(&["agents"]);
    let instance = each(&instances).find(|one| one["name"] == harness).unwrap();
    assert_eq!(instance["trouble"]["cause"], "not_installed");

    agent.replace_with(
        r#"[ "$1" = --version ] && echo 0.0.1 && exit
        echo "error: unknown option '$1'" >&2; exit 1"#,
    );
    assert_holds(rig.machine.pan_fails(1, &new), &["too old", "Upgrade"]);
    agent.reinstall();
}
