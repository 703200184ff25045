//! What saved records may put on an agent's command line.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use pan_agents::Error;
use pan_agents::drive::{Command, Session, Start};
use pan_model::Harness::{self, ClaudeCode, Pi};
use pan_model::api::Tuning;

use crate::support::{Machine, X};

fn hand_over(harness: Harness, id: &str, tuning: Tuning) -> Result<Option<Command>, Error> {
    let machine = Machine::with(harness, &[("PATH", "bin")]);
    let folder = machine.folder.path();
    fs::create_dir(folder.join("bin")).unwrap();
    for program in ["bin/claude", "bin/pi"].map(|name| folder.join(name)) {
        fs::write(&program, "").unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
    }
    machine.agent.driver().hand_over(&Start {
        session: Session::Resume { id: id.into(), transcript: machine.write("a.jsonl", "{}\n") },
        cwd: folder.into(),
        tuning,
        briefing: None,
        skip_memory: false,
        skills: Default::default(),
        scratch: folder.into(),
        attachments: folder.into(),
        hook: vec!["pan".into()],
        env: Default::default(),
    })
}

#[test]
fn a_session_id_that_is_a_flag_or_a_path_is_not_resumed() {
    for harness in [ClaudeCode, Pi] {
        assert!(hand_over(harness, X, Tuning::default()).is_ok());
        for id in ["", "--continue", "..", "/a", "a/../b", "a\0"] {
            let outcome = hand_over(harness, id, Tuning::default());
            assert!(matches!(outcome, Err(Error::BadName { .. })), "{id:?}");
        }
    }
}

#[test]
fn a_model_or_effort_that_is_no_name_gives_way_to_the_default() {
    let passed = |name: &str| {
        let tuning =
            Tuning { model: Some(name.into()), effort: Some(name.into()), ..Tuning::default() };
        let arguments = hand_over(ClaudeCode, X, tuning).unwrap().unwrap().arguments;
        ["--model", "--effort"].map(|flag| {
            let pair = arguments.windows(2).find(|pair| pair[0] == flag);
            pair.map(|pair| pair[1].display().to_string()).unwrap_or_default()
        })
    };
    assert_eq!(passed("a/b[1m]"), ["a/b[1m]"; 2]);
    for bad in ["--verbose", "a\0", &"a".repeat(512)] {
        assert_eq!(passed(bad), ["default", ""]);
    }
}

#[test]
fn a_note_loses_its_nuls() {
    for harness in [ClaudeCode, Pi] {
        let launch = Machine::new(harness).agent.launch(X, "/a".as_ref(), Some("in /a\0b"));
        assert_eq!(launch.command.last().unwrap(), "in /ab");
    }
}
