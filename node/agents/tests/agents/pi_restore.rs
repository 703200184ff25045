//! Finding Pi's sessions, and putting a conversation where Pi finds it.

use std::path::Path;

use pan_agents::Error;
use pan_model::Harness::Pi;
use pan_model::TRANSCRIPT;
use serde_json::{Value, json};

use crate::support::{Machine, Saved, X, file, read};

const ENTRY: &str =
    "{ \"type\": \"message\", \"id\": \"a\", \"signature\": \"sk-\\u0041\\ud83d\" }\n";

fn header(id: &str, cwd: &str) -> String {
    let at = "2026-03-04T05:06:07.000Z";
    format!(r#"{{"type":"session","version":3,"id":"{id}","timestamp":"{at}","cwd":"{cwd}"}}"#)
        + "\n"
}

fn filed(folder: &str) -> String {
    format!("sessions/{folder}/2026-03-04T05-06-07-000Z_{X}.jsonl")
}

#[test]
fn t6_t11_a_session_and_its_folder_come_from_its_header() {
    let machine = Machine::new(Pi);
    let path = machine.write(&filed("--a-b--"), format!("\u{feff}\r\n{}", header("v1.2", "/a/b")));
    assert_eq!(machine.identify(&path), file("v1.2", TRANSCRIPT));
    assert_eq!(machine.agent.cwd(&path).unwrap(), Some("/a/b".into()));
    assert_eq!(machine.identify(&machine.write(&filed("torn"), "{\"ty\n")), file(X, TRANSCRIPT));
    for other in ["auth.json", "sessions/--a--/notes.jsonl", "sessions/--a--/.pan-1.tmp"] {
        assert_eq!(machine.identify(&machine.write(other, "{}\n")), None);
    }
}

#[test]
fn s8_variables_and_settings_move_the_sessions() {
    let mut by_setting = Machine::with(Pi, &[("PI_CODING_AGENT_DIR", "pi")]);
    by_setting.write("settings.json", r#"{"sessionDir": "~/chats"}"#);
    by_setting.restart();
    for machine in [by_setting, Machine::with(Pi, &[("PI_CODING_AGENT_SESSION_DIR", "home/chats")])]
    {
        let chats = machine.folder.path().join("home/chats");
        let path = machine.restore(&Saved::new(header(X, "/old"))).file(TRANSCRIPT).path.clone();
        assert!(machine.agent.roots().contains(&chats) && path.parent() == Some(&chats));
        assert_eq!(machine.identify(&path), file(X, TRANSCRIPT));
    }
}

#[test]
fn t9_only_the_header_changes_and_a_later_trip_extends_the_file() {
    let machine = Machine::new(Pi);
    let saved = Saved::new(format!("\u{feff}{}{ENTRY}", header(X, "/old")));
    let first = machine.restore(&saved);
    assert_eq!(first.file(TRANSCRIPT).path, machine.agent.home().join(filed("--code-app--")));
    assert_eq!(first.transcript(), header(X, "/code/app") + ENTRY);
    let second = machine.restore(&saved.with(TRANSCRIPT, ENTRY));
    assert_eq!(second.id == X, cfg!(target_os = "linux"));
    assert_eq!(second.transcript(), header(&second.id, "/code/app") + ENTRY + ENTRY);
}

#[test]
fn a_copy_that_differs_or_works_elsewhere_is_left_alone() {
    for (folder, local) in
        [("--code-app--", header(X, "/code/app") + "{}\n"), ("--old--", header(X, "/old"))]
    {
        let machine = Machine::new(Pi);
        let path = machine.write(&filed(folder), &local);
        let restored = machine.restore(&Saved::new(header(X, "/old") + ENTRY));
        assert_eq!(restored.transcript(), header(&restored.id, "/code/app") + ENTRY);
        assert!(restored.id != X && read(&path) == local);
    }
}

#[test]
fn an_old_format_gets_the_same_entry_ids_on_every_restore() {
    let old = header(X, "/old").replace("\"version\":3,", "")
        + "{\"type\":\"message\",\"message\":{\"role\":\"hookMessage\"}}\r\n{\"torn\n"
        + "{\"type\":\"compaction\",\"firstKeptEntryIndex\":1}\n";
    let (machine, saved) = (Machine::new(Pi), Saved::new(old));
    let first = machine.restore(&saved).transcript();
    let entries: Vec<Value> = first.lines().flat_map(serde_json::from_str).collect();
    assert_eq!(entries[0]["version"], 3);
    assert_eq!(
        (&entries[1]["parentId"], &entries[1]["message"]["role"]),
        (&json!(null), &json!("custom"))
    );
    assert!(entries[1]["id"].is_string() && entries[1]["id"] != entries[2]["id"]);
    assert_eq!([&entries[2]["parentId"], &entries[2]["firstKeptEntryId"]], [&entries[1]["id"]; 2]);
    assert_eq!(
        Machine::new(Pi).restore(&saved.with(TRANSCRIPT, ENTRY)).transcript(),
        first + ENTRY
    );
}

#[test]
fn what_is_no_session_is_refused() {
    assert!(matches!(Machine::new(Pi).stage(&Saved::new(ENTRY)), Err(Error::NoHeader)));
}

#[test]
fn a_note_joins_the_persons_own_addition_to_the_system_prompt() {
    let machine = Machine::new(Pi);
    let path = machine.restore(&Saved::new(header(X, "/old"))).file(TRANSCRIPT).path.clone();
    let own = machine.write("APPEND_SYSTEM.md", "Be brief.");
    let [path, own] = [path, own].map(|path| path.display().to_string());
    let flag = "--append-system-prompt";
    assert_eq!(
        machine.agent.launch(X, Path::new("/code/app"), Some("Mind it.")).command,
        ["pi", "--session", &path, flag, &own, flag, "Mind it."]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a3_while_a_pi_of_this_home_runs_no_local_file_is_replaced() {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};
    use std::time::{Duration, SystemTime};

    let (machine, other) = (Machine::new(Pi), Machine::new(Pi));
    let saved = Saved::new(header(X, "/old"));
    other.restore(&saved);
    let cwd = machine.folder.path().canonicalize().unwrap().display().to_string();
    let path = machine.write(&filed(&format!("-{}--", cwd.replace('/', "-"))), header(X, &cwd));
    let touch = |time| std::fs::File::open(&path).unwrap().set_modified(time).unwrap();
    let mut pi = Command::new("sh");
    pi.arg0("pi").args(["-c", "echo; read -r _"]).env_clear().env("HOME", format!("{cwd}/home"));
    let mut pi = pi.current_dir(&cwd).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(pi.stdout.as_mut().unwrap(), &mut [0]).unwrap();

    touch(SystemTime::UNIX_EPOCH);
    assert!(machine.agent.open_sessions().is_empty());
    touch(SystemTime::now() + Duration::from_secs(60));
    assert_eq!(machine.agent.open_sessions(), [(X.into(), None)].into());
    assert!(machine.restore(&saved).notes.contains("may still have"));
    assert_eq!(other.restore(&saved).id, X);
    pi.wait().unwrap();
    assert!(machine.agent.open_sessions().is_empty());
}
