//! OpenCode's rows as logs, and what those show.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pan_agents::{Found, Turn, image, subagent, surroundings};
use pan_model::Harness::OpenCode;
use pan_model::Kind::{Assistant, Command, Compaction, Notice, Result, Tool, User};
use pan_model::TRANSCRIPT;
use serde_json::json;

use crate::opencode_store::{SESSION, Store, begun, finished, lines, text, tool};

#[test]
fn a_turn_shows_each_thing_once_and_logs_no_partial_state() {
    let mut store = Store::new();
    assert_eq!(store.machine.agent.rows().unwrap().logs().unwrap(), []);
    store.prompt("a", "list it");
    store.message("msg_a2", &begun("msg_a1"));
    assert!(store.newly_shows(&[(User, "list it")]).iter().all(|line| line.title.is_none()));

    let now = Timestamp::now().as_millisecond();
    store.part("msg_a2", "prt_b", json!({"type": "text", "text": "Loo", "time": {"start": now}}));
    store.part("msg_a2", "prt_c", tool("bash", json!({"status": "pending", "input": {}})));
    assert_eq!(store.capture(), "");
    let time = json!({"start": now, "end": now});
    store.part("msg_a2", "prt_b", json!({"type": "text", "text": "Looking", "time": time}));
    let running = |output| {
        let (input, metadata) = (json!({"command": "ls"}), json!({"output": output}));
        tool("bash", json!({"status": "running", "input": input, "metadata": metadata}))
    };
    store.part("msg_a2", "prt_c", running(""));
    store.newly_shows(&[(Assistant, "Looking"), (Tool, "ls")]);
    store.part("msg_a2", "prt_c", running("a"));
    assert_eq!(store.capture(), "");

    let mut done = json!({"status": "completed", "output": "a b", "metadata": {"exit": 2}});
    store.part("msg_a2", "prt_c", tool("bash", done.clone()));
    store.message("msg_a2", &finished("msg_a1", "tool-calls"));
    let step = store.newly_shows(&[(Result, "a b")]);
    assert!(step[0].items[0].failed && step.iter().all(|line| line.turn.is_none()));
    store.message("msg_a3", &finished("msg_a1", "stop"));
    assert_eq!(store.newly_shows(&[])[0].turn, Some(Turn::End));

    done["time"] = json!({"compacted": 77});
    store.part("msg_a2", "prt_c", tool("bash", done.clone()));
    store.message("msg_a3", &finished("msg_a1", "stop"));
    store.sql("UPDATE session SET title = 'Listing'");
    let later = store.newly_shows(&[]);
    assert!(later.len() == 2 && later.iter().all(|line| !line.substance));
    assert_eq!(later[1].title.as_ref().map(|it| (&*it.text, it.chosen)), Some(("Listing", false)));
    assert!(store.saved.files[TRANSCRIPT].contains(&done.to_string()));
}

#[test]
fn the_parts_of_a_prompt_are_one_prompt() {
    let mut store = Store::new();
    store.prompt("a", "see @a.txt");
    store.part("msg_a1", "prt_b", json!({"type": "text", "text": "Called", "synthetic": true}));
    store.part("msg_a1", "prt_c", json!({"type": "file", "filename": "a.txt", "url": "file:///a"}));
    store.part("msg_a1", "prt_d", json!({"type": "file", "url": "data:image/png;base64,AAAA"}));
    store.part("msg_a1", "prt_e", text("and this"));
    assert_eq!(store.newly_shows(&[(User, "see @a.txt\nand this")])[0].items[0].images, 1);
    let line = store.saved.files[TRANSCRIPT].lines().next().unwrap();
    assert_eq!(image(OpenCode, line.as_bytes(), 0, 0).unwrap().base64, "AAAA");

    store.part("msg_a1", "prt_f", text("late"));
    assert!(store.newly_shows(&[(User, "late")])[0].items[0].steering);
}

