//! The Inbox, decisions, shared settings, search filters and deleting, between real nodes.

use pan_tests::{Generator, Harness, Machine, Remote, Run, eventually, write};
use serde_json::{Value, json};

use crate::support::{Written, entries, mesh, restart_later, restored, reunite, texts, titles};

fn row(machine: &Machine, id: &str) -> Value {
    machine.api(json!({"type": "conversation", "id": id}))
}

fn file(machine: &Machine, id: &str, filing: Value) -> Result<Value, Value> {
    machine.try_api(json!({"type": "file", "id": id, "filing": filing}))
}

fn prefer(machine: &Machine, preference: Value) -> Result<Value, Value> {
    machine.try_api(json!({"type": "prefer", "preference": preference}))
}

/// One field of each row that a command prints.
fn column(machine: &Machine, arguments: &[&str], field: &str) -> Vec<String> {
    let rows: Vec<Value> = machine.pan_json(arguments);
    rows.iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}

fn sync(machines: [&Machine; 2]) {
    machines.into_iter().for_each(Machine::sync);
}

fn rebuild_index(machine: &Machine) {
    machine.down();
    std::fs::remove_file(machine.pan_home().join("index.db")).unwrap();
    machine.up();
    machine.sync();
}

#[test]
fn the_inbox_holds_what_stirs_and_a_look_counts_on_every_machine() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let old =
        Generator::new(1).conversation(&laptop, Harness::ClaudeCode, laptop.folder("old"), 5000);
    let fresh = Written::new(&laptop, laptop.folder("notes"), "fresh");
    sync([&laptop, &desktop]);
    assert_eq!(column(&desktop, &["inbox"], "state"), ["unseen"]);
    let imported = row(&desktop, &old.session_id);
    assert_eq!((&imported["state"], &imported["inbox"]), (&json!("stopped"), &json!(false)));

    desktop.pan(&["conv", "show", &fresh.id]);
    assert_eq!(row(&desktop, &fresh.id)["state"], "unseen", "a script is not the user");
    let mut terminal = desktop.terminal(desktop.home().path(), &["pan", "conv", "show", &fresh.id]);
    assert_eq!(terminal.wait_for_exit(), 0);
    eventually("the laptop knows", || row(&laptop, &fresh.id)["state"] == "stopped");
    let before = entries(&laptop);
    file(&laptop, &fresh.id, json!({"what": "seen"})).unwrap();
    assert_eq!(entries(&laptop), before, "a second look writes nothing");

    fresh.add_turn("more");
    sync([&laptop, &desktop]);
    assert_eq!(entries(&laptop), before + 1, "the end of a turn writes only its lines");
    let stirred = Written::with_id(&laptop, laptop.folder("old"), &old.session_id);
    stirred.add(stirred.prompt("stirred"));
    sync([&laptop, &desktop]);
    assert_eq!(column(&desktop, &["inbox"], "session_id"), [&*fresh.id, &old.session_id]);

    assert!(laptop.pan_fails(1, &["conv", "snooze", &fresh.id, "whenever"]).contains("not a time"));
    assert!(
        laptop.pan_fails(1, &["conv", "snooze", &fresh.id, "2001-01-01"]).contains("has passed")
    );
    laptop.pan(&["conv", "snooze", &fresh.id, "tomorrow"]);
    assert_eq!(column(&laptop, &["inbox"], "session_id"), [&*old.session_id]);
    assert_eq!(column(&laptop, &["inbox", "--all"], "session_id"), [&*old.session_id, &fresh.id]);
}

