//! What is staged for `opencode import`. The end-to-end tests run the import itself.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use jiff::Timestamp;
use pan_agents::{Error, Placed, Staged};
use pan_model::Kind::{Assistant, User};
use pan_model::TRANSCRIPT;
use serde_json::{Value, json};

use crate::opencode_store::{SESSION, Store, begun, text, tool};
use crate::support::{Saved, read};

#[test]
fn an_export_has_no_snapshot_no_future_and_none_of_the_permissions() {
    let mut source = Store::new();
    source.turn("a", "one");
    source.part("msg_a2", "prt_b", json!({"type": "step-start", "snapshot": "abc"}));
    source.part("msg_a2", "prt_c", json!({"type": "patch", "hash": "abc", "files": ["/etc/x"]}));
    source.prompt("b", "two");
    source.message("msg_b2", &begun("msg_b1"));
    source.sql(
        r#"UPDATE message SET time_created = time_created + 9e12;
        UPDATE session SET permission = '[{"permission":"bash","pattern":"*","action":"allow"}]',
            revert = '{"messageID":"msg_b1","snapshot":"abc"}'"#,
    );
    source.capture();

    let target = machine();
    target.sql("DELETE FROM session");
    let staged = target.machine.stage(&source.saved).unwrap();
    let (file, whole) = (export(&staged.files()[0]), read(&staged.files()[0].staged));
    assert_eq!(staged.session_id(), SESSION);
    assert!(["abc", "/etc/x", "allow"].iter().all(|word| !whole.contains(word)), "{whole}");
    assert_eq!(file["info"]["revert"], json!({"messageID": "msg_b1"}));
    let times = each(&file, |message| message["info"]["time"]["created"].as_i64().unwrap());
    assert!(times.is_sorted_by(|one, next| one < next));
    assert!(times[3] < Timestamp::now().as_millisecond());
    assert!(file["messages"][3]["info"]["time"]["completed"].is_i64());
}

#[test]
fn a_log_from_several_machines_folds_into_one_session() {
    let mut first = machine();
    first.turn("a", "one");
    first.turn("b", "undone");
    first.capture();
    first.saved.new_id = true;

    let mut second = machine();
    let staged = second.machine.stage(&first.saved).unwrap();
    second.saved.files = first.saved.files.clone();
    second.sql("DELETE FROM session");
    import(&mut second, &*staged);
    assert!(second.newly_shows(&[]).len() == 1, "only the session's row is new");
    let reply = export(&staged.files()[0])["messages"][1].clone();
    let [message, part] = [&reply["info"], &reply["parts"][0]].map(|it| it["id"].as_str().unwrap());
    assert_ne!(message, "msg_a2");
    second.part(message, part, text("edited"));
    second.sql("DELETE FROM message WHERE id > 'msg_b'");
    second.capture();
    // This machine's clock is behind the first's.
    second.turn("0", "two");
    second.sql("UPDATE message SET time_created = time_created - 5000 WHERE id < 'msg_a'");
    second.newly_shows(&[(User, "two"), (Assistant, "re: two")]);

    let staged = first.machine.stage(&second.saved).unwrap();
    assert_ne!(staged.session_id(), SESSION);
    let file = export(&staged.files()[0]);
    let said = each(&file, |message| message["parts"][0]["text"].clone());
    assert_eq!(said, ["one", "edited", "two", "re: two"]);
    assert_eq!(file["messages"][1]["info"]["parentID"], file["messages"][0]["info"]["id"]);
}

#[test]
fn a_session_that_is_here_is_used_only_if_it_says_the_same_in_the_same_folder() {
    let mut here = machine();
    here.turn("a", "one");
    here.capture();
    let staged = here.machine.stage(&here.saved).unwrap();
    assert_eq!((staged.session_id(), staged.notes()), (SESSION, &[][..]));
    here.cursors.insert("ses_one.jsonl".into(), (None, staged.files()[0].memory.clone().unwrap()));
    staged.install().unwrap();
    assert_eq!(here.newly_shows(&[]).len(), 1, "only the session's row is repeated");

    here.sql("UPDATE session SET directory = '/elsewhere'");
    assert_ne!(here.machine.stage(&here.saved).unwrap().session_id(), SESSION);
    here.sql("UPDATE session SET directory = '/code/app'");
    here.prompt("b", "not saved");
    let staged = here.machine.stage(&here.saved).unwrap();
    assert!(staged.session_id() != SESSION && staged.notes()[0].contains("left as it is"));
}

