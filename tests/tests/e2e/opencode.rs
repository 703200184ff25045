//! OpenCode's rows travel between machines, and nothing else of its database does.

use std::fs;
use std::path::Path;

use pan_tests::{Harness, Item, Machine, Relay, Remote, Resumed, eventually, files_under, write};
use rusqlite::Connection;
use serde_json::{Value, json};

const TASK: &str =
    r#"TOOL: task {"description":"look","prompt":"RUN: echo $((6*7))","subagent_type":"general"}"#;
const PROMPTS: [&str; 4] = [TASK, "butter", "cocoa", "dates"];
const SECRET: &str = "never-to-leave-this-machine";
const OLD_ID: &str = "ses_old";

#[test]
fn t13_a_session_and_its_subagent_go_there_and_back_twice_without_credentials() {
    let [laptop, desktop] = ["laptop", "desktop"].map(Machine::new);
    let agent = laptop.agent(Harness::OpenCode);
    let session = agent.prompt(laptop.folder("notes"), TASK).session_id;
    write(
        agent.folder().join("auth.json"),
        json!({"far": {"type": "api", "key": SECRET}}).to_string(),
    );
    let login = format!(
        "INSERT INTO account VALUES ('a', 'a', 'a', '{SECRET}', '{SECRET}', 0, 0, 0);
        INSERT INTO session_share VALUES ('{session}', 'a', '{SECRET}', 'a', 0, 0)"
    );
    database(&laptop).execute_batch(&login).unwrap();
    let relay = Relay::to(laptop.up().listen);
    desktop.up();
    laptop.pair_through(&desktop, relay.address());

    let id = desktop.conversation(&session).id;
    for (turn, machine) in [(1, &desktop), (2, &laptop), (3, &desktop)] {
        laptop.sync();
        desktop.sync();
        let folder = machine.folder("notes");
        let resumed = resume_in(machine, &id, &folder);
        machine.agent(Harness::OpenCode).prompt_resumed(&resumed, PROMPTS[turn]);
        let request = machine.model().request_for(PROMPTS[turn]);
        assert_eq!(request.prompts_among(&PROMPTS), PROMPTS[..=turn]);
        assert!(request.contains(&folder.to_string_lossy()));

        let sql = "SELECT id FROM session WHERE parent_id = ?";
        let subagent: String =
            database(machine).query_row(sql, [&resumed.session_id], |row| row.get(0)).unwrap();
        assert!(request.calls()[0].output.contains(&subagent));
    }
    desktop.sync();
    let items = laptop.show(&id);
    assert_eq!(
        texts(&items)[1..],
        [
            "look",
            "done",
            "done",
            "butter",
            "echo: butter",
            "cocoa",
            "echo: cocoa",
            "dates",
            "echo: dates"
        ]
    );
    assert_eq!((laptop.list().len(), laptop.conversation(&id).prompts), (1, 4));
    let result: Vec<Value> = laptop.try_pan(&["vault", "show", &id, "--json"]).json_lines();
    let name = result[2]["subagent"].as_str().unwrap();
    let items = laptop.try_pan(&["vault", "show", &id, "--subagent", name, "--json"]).json_lines();
    assert_eq!(texts(&items), ["RUN: echo $((6*7))", "echo $((6*7))", "42", "done"]);

    let copy = desktop.folder("copy");
    desktop.pan(&["vault", "restore", &id, "--to", copy.to_str().unwrap()]);
    assert_eq!(files_under(&copy).len(), 2);
    let files = [laptop.pan_home(), desktop.home().path()].into_iter().flat_map(files_under);
    for bytes in files.filter_map(|file| fs::read(file).ok()).chain([relay.recorded()]) {
        assert!(!String::from_utf8_lossy(&bytes).contains(SECRET));
    }
}

#[test]
fn t8_a_turn_in_an_open_terminal_is_captured_from_the_wal() {
    let laptop = Machine::new("laptop");
    laptop.up();
    let (agent, folder) = (laptop.agent(Harness::OpenCode), laptop.folder("notes"));
    let terminal = agent.open(&folder);
    terminal.submit("marzipan");
    terminal.wait_for("echo: marzipan");
    let shows = |expected: &[&str]| {
        eventually(&format!("the timeline is {expected:?}"), || {
            laptop.list().first().is_some_and(|row| texts(&laptop.show(&row.id)) == expected)
        });
    };
    shows(&["marzipan", "echo: marzipan"]);
    let holds = |name| {
        String::from_utf8_lossy(&fs::read(agent.folder().join(name)).unwrap()).contains("marzipan")
    };
    assert!(holds("opencode.db-wal") && !holds("opencode.db"));

    terminal.type_text("!");
    terminal.submit("echo $((6*7))");
    shows(&["marzipan", "echo: marzipan", "!echo $((6*7))", "42"]);
    if cfg!(target_os = "linux") {
        let row = laptop.list().remove(0);
        assert_ne!(resume_in(&laptop, &row.id, &folder).session_id, row.session_id);
    }
}