#[test]
fn decisions_made_apart_merge_and_outlive_the_index() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let loose = Written::new(&laptop, laptop.folder("Projects"), "loose");
    let placed = Written::new(&laptop, laptop.folder("shop"), "placed");
    sync([&laptop, &desktop]);
    assert_eq!(
        row(&desktop, &loose.id)["project"],
        json!({"key": "folder:", "name": "No project", "url": null})
    );

    desktop.down();
    laptop.pan(&["conv", "settle", &loose.id]);
    laptop.pan(&["vault", "forget", &placed.id]);
    assert!(
        file(&laptop, &loose.id, json!({"what": "issue", "to": "javascript:alert(1)"})).is_err()
    );
    file(&laptop, &loose.id, json!({"what": "issue", "to": "SHOP-7"})).unwrap();
    prefer(&laptop, json!({"what": "note", "name": "style", "text": "Be brief."})).unwrap();
    laptop.down();
    desktop.up();
    desktop.pan(&["conv", "lock", &placed.id]);
    desktop.pan(&["conv", "archive", &loose.id]);
    file(&desktop, &loose.id, json!({"what": "project", "to": "folder:~/shop"})).unwrap();
    desktop.pan(&["rules", "Write tests."]);
    let events = desktop.events();
    reunite(&laptop, &desktop);
    eventually("the page is told", || {
        events.timed("preferences").iter().any(|(_, all)| all["notes"]["style"] == "Be brief.")
    });
    rebuild_index(&desktop);

    for machine in [&laptop, &desktop] {
        let merged = row(machine, &loose.id);
        assert_eq!(
            [&merged["settled"], &merged["archived"], &merged["issue"]],
            [&json!(true), &json!(true), &json!("SHOP-7")]
        );
        assert_eq!(column(machine, &["vault", "list", "--project", "shop"], "title").len(), 2);
        assert_eq!(machine.api(json!({"type": "projects"})).as_array().unwrap().len(), 1);
        assert_eq!(machine.pan(&["rules"]), "Write tests.\n");
        for refused in [["conv", "archive"], ["vault", "forget"]] {
            assert!(
                machine.pan_fails(1, &[refused[0], refused[1], &placed.id]).contains("is locked")
            );
        }
    }
    laptop.pan(&["conv", "lock", &placed.id, "--undo"]);
    assert_eq!(titles(&laptop), ["loose", "placed"], "the lock outweighed the deletion for good");

    let projects = desktop.folder("Projects");
    assert_eq!(desktop.resume(&loose.id, &[]).cwd, projects);
}

#[test]
fn an_excluded_projects_rules_and_key_stay_on_their_machine() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    let secret = laptop.clone_of(&Remote::new("secret"), "client/secret").path().to_owned();
    let [open, loose, client] = ["open", "Projects", "client"].map(|name| laptop.folder(name));
    let shared = Written::new(&laptop, &open, "shared");
    Written::new(&laptop, &loose, "loose");
    let [secret, open, loose, client] =
        [&secret, &open, &loose, &client].map(|path| path.to_str().unwrap());
    laptop.up();
    desktop.up();
    laptop.pan(&["rules", "--project", secret, "Never name the client."]);
    laptop.pan(&["rules", "--project", open, "Use tabs."]);
    laptop.pan(&["vault", "exclude", client]);
    laptop.pan(&["vault", "exclude", loose]);
    laptop.pan(&["rules", "--project", secret, "Really never."]);
    laptop.pair(&desktop);
    sync([&laptop, &desktop]);

    let rules = || desktop.api(json!({"type": "preferences"}))["project_rules"].take();
    assert_eq!(rules(), json!({"folder:~/open": "Use tabs."}));
    assert_eq!(titles(&desktop), ["shared"]);
    assert_eq!(laptop.pan(&["rules", "--project", secret]), "Really never.\n");
    let refusal = file(&laptop, &shared.id, json!({"what": "project", "to": secret})).unwrap_err();
    assert!(refusal.to_string().contains("stays on this machine"), "{refusal}");
    assert!(laptop.pan_fails(1, &["rules", &"x".repeat(50_001)]).contains("at most 50000"));

    laptop.pan(&["vault", "include", client]);
    eventually("the rules arrive", || rules().to_string().contains("Really never."));
}

