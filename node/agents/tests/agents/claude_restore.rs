//! Putting a conversation where Claude Code finds it.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::{Duration, SystemTime};

use pan_agents::{Error, Restore};
use pan_model::Harness::ClaudeCode;
use pan_model::TRANSCRIPT;

use crate::support::{Machine, Saved, X, Y, file, read, register};

fn transcript(folder: &str, id: &str) -> String {
    format!("projects/{folder}/{id}.jsonl")
}

#[test]
fn s8_t9_files_arrive_verbatim_and_private_in_this_machines_folder() {
    let machine = Machine::with(ClaudeCode, &[("CLAUDE_CONFIG_DIR", "elsewhere")]);
    let saved =
        Saved::new("{\"signature\":\"sk-ant-api03-AAAA\"}\r\n").with("tool-results/a.txt", "big");
    let staged = machine.stage(&saved).unwrap();
    assert!(!machine.agent.home().exists(), "staging changes nothing");
    drop(staged);
    let restored = machine.restore(&saved);
    let expected = machine.folder.path().join("elsewhere").join(transcript("-code-app", X));
    assert_eq!((&restored.file(TRANSCRIPT).path, restored.files.len()), (&expected, 2));
    for placed in &restored.files {
        assert!(read(&placed.path) == saved.files[&placed.name]);
        assert_eq!(machine.identify(&placed.path), file(X, &placed.name));
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&placed.path), mode(placed.path.parent().unwrap())), (0o600, 0o700));
    }
}

#[test]
fn s7_the_project_folder_is_named_as_claude_code_names_it() {
    let long = format!("/tmp/pan-long/{}", "x".repeat(220));
    for (cwd, folder) in [
        ("/é/😀.a", "------a".to_owned()),
        (&long, format!("-tmp-pan-long-{}-d6xq4", "x".repeat(186))),
    ] {
        let (machine, source) = (Machine::new(ClaudeCode), Saved::new("a\n"));
        let staging = machine.folder.path();
        let restore = Restore {
            session_ids: &source.ids,
            new_id: false,
            path: "",
            cwd: cwd.as_ref(),
            source: &source,
            staging,
        };
        let staged = machine.agent.stage(restore).unwrap();
        assert_eq!(staged.files()[0].path, machine.agent.home().join(transcript(&folder, X)));
    }
}

#[test]
fn s2_an_equal_copy_gets_a_fresh_mtime() {
    let machine = Machine::new(ClaudeCode);
    let path = machine.write(&transcript("-code-app", X), "a\n");
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1);
    File::open(&path).unwrap().set_modified(long_ago).unwrap();
    assert_eq!(machine.restore(&Saved::new("a\n")).id, X);
    assert!(path.metadata().unwrap().modified().unwrap() > long_ago);
}

#[test]
fn t12_earlier_copies_in_other_folders_give_way_to_one_file() {
    let machine = Machine::new(ClaudeCode);
    let old = machine.write(&transcript("-old", X), "a\n");
    let result = machine.write(&format!("projects/-old/{X}/tool-results/a.txt"), "big");
    machine.write(&transcript("-code-app", X), "a\nb\n");
    symlink("-code-app", machine.agent.home().join("projects/-link")).unwrap();
    let restored = machine.restore(&Saved::new("a\nb\nc\n"));
    assert_eq!((&*restored.id, &*restored.transcript(), &*restored.notes), (X, "a\nb\nc\n", ""));
    assert!(!old.exists() && result.exists());
}

#[test]
fn a_copy_that_is_no_prefix_is_left_alone() {
    for (path, local) in [
        (transcript("-old", X), "a\nother\n"),
        (transcript("-code-app", X), "a\nb\nmore\n"),
        (format!("projects/-old/{X}/subagents/agent-1.jsonl"), "other\n"),
    ] {
        let machine = Machine::new(ClaudeCode);
        let path = machine.write(&path, local);
        let mut saved = Saved::new("a\nb\n").with("subagents/agent-1.jsonl", "s\n");
        let restored = machine.restore(&saved);
        assert!(restored.id != X && restored.notes.contains("differs"));
        assert_eq!((&*read(&path), &*restored.transcript()), (local, "a\nb\n"));
        saved.ids.push(Y.into());
        assert_eq!(machine.restore(&saved).id, Y);
    }
}

#[test]
fn a_document_that_differs_is_kept_under_the_same_id() {
    let machine = Machine::new(ClaudeCode);
    let title = machine.write(&format!("projects/-code-app/{X}/custom-title.json"), "ours");
    assert_eq!(machine.restore(&Saved::new("a\n").with("custom-title.json", "theirs")).id, X);
    assert_eq!(read(&title), "ours");
}

#[test]
fn an_open_session_is_never_written() {
    let foreign = [("pid", i32::MAX.into()), ("pidDomain", "linux:m:pid:[1]".into())];
    for changes in [&[][..], &foreign] {
        let machine = Machine::new(ClaudeCode);
        let path = machine.write(&transcript("-code-app", X), "a\n");
        register(&machine, X, changes);
        let restored = machine.restore(&Saved::new("a\nb\n"));
        assert!(restored.id != X && restored.notes.contains("stale"));
        assert_eq!(read(&path), "a\n");
    }
}

#[test]
fn what_happens_after_staging_stops_the_install() {
    let path = transcript("-code-app", X);
    for (before, after, opened) in
        [(Some("a\n"), "a\nnew\n", false), (None, "new\n", false), (Some("a\n"), "a\n", true)]
    {
        let machine = Machine::new(ClaudeCode);
        if let Some(before) = before {
            machine.write(&path, before);
        }
        let staged = machine.stage(&Saved::new("a\nb\n")).unwrap();
        if opened {
            register(&machine, X, &[])
        } else {
            machine.write(&path, after)
        };
        assert!(matches!(staged.install(), Err(Error::Changed { .. })));
        let path = machine.agent.home().join(&path);
        assert_eq!(read(&path), after);
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn a_fork_and_an_id_that_cannot_be_resumed_get_a_new_one() {
    let machine = Machine::new(ClaudeCode);
    assert_ne!(machine.restore(&Saved { new_id: true, ..Saved::new("a\n") }).id, X);
    assert_eq!(
        machine.restore(&Saved { ids: vec!["notes".into()], ..Saved::new("a\n") }).id.len(),
        X.len()
    );
}

#[test]
fn names_that_lead_outside_are_refused() {
    let machine = Machine::new(ClaudeCode);
    for name in ["../settings.json", "/absolute", "a/../../b", "a//b", "a\0"] {
        let as_file = Saved::new("a\n").with(name, "x");
        let as_id = Saved { ids: vec![name.into()], ..Saved::new("a\n") };
        for saved in [as_file, as_id] {
            assert!(matches!(machine.stage(&saved), Err(Error::BadName { .. })), "{name}");
        }
    }
}

#[test]
fn t1_nuls_are_kept_with_a_warning() {
    let machine = Machine::new(ClaudeCode);
    let restored = machine.restore(&Saved::new("a\n\0\0b\n"));
    assert!(restored.transcript() == "a\n\0\0b\n" && restored.notes.contains("NUL"));
}
