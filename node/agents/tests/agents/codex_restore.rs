//! Putting a conversation where Codex finds it.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use pan_agents::Error;
use pan_model::Harness::Codex;
use pan_model::TRANSCRIPT;
use serde_json::{Value, json};

use crate::support::{
    Machine, Saved, X, Y, Z, codex_line, file, keeps, load, meta, read, rollout, said,
};

fn begun() -> String {
    meta(0, X, &[]) + &said(1, "one")
}

fn builds_on(rollout: &str, end: u64) -> [(&'static str, Value); 1] {
    [("history_base", json!({"thread_id": rollout, "end_ordinal_exclusive": end}))]
}

fn append(path: &Path, line: &str) {
    File::options().append(true).open(path).unwrap().write_all(line.as_bytes()).unwrap();
}

/// The prompts of a rollout that stands alone, with its ordinals rising by one from 0.
fn prompts(text: &str) -> Vec<String> {
    assert!(!text.contains("history_base"));
    let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let records =
        records.enumerate().inspect(|(index, record)| assert_eq!(record["ordinal"], *index));
    records
        .filter_map(|(_, record)| Some(record["payload"]["message"].as_str()?.to_owned()))
        .collect()
}

#[test]
fn s8_t9_a_rollout_arrives_verbatim_in_this_machines_folder() {
    let machine = Machine::with(Codex, &[("CODEX_HOME", "elsewhere")]);
    let text = begun() + "{ \"encrypted_content\": \"sk-proj-\\u0041\" }\ntorn\n";
    let mut saved = Saved::new(&text);
    saved.path = saved.path.replace("sessions/2026/03/04", "../../archived_sessions");
    let restored = machine.restore(&saved);
    assert_eq!(
        restored.file(TRANSCRIPT).path,
        machine.folder.path().join("elsewhere").join(rollout(X))
    );
    assert_eq!(restored.transcript(), text);
}

#[test]
fn codex_is_locked_out_from_staging_until_the_install_ends() {
    let machine = Machine::new(Codex);
    let staged = machine.stage(&Saved::new(begun())).unwrap();
    let lock = machine.agent.home().join(format!("thread-writer-locks/{X}.lock"));
    assert!(File::open(&lock).unwrap().try_lock().is_err());
    staged.install().unwrap();
    assert!(!lock.exists());
}

#[test]
fn a_loaded_thread_goes_on_under_an_id_that_later_trips_reuse() {
    let machine = Machine::new(Codex);
    let old = machine.write(&rollout(X), begun());
    let _loaded = load(&machine, X);
    let mut saved = Saved::new(begun() + &said(2, "two"));
    let first = machine.restore(&saved);
    assert!(first.notes.contains("stale"));
    assert_eq!(first.transcript(), meta(0, &first.id, &[]) + &said(1, "one") + &said(2, "two"));
    append(&first.file(TRANSCRIPT).path, &said(3, "here"));
    saved.ids.push(first.id.clone());
    let second = machine.restore(&saved.with(TRANSCRIPT, said(3, "here") + &said(4, "there")));
    assert_eq!(second.id, first.id);
    assert_eq!(prompts(&second.transcript()), ["one", "two", "here", "there"]);
    assert_eq!(read(&old), begun());
}

#[cfg(target_os = "linux")]
#[test]
fn a_rollout_that_is_open_for_writing_counts_as_loaded() {
    let machine = Machine::new(Codex);
    let path = machine.write(&rollout(X), begun());
    let _reader = File::open(&path).unwrap();
    assert_eq!(machine.restore(&Saved::new(begun())).id, X);
    let _writer = File::options().append(true).open(&path).unwrap();
    assert!(machine.restore(&Saved::new(begun())).notes.contains("stale"));
}

#[test]
fn t7_a_compressed_copy_gives_way_and_an_archived_one_stays() {
    let saved = Saved::new(begun() + &said(2, "two"));
    let machine = Machine::new(Codex);
    let compressed =
        machine.write(&(rollout(X) + ".zst"), zstd::encode_all(begun().as_bytes(), 1).unwrap());
    assert_eq!(
        machine.restore(&saved).file(TRANSCRIPT).path,
        machine.agent.home().join(rollout(X))
    );
    assert!(!compressed.exists());

    let machine = Machine::new(Codex);
    let archived =
        machine.write(&rollout(X).replace("sessions/2026/03/04", "archived_sessions"), begun());
    let restored = machine.restore(&saved);
    assert!(restored.id != X && restored.notes.contains("archived") && read(&archived) == begun());
}

#[test]
fn a_local_tail_or_revert_that_the_source_lacks_is_left_alone() {
    let tail = begun() + &codex_line(2, "event_msg", &json!({"type": "thread_settings_applied"}));
    for (path, local) in
        [(rollout(X), tail), (rollout(&format!("{X}_{Z}")), meta(1, X, &builds_on(X, 1)))]
    {
        let machine = Machine::new(Codex);
        let path = machine.write(&path, &local);
        assert_ne!(machine.restore(&Saved::new(begun() + &said(2, "two"))).id, X);
        assert_eq!(read(&path), local);
    }
}

#[test]
fn a_fork_is_written_out_elsewhere_and_stays_linked_where_it_was_made() {
    let fork = meta(2, X, &builds_on(Y, 2)) + &said(3, "forked");
    let base = meta(0, Y, &[]) + &said(1, "shared") + &said(2, "not shared");
    let mut saved = Saved::new(&fork);
    let there = Machine::new(Codex);
    assert!(matches!(there.stage(&saved), Err(Error::MissingBase { .. })));
    saved.others.insert(Y.into(), meta(0, Y, &[]));
    assert!(matches!(there.stage(&saved), Err(Error::MissingBase { .. })));
    saved.others.insert(Y.into(), base.clone());
    append(&there.restore(&saved).file(TRANSCRIPT).path, &said(4, "there"));

    let saved = saved.with(TRANSCRIPT, said(4, "there") + &said(5, "back"));
    let again = there.restore(&saved);
    assert_eq!(again.id, X);
    assert_eq!(prompts(&again.transcript()), ["shared", "forked", "there", "back"]);
    let origin = Machine::new(Codex);
    origin.write(&rollout(Y), base);
    origin.write(&rollout(X), fork);
    assert_eq!(origin.restore(&saved).transcript(), saved.files[TRANSCRIPT]);
}

#[test]
fn a_link_into_written_out_history_reaches_the_file_that_holds_it() {
    let mut saved = Saved::new(meta(2, X, &builds_on(Y, 2)) + &said(3, "last"));
    saved.others.insert(Y.into(), meta(3, Y, &builds_on(Z, 3)) + &said(4, "dropped"));
    saved.others.insert(Z.into(), meta(0, Z, &[]) + &said(1, "one") + &said(2, "dropped"));
    let machine = Machine::new(Codex);
    assert_eq!(prompts(&machine.restore(&saved).transcript()), ["one", "last"]);
}

#[test]
fn a_fork_of_itself_is_refused() {
    let text = meta(2, X, &builds_on(X, 2));
    assert!(matches!(Machine::new(Codex).stage(&Saved::new(text)), Err(Error::MissingBase { .. })));
}

#[test]
fn a_reverted_thread_becomes_one_rollout_that_later_trips_extend() {
    let saved = Saved::new(begun() + &meta(2, X, &builds_on(X, 2)) + &said(3, "kept"))
        .with(&format!("replaced/{X}.jsonl"), begun() + &said(2, "dropped"));
    let machine = Machine::new(Codex);
    assert_eq!(machine.restore(&saved).files.len(), 1);
    let restored = machine.restore(&saved.with(TRANSCRIPT, said(4, "later")));
    assert_eq!(restored.file(TRANSCRIPT).path, machine.agent.home().join(rollout(X)));
    assert_eq!(prompts(&restored.transcript()), ["one", "kept", "later"]);
}

#[test]
fn s3_a_fork_finds_a_reverted_base_unless_its_history_was_replaced() {
    let revert = meta(2, Y, &builds_on(Y, 2)) + &said(3, "shared");
    let link = [keeps(Z, 4, &revert)[0].clone(), ("forked_from_id", Y.into())];
    let mut saved = Saved::new(meta(4, X, &link) + &said(5, "forked"));
    let (first, later) = (meta(0, Y, &[]) + &said(1, "one"), revert.replace("2026", "2027"));
    for revert in [&revert, &later] {
        saved.others.insert(Y.into(), first.clone() + revert + &said(4, "not shared"));
        let machine = Machine::new(Codex);
        assert_eq!(prompts(&machine.restore(&saved).transcript()), ["one", "shared", "forked"]);
    }
    saved.others.insert(Y.into(), first + &later.replace("shared", "another turn"));
    assert!(matches!(Machine::new(Codex).stage(&saved), Err(Error::MissingBase { .. })));
}

#[test]
fn t13_subagents_follow_their_thread_to_a_new_id() {
    let name = rollout(Y).replace("sessions/2026/03/04", "subagents");
    let child = meta(0, Y, &[("session_id", X.into()), ("parent_thread_id", X.into())]);
    let machine = Machine::new(Codex);
    let restored =
        machine.restore(&Saved { new_id: true, ..Saved::new(begun()) }.with(&name, child));
    assert_eq!(machine.identify(&restored.file(&name).path), file(&restored.id, &name));
}

#[test]
fn a_provider_is_replaced_only_if_this_machine_lacks_it() {
    let using = |provider: &str| {
        let settings = json!({"type": "thread_settings_applied", "thread_settings": {"model_provider_id": provider}});
        meta(0, X, &[("model_provider", provider.into())]) + &codex_line(1, "event_msg", &settings)
    };
    for (config, expected) in [
        ("", "openai"),
        ("model_provider = 'ours'", "ours"),
        ("[model_providers.theirs]", "theirs"),
    ] {
        let machine = Machine::new(Codex);
        machine.write("config.toml", config);
        let restored = machine.restore(&Saved::new(using("theirs")));
        assert_eq!(restored.transcript(), using(expected));
        assert_eq!(restored.notes.is_empty(), expected == "theirs");
    }
}

#[test]
fn t11_a_byte_order_mark_is_left_out_as_codex_cannot_read_it() {
    let machine = Machine::new(Codex);
    let restored = machine.restore(&Saved::new(format!("\u{feff}{}", begun())));
    assert_eq!(restored.transcript(), begun());
}

#[test]
fn what_is_no_rollout_is_refused() {
    let machine = Machine::new(Codex);
    for name in ["../auth.json", "config.toml", "subagents/a.jsonl"] {
        assert!(matches!(
            machine.stage(&Saved::new(begun()).with(name, "x")),
            Err(Error::BadName { .. })
        ));
    }
    assert!(matches!(machine.stage(&Saved::new(said(1, "one"))), Err(Error::NoHeader)));
    assert!(!fs::exists(machine.agent.home()).unwrap());
}

#[test]
fn a_first_record_that_cannot_be_given_another_id_is_refused() {
    for value in ["[".repeat(200) + &"]".repeat(200), r#""\ud83d""#.to_owned()] {
        let first = meta(0, X, &[("odd", json!("here"))]).replace(r#""here""#, &value);
        let saved = Saved { new_id: true, ..Saved::new(first) };
        assert!(matches!(Machine::new(Codex).stage(&saved), Err(Error::NoHeader)));
    }
}