#[test]
fn an_exclusion_covers_what_was_moved_into_the_project_or_works_just_above_it() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    let client = laptop.folder("Projects/client");
    let client = client.to_str().unwrap();
    Written::new(&laptop, laptop.folder("Projects"), "above");
    Written::new(&laptop, laptop.folder("Projects/open"), "beside");
    let moved = Written::new(&laptop, laptop.folder("notes"), "moved");
    laptop.up();
    desktop.up();
    eventually("they are listed", || titles(&laptop).len() == 3);
    file(&laptop, &moved.id, json!({"what": "project", "to": client})).unwrap();
    assert_eq!(laptop.pan_json::<Value>(&["vault", "exclude", client])["kept_back"], 2);
    let agent_in = |title: &str, words: &[&str]| {
        let row = laptop.list().into_iter().find(|row| row.title == title).unwrap();
        let variable = format!("PAN_CONVERSATION_ID={}", row.id);
        laptop.command(&[&["env", "PAN_SUPERVISED=1", &variable, "pan"], words].concat()).run()
    };
    assert!(agent_in("above", &["search", "moved"]).success().stdout.contains("moved"));
    assert!(!agent_in("beside", &["search", "moved"]).success().stdout.contains("moved"));
    agent_in("above", &["conv", "show", &moved.id]).success();
    agent_in("beside", &["conv", "show", &moved.id]).exits(1);
    laptop.pair(&desktop);
    sync([&laptop, &desktop]);
    assert_eq!(titles(&desktop), ["beside"]);

    laptop.pan(&["vault", "include", client]);
    eventually("the others arrive", || titles(&desktop).len() == 3);
}

#[test]
fn an_agent_learns_nothing_of_what_an_origin_excludes_even_before_its_checkout_has_a_session() {
    let laptop = Machine::new("laptop");
    let client = laptop.checkout(laptop.folder("Projects/work/client"));
    client.git(&["init"]);
    client.git(&["remote", "add", "origin", "git@example.com:a/client.git"]);
    let [open, _] = ["one", "two"].map(|name| Written::new(&laptop, laptop.folder(name), "plan"));
    let kept = Written::new(&laptop, laptop.folder("Projects"), "plan the merger");
    laptop.up();
    eventually("they are listed", || titles(&laptop).len() == 3);
    let exclusion = |verb| {
        laptop.pan_json::<Value>(&["vault", verb, "--origin", "https://example.com/a/client"])
    };
    assert_eq!(exclusion("exclude")["kept_back"], 1);
    let id = laptop.conversation(&kept.id).id;
    laptop.api(json!({"type": "set", "id": id, "tuning": {"mode": "edits"}}));

    let reads = |session: &str, words: &[&str]| {
        let variable = format!("CLAUDE_CODE_SESSION_ID={session}");
        let run = laptop.command(&[&["env", &variable, "pan"], words].concat()).run();
        format!("{}{}", run.stdout, run.stderr).contains("the merger")
    };
    let commands: [&[&str]; 7] = [
        &["conv", "list"],
        &["inbox", "--all"],
        &["search", "merger"],
        &["conv", "show", "plan"],
        &["conv", "show", "merger"],
        &["conv", "export", &id],
        &["vault", "versions", &id],
    ];
    for words in commands {
        assert!(reads(&kept.id, words), "{words:?}");
        assert!(!reads(&open.id, words), "{words:?}");
    }
    assert!(!reads("unknown", commands[0]));
    assert_eq!(exclusion("include")["kept_back"], 0);
    assert!(reads(&open.id, commands[0]));

    laptop.pan(&["vault", "exclude", "--origin", "example.com/a/later"]);
    let is_excluded = || laptop.api(json!({"type": "conversation", "id": id}))["excluded"] == true;
    assert!(!is_excluded());
    let later = laptop.checkout(laptop.folder("Projects/later"));
    later.git(&["init"]);
    later.git(&["remote", "add", "origin", "git@example.com:a/later.git"]);
    eventually("a later clone counts too", || {
        kept.add_turn("go on");
        is_excluded()
    });
}

#[test]
fn a_deletion_can_be_undone_is_cancelled_by_new_work_and_spares_a_fork() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let written = Written::new(&laptop, laptop.folder("notes"), "common ground");
    sync([&laptop, &desktop]);
    let id = laptop.conversation(&written.id).id;
    desktop.pan(&["vault", "forget", "--project", "notes"]);
    written.add("{\"type\":\"cost-state\"}\n");
    sync([&laptop, &desktop]);
    assert!(titles(&laptop).is_empty() && column(&laptop, &["search", "ground"], "id").is_empty());
    assert_eq!(column(&laptop, &["vault", "list", "--deleted"], "id"), [&*id]);
    laptop.pan(&["vault", "forget", &id[..8], "--undo"]);
    eventually("it is back", || titles(&desktop) == ["common ground"]);
    laptop.pan_fails(2, &["vault", "forget", "never was", "--undo"]);

    desktop.pan(&["vault", "forget", &id]);
    let copy = Written::with_id(&desktop, desktop.folder("notes"), &written.id);
    let common = written.bytes();
    written.add_turn("on the laptop");
    sync([&laptop, &desktop]);
    assert_eq!(titles(&desktop), ["common ground"]);

    copy.add([common, copy.turn("on the desktop").into()].concat());
    sync([&desktop, &laptop]);
    let fork = laptop.list().into_iter().find(|row| row.id != id).unwrap().id;
    laptop.pan(&["vault", "forget", &id]);
    sync([&laptop, &desktop]);
    assert_eq!(column(&desktop, &["vault", "list"], "id"), [&*fork]);
    assert_eq!(texts(&desktop, &fork, "user").len(), 2);
    assert_eq!(column(&desktop, &["search", "ground"], "id"), [&*fork, &fork]);
}