#[test]
fn a_subagent_gets_an_id_of_its_own_and_keeps_its_side_file() {
    let mut here = machine();
    here.turn("a", "one");
    let state = json!({"status": "completed", "output": "id ses_sub", "metadata": {"sessionId": "ses_sub"}});
    here.part("msg_a2", "prt_a2", tool("task", state));
    here.begin("ses_sub", Some(SESSION));
    here.turn("b", "look");
    here.capture();
    here.saved.new_id = true;

    let staged = here.machine.stage(&here.saved).unwrap();
    let [session, subagent] = [0, 1].map(|index| export(&staged.files()[index]));
    let id = subagent["info"]["id"].as_str().unwrap();
    assert!(id != "ses_sub" && subagent["info"]["parentID"] == staged.session_id());
    assert_eq!(session["messages"][1]["parts"][0]["state"]["output"], format!("id {id}"));
    import(&mut here, &*staged);
    here.newly_shows(&[]);
    let logs = here.machine.agent.rows().unwrap().logs().unwrap();
    let log = logs.iter().find(|log| log.path == staged.files()[1].path).unwrap();
    assert_eq!((&*log.session_id, &*log.name), (staged.session_id(), "subagents/ses_sub.jsonl"));
}

#[test]
fn rows_that_an_import_never_made_are_not_taken_for_removed() {
    let mut here = machine();
    here.turn("a", "one");
    here.turn("b", "two");
    here.capture();
    here.saved.new_id = true;
    let staged = here.machine.stage(&here.saved).unwrap();
    import(&mut here, &*staged);
    here.sql("DELETE FROM message WHERE id LIKE 'msg_b%-%'");
    assert!(!here.capture().contains("removed"));
}

#[test]
fn bad_input_and_a_missing_program_are_refused() {
    let mut source = Store::new();
    source.turn("a", "one");
    source.capture();
    let log = &source.saved.files[TRANSCRIPT];
    let refusal = |store: Store, saved: Saved| store.machine.stage(&saved).err().unwrap();
    assert!(matches!(refusal(Store::bare(), Saved::new(log)), Error::NotInstalled { .. }));
    assert!(matches!(refusal(machine(), Saved::new("nonsense\n")), Error::NoHeader));
    let escaping = Saved::new(log).with("subagents/../../x.jsonl", log);
    assert!(matches!(refusal(machine(), escaping), Error::BadName { .. }));
    let flag = Saved { ids: vec!["--auto".into()], ..Saved::new(log) };
    assert!(matches!(refusal(machine(), flag), Error::BadName { .. }));
}

#[test]
fn the_room_follows_the_default_model() {
    let store = machine();
    assert_eq!(store.machine.agent.room(), 64_000);
    let catalogue = json!({"far": {"models": {"big": {"limit": {"context": 400_000}}}}});
    store.machine.write("../../../.cache/opencode/models.json", catalogue.to_string());
    assert_eq!(store.machine.agent.room(), 200_000);
}

/// A machine with OpenCode and the model of the sessions here, which has no need to run it.
fn machine() -> Store {
    let store = Store::new();
    let bin = store.machine.folder.path().join("bin");
    fs::create_dir(&bin).unwrap();
    let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/bin/opencode");
    assert!(pinned.exists(), "OpenCode is missing: run tests/install");
    symlink(pinned, bin.join("opencode")).unwrap();
    store.machine.write("../../../.config/opencode/opencode.json", r#"{"model": "far/big"}"#);
    store
}

fn export(file: &Placed) -> Value {
    serde_json::from_str(&read(&file.staged)).unwrap()
}

fn each<T>(export: &Value, pick: impl Fn(&Value) -> T) -> Vec<T> {
    export["messages"].as_array().unwrap().iter().map(pick).collect()
}

/// Puts the staged rows in the database, and capture's cursors where a node would.
fn import(store: &mut Store, staged: &dyn Staged) {
    for placed in staged.files().iter().rev() {
        let file = export(placed);
        store.begin(file["info"]["id"].as_str().unwrap(), file["info"]["parentID"].as_str());
        for message in file["messages"].as_array().unwrap() {
            let id = message["info"]["id"].as_str().unwrap();
            store.message(id, &message["info"]);
            for part in message["parts"].as_array().unwrap() {
                store.part(id, part["id"].as_str().unwrap(), part);
            }
        }
        let name = placed.path.file_name().unwrap().to_str().unwrap();
        store.cursors.insert(name.into(), (None, placed.memory.clone().unwrap()));
    }
}