#[test]
fn commands_compactions_errors_and_undoing_show() {
    let mut store = Store::new();
    store.prompt("a", "");
    let shell = "The following tool was executed by the user";
    store.part("msg_a1", "prt_a1", json!({"type": "text", "text": shell, "synthetic": true}));
    store.message("msg_a2", &json!({"role": "assistant", "time": {"completed": 6}}));
    let state = json!({"status": "completed", "input": {"command": "pwd"}, "output": "/"});
    store.part("msg_a2", "prt_a2", tool("bash", state));
    store.turn("b", "so far");
    store.part("msg_b1", "prt_b1", json!({"type": "compaction", "auto": true}));
    store.message("msg_b2", &json!({"role": "assistant", "summary": true, "finish": "stop"}));
    store.prompt("c", "go");
    let error = json!({"name": "APIError", "data": {"message": "Overloaded"}});
    store.message("msg_c2", &json!({"role": "assistant", "error": error}));
    let shown = store.newly_shows(&[
        (Command, "!pwd"),
        (Result, "/"),
        (Compaction, "re: so far"),
        (User, "go"),
        (Notice, "Overloaded"),
    ]);
    assert_eq!(shown[shown.len() - 2].turn, Some(Turn::End));

    store.sql("UPDATE session SET revert = '{}'; DELETE FROM message WHERE id = 'msg_c1'");
    store.sql("UPDATE event_sequence SET seq = seq + 1");
    store.newly_shows(&[]);
    store.sql("UPDATE session SET revert = NULL");
    store.sql("DELETE FROM message WHERE id > 'msg_c'; DELETE FROM part WHERE id > 'prt_c'");
    store.prompt("d", "stay");
    store.newly_shows(&[(Notice, "Some messages were undone."), (User, "stay")]);
}