#[test]
fn a_deleted_conversation_is_erased_after_30_days_and_only_new_work_brings_it_back() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let written = Written::new(&laptop, laptop.folder("notes"), "doomed");
    let rows = laptop.agent(Harness::OpenCode).prompt(laptop.folder("notes"), "doomed too");
    sync([&laptop, &desktop]);
    let private = laptop.pan_home().join("conversations").join(laptop.conversation(&written.id).id);
    write(private.join("attachments/shot.png"), "pixels");
    let queue =
        laptop.pan_home().join(format!("pending/{}.json", laptop.conversation(&written.id).id));
    laptop.pan(&["vault", "forget", "--project", "notes"]);
    write(&queue, "a held message");
    let deleted =
        |machine: &Machine| column(machine, &["vault", "list", "--deleted"], "title").len();

    sync([&laptop, &desktop]);
    assert_eq!((deleted(&laptop), deleted(&desktop)), (2, 2));
    laptop.pan(&["vault", "gc"]);
    restart_later(&laptop, 31);
    eventually("the 30 days are over", || deleted(&laptop) == 0);
    desktop.pan(&["vault", "gc", "--now"]);
    assert!(deleted(&desktop) == 0 && !private.exists());
    eventually("its queue is erased too", || !queue.exists());
    laptop.pan_fails(2, &["vault", "forget", "doomed", "--undo"]);

    written.add("{\"type\":\"cost-state\"}\n");
    rebuild_index(&laptop);
    assert!(titles(&laptop).is_empty() && deleted(&laptop) == 0);
    written.add_turn("after all");
    laptop.wait_until_connected(&desktop);
    sync([&laptop, &desktop]);
    assert_eq!(restored(&desktop, &written.id), [written.bytes()]);
    assert!(desktop.list().iter().all(|row| row.session_id != rows.session_id));
}

#[test]
fn search_filters_pages_and_exports_tell_of_the_right_conversations() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let shop = Written::new(&laptop, laptop.folder("shop"), "walrus in the shop");
    (0..9).for_each(|turn| shop.add_turn(&format!("turn {turn} with ``` in it")));
    Written::new(&desktop, desktop.folder("site"), "walrus on the site");
    let old = Generator::new(1).conversation(&laptop, Harness::Codex, laptop.folder("shop"), 5000);
    sync([&laptop, &desktop]);
    laptop.sync();
    let hits = |arguments: &[&str]| {
        let mut machines = column(&laptop, &[&["search"], arguments].concat(), "machine");
        machines.dedup();
        machines
    };
    assert_eq!(hits(&["walrus", "--machine", "desktop"]), ["desktop"]);
    assert_eq!(hits(&["walr", "--project", "shop", "--since", "1h"]), ["laptop"]);
    assert_eq!(hits(&[&old.keyword, "--harness", "codex", "--until", "2025-12-31"]), ["laptop"]);
    for none in [
        ["walrus", "--harness", "codex"],
        ["walrus", "--until", "1d"],
        [&old.keyword, "--since", "30d"],
    ] {
        assert!(hits(&none).is_empty(), "{none:?}");
    }
    let titled = laptop.api(json!({"type": "list", "filter": {"title": "THE SITE"}}));
    assert_eq!(titled["total"], 1);

    let request = json!({"type": "timeline", "id": shop.id, "window": {"at": "last"}, "limit": 10, "whole": false});
    let page = desktop.api(request);
    assert!(
        (0.45..0.55).contains(&page["before"].as_f64().unwrap()) && page["after"] == 0.0,
        "{page}"
    );
    let markdown = desktop.pan(&["conv", "export", &shop.id]);
    assert!(markdown.starts_with("# walrus in the shop\n"), "{markdown}");
    assert!(
        markdown.ends_with(
            "## You\n\nturn 8 with ``` in it\n\n## Claude Code\n\nre turn 8 with ``` in it\n"
        ),
        "{markdown}"
    );
}