#[test]
fn the_older_store_is_resumed_with_a_model_that_is_here_and_a_time_in_the_past() {
    let laptop = Machine::new("laptop");
    let folder = laptop.folder("notes");
    older_session(&laptop, &folder, json!({"type": "patch", "hash": "abc", "files": ["/tmp/x"]}));
    laptop.up();
    let row = laptop.conversation(OLD_ID);
    assert_eq!(texts(&laptop.show(&row.id)), ["almond", "ls", "nuts.txt", "echo: almond"]);

    let resumed = resume_in(&laptop, &row.id, &folder);
    laptop.agent(Harness::OpenCode).prompt_resumed(&resumed, "butter");
    let request = laptop.model().request_for("butter");
    assert_eq!(request.prompts_among(&["almond", "butter"]), ["almond", "butter"]);
    assert!(request.calls()[0].output.contains("nuts.txt"));
    laptop.sync();
    assert_eq!(texts(&laptop.show(&row.id))[3..], ["echo: almond", "butter", "echo: butter"]);
    assert_eq!(laptop.list().len(), 1);
}

#[test]
fn an_import_that_fails_midway_leaves_no_session() {
    let laptop = Machine::new("laptop");
    older_session(&laptop, &laptop.folder("notes"), json!({"type": "from-a-later-version"}));
    laptop.up();
    let id = laptop.conversation(OLD_ID).id;
    let output = laptop.try_pan(&["vault", "resume", &id, "--no-launch"]).exits(1);
    assert!(output.stderr.contains("`import` command failed"), "{output}");
    assert!(!database(&laptop).prepare("SELECT 1 FROM session").unwrap().exists([]).unwrap());
    laptop.sync();
    assert_eq!((laptop.list().len(), laptop.show(&id).len()), (1, 4));
}

#[test]
fn a_note_on_drift_reaches_the_model_and_is_no_prompt() {
    let ([laptop, desktop], remote) =
        (["laptop", "desktop"].map(Machine::new), Remote::new("shop"));
    let [there, here] = [&laptop, &desktop].map(|machine| machine.clone_of(&remote, "shop"));
    here.git(&["switch", "-c", "marzipan"]);
    laptop.up();
    desktop.up();
    laptop.pair(&desktop);
    let session = laptop.agent(Harness::OpenCode).prompt(&there, "RUN: touch new").session_id;
    laptop.sync();

    let cwd = here.path().to_str().unwrap();
    let resumed = desktop.resume(&session, &["--cwd", cwd, "--no-code", "--on-drift", "note"]);
    let turn = desktop.agent(Harness::OpenCode).prompt_resumed(&resumed, "butter");
    assert!(
        desktop.model().request_for("butter").body["messages"].to_string().contains("marzipan")
    );
    desktop.sync();
    assert_eq!((&*turn.reply, desktop.conversation(&session).prompts), ("echo: butter", 2));
}

/// A session as OpenCode kept it before its database, dated years ahead, whose reply ends with `last`.
fn older_session(machine: &Machine, folder: &Path, last: Value) {
    let at = 4_000_000_000_000_i64;
    let model = json!({"providerID": "far", "modelID": "big"});
    let state = json!({"status": "success", "input": {"command": "ls"}, "output": "nuts.txt"});
    let records = [
        ("part/m1", "p1", json!({"type": "text", "text": "almond"})),
        ("part/m2", "p2", json!({"type": "tool", "tool": "bash", "callID": "c", "state": state})),
        ("part/m2", "p3", json!({"type": "text", "text": "echo: almond"})),
        ("part/m2", "p4", last),
        ("message/ses_old", "m1", json!({"role": "user", "time": {"created": at}, "model": model})),
        ("message/ses_old", "m2", json!({"role": "assistant", "time": {"created": at + 1}})),
        ("session/project", OLD_ID, json!({"title": "Nuts", "directory": folder})),
    ];
    let storage = machine.agent(Harness::OpenCode).folder().join("storage");
    for (place, id, mut record) in records {
        record["id"] = id.into();
        write(storage.join(place).join(format!("{id}.json")), format!("{record:#}"));
    }
}

#[track_caller]
fn resume_in(machine: &Machine, id: &str, folder: &Path) -> Resumed {
    machine.resume(id, &["--cwd", folder.to_str().unwrap()])
}

fn database(machine: &Machine) -> Connection {
    Connection::open(machine.agent(Harness::OpenCode).folder().join("opencode.db")).unwrap()
}

fn texts(items: &[Item]) -> Vec<&str> {
    items.iter().map(|item| &*item.text).collect()
}