#[test]
fn t2_odd_and_damaged_rows_are_kept() {
    let mut store = Store::new();
    store.turn("a", "one");
    let half = r#"{"type":"text", "text":"half \ud83d","n":1.50}"#;
    store.part("msg_a2", "prt_a2", half);
    store.part("msg_a2", "prt_a3", "{\"type\":\n\"te");
    let damaged = "A damaged record cannot be shown. Its bytes are kept.";
    store.newly_shows(&[(User, "one"), (Assistant, "half \u{fffd}"), (Notice, damaged)]);
    let log = &store.saved.files[TRANSCRIPT];
    assert!(log.contains(half) && log.contains(r#""{\"type\":\n\"te""#));
}

#[test]
fn s1_the_log_of_a_longer_copy_begins_with_all_the_substance_of_a_shorter_one() {
    let [mut short, mut long] = [(); 2].map(|()| Store::new());
    short.turn("a", "one");
    long.turn("a", "one");
    long.turn("b", "two");
    let (short, long) = (short.capture(), long.capture());
    let (shared, rest) = short.trim_end().rsplit_once('\n').unwrap();
    assert!(long.starts_with(shared) && !lines(rest)[0].substance);
}

#[test]
fn t8_rows_that_are_only_in_the_wal_are_read_and_no_file_changes() {
    let mut source = Store::new();
    source.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    source.turn("a", "one");
    let copy = |source: &Store, suffixes: &[&str]| {
        let mut copy = Store::bare();
        for name in suffixes.iter().map(|suffix| format!("opencode.db{suffix}")) {
            copy.machine.write(&name, fs::read(source.machine.agent.home().join(&name)).unwrap());
        }
        let before = files(copy.machine.agent.home());
        let log = copy.capture();
        assert!(files(copy.machine.agent.home()) == before, "{suffixes:?}");
        log
    };
    assert!(!copy(&source, &[""]).contains("re: one"));
    assert!(copy(&source, &["", "-wal"]).contains("re: one"));
    assert!(copy(&source, &["", "-wal", "-shm"]).contains("re: one"));
    source.writer = None;
    assert!(copy(&source, &[""]).contains("re: one"));
}

#[test]
fn a_change_in_place_is_seen_in_a_database_that_counts_no_events() {
    let mut store = Store::new();
    store.turn("a", "one");
    store.sql("DROP TABLE event_sequence");
    store.capture();
    store.sql(r#"UPDATE part SET data = '{"type":"text","text":"other"}' WHERE id = 'prt_a2'"#);
    assert!(store.capture().contains("other"));
}

#[test]
fn t13_subagents_are_side_files_of_the_session_at_the_top() {
    let mut store = Store::new();
    store.turn("a", "one");
    let output = "<task id=\"ses_sub\">\n<task_result>\nfound\n</task_result>\n</task>";
    let state =
        json!({"status": "completed", "output": output, "metadata": {"sessionId": "ses_sub"}});
    store.part("msg_a2", "prt_a2", tool("task", state));
    store.begin("ses_deep", Some("ses_sub"));
    store.begin("ses_orphan", Some("ses_gone"));
    store.begin("ses_sub", Some(SESSION));
    store.turn("b", "look");

    let logs = store.machine.agent.rows().unwrap().logs().unwrap();
    assert_eq!(
        Vec::from_iter(logs.iter().map(|log| (&*log.session_id, &*log.name))),
        [
            (SESSION, TRANSCRIPT),
            ("ses_orphan", TRANSCRIPT),
            (SESSION, "subagents/ses_deep.jsonl"),
            (SESSION, "subagents/ses_sub.jsonl"),
        ]
    );
    let shown = store.newly_shows(&[
        (User, "one"),
        (Tool, ""),
        (Result, "found"),
        (Notice, "look"),
        (Assistant, "re: look"),
    ]);
    assert_eq!(shown[2].items[1].subagent, subagent(OpenCode, &logs[3].name));
    assert_eq!(shown.iter().filter(|line| line.turn.is_some()).count(), 1);
}

#[test]
fn only_the_stores_of_rows_are_watched() {
    let agent = Store::bare().machine.agent;
    let found = |name| agent.identify(&agent.home().join(name)).unwrap();
    for name in ["opencode.db", "opencode.db-wal", "storage/part/msg_1/prt_1.json"] {
        assert_eq!(found(name), Some(Found::Rows));
        assert!(agent.roots().iter().any(|root| agent.home().join(name).starts_with(root)));
    }
    for name in ["opencode.db-shm", "auth.json", "mcp-auth.json", "storage/share/ses_1.json"] {
        assert_eq!(found(name), None);
    }
}

#[test]
fn the_older_store_is_read_and_its_migration_doubles_nothing() {
    let mut store = Store::bare();
    let write = |store: &Store, path: &str, id: &str, mut record: serde_json::Value| {
        record["id"] = id.into();
        store.machine.write(&format!("storage/{path}/{id}.json"), format!("{record:#}\r\n"));
    };
    let session = json!({"directory": "/code/app", "title": "Old", "time": {"updated": i64::MAX}});
    write(&store, "session/project", SESSION, session);
    let asked = json!({"role": "user", "model": {"modelID": "big", "providerID": "far"}});
    write(&store, "message/ses_one", "msg_a1", asked);
    write(&store, "part/msg_a1", "prt_a1", text("one"));
    store.newly_shows(&[(User, "one")]);
    write(
        &store,
        "part",
        "prt_a2",
        json!({"messageID": "msg_a2", "type": "text", "text": "re: one"}),
    );
    write(&store, "message/ses_one", "msg_a2", finished("msg_a1", "stop"));
    store.newly_shows(&[(Assistant, "re: one")]);

    let mut store = store.with_database();
    store.turn("a", "one");
    assert_eq!(store.newly_shows(&[]).len(), 1, "only the session's row differs");
    store.turn("b", "two");
    store.newly_shows(&[(User, "two"), (Assistant, "re: two")]);
    store.sql("DELETE FROM session");
    assert_eq!(store.capture(), "");
}

#[test]
fn servers_and_skills_that_were_called_are_named_if_they_are_not_here() {
    let mut store = Store::new();
    store.turn("a", "one");
    for (name, skill) in [
        ("issue_desk_find", ""),
        ("maps_route", ""),
        ("apply_patch", ""),
        ("skill", "soup"),
        ("skill", "tea"),
    ] {
        let state = json!({"status": "completed", "input": {"name": skill}});
        store.part("msg_a2", &format!("prt_{name}{skill}"), tool(name, state));
    }
    let had = surroundings(OpenCode, &mut store.capture().as_bytes()).unwrap();
    let settings = "../../../.config/opencode";
    let servers = r#"{ /* mine */ "mcp": { "issue_desk": {}, "maps": { "enabled": false }, } }"#;
    store.machine.write(&format!("{settings}/opencode.jsonc"), servers);
    store.machine.write(&format!("{settings}/skills/tea/SKILL.md"), "");
    assert_eq!(
        store.machine.agent.lacks(&had, store.machine.folder.path()),
        [
            "The conversation had the MCP server maps, which OpenCode lacks here.",
            "The conversation had the skill soup, which OpenCode lacks here.",
        ]
    );
}

fn files(folder: &Path) -> BTreeMap<PathBuf, (std::time::SystemTime, Vec<u8>)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let state = |path: &Path| {
        (path.metadata().unwrap().modified().unwrap(), fs::read(path).unwrap_or_default())
    };
    paths.chain([folder.into()]).map(|path| (path.clone(), state(&path))).collect()
}