#[test]
fn mentions_attachments_and_asides_reach_the_agent_and_the_other_machine() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let checkout = laptop.clone_of(&Remote::new("shop"), "shop");
    checkout.write(".gitignore", "built/\n");
    checkout.write("built/price list.txt", "stale");
    checkout.write("docs/price list.txt", "Tea costs three.");
    prefer(&desktop, json!({"what": "note", "name": "tone", "text": "Sound cheerful."})).unwrap();
    desktop.pan(&["rules", "Answer in haiku."]);
    sync([&desktop, &laptop]);
    let cwd = checkout.path();
    let offered = |query: &str| {
        let found = laptop.api(json!({"type": "mentions", "cwd": cwd, "query": query}));
        Vec::from_iter(
            found.as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap().to_owned()),
        )
    };
    assert_eq!(offered("prclst"), ["@\"docs/price list.txt\""]);
    assert_eq!(offered("note:"), ["@note:tone"]);
    assert_eq!(laptop.api(json!({"type": "folders", "typed": "~/SH"})), json!(["~/shop"]));

    let secret = Written::new(&laptop, laptop.folder("client"), "the client's name");
    let secret = laptop.conversation(&secret.id).id;
    laptop.pan(&["vault", "exclude", "--session", &secret]);
    // Claude Code would read the files that a quoted conversation mentions.
    write(std::path::Path::new(&cwd).join("keys"), "not for the model");
    let marks = ["", "\u{feff}", "。", "(", "[", "{", "\"", "'", "`", "*", ">", ",", ":", "=", "-"];
    let mentions = marks.map(|mark| format!("{mark}@keys {mark}@\"keys\"")).join("\n");
    let quoted = Written::new(&laptop, laptop.folder("forum"), &format!("A post\n{mentions}"));
    let quoted = laptop.conversation(&quoted.id).id;
    let text = format!(
        "After @conversation:{quoted} read @\"docs/price list.txt\" and @note:tone, not @nothing or @conversation:{secret}"
    );
    let attachment = json!({"name": "../page.html", "data": "PHNjcmlwdD4="});
    let beginning = json!({"cwd": cwd, "agent": "claude-code", "message": {"text": text, "attachments": [attachment]}});
    let begun = laptop.api(json!({"type": "new", "beginning": beginning}));
    let id = begun["id"].as_str().unwrap();
    laptop.pan(&["conv", "wait", id]);
    let asked = laptop.model().request_for("@nothing");
    assert!(
        ["Tea costs three.", "Sound cheerful.", "Answer in haiku."]
            .iter()
            .all(|told| asked.contains(told))
    );
    assert!(asked.contains("stays on this machine") && !asked.contains("the client's name"));
    assert!(asked.contains("A post") && !asked.contains("not for the model"));
    let events = desktop.events();
    laptop.pan(&["conv", "run", id, "echo from the shell"]);
    eventually("the other machine is told", || !events.timed("asides").is_empty());

    laptop.pan(&["vault", "forget", id]);
    laptop.pan(&["vault", "forget", id, "--undo"]);
    assert_eq!(row(&laptop, id)["holder"], Value::Null, "deleting closed the agent");
    sync([&laptop, &desktop]);
    rebuild_index(&desktop);
    let items: Vec<Value> = desktop.try_pan(&["conv", "show", id, "--json"]).success().json_lines();
    let name = items.iter().find_map(|item| item["attachments"][0].as_str()).unwrap();
    let url = desktop.api(json!({"type": "attachment", "id": id, "name": name}));
    assert_eq!(url, "data:text/plain;charset=utf-8;base64,PHNjcmlwdD4=");
    let shown = desktop.pan(&["conv", "show", id]);
    assert!(shown.contains("(attached: page-") && shown.contains("│ from the shell"), "{shown}");
    assert!(desktop.pan(&["conv", "export", id]).contains("$ echo from the shell\nfrom the shell"));
}
