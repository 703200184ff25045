//! Remote control and moving conversations, between real nodes.

mod moving;

use pan_tests::{Harness, Key, Machine, Remote, Run, eventually, eventually_some, signal, write};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Written, mesh};

/// Has `host` allow `guest`, and waits until that knows.
pub fn allow(host: &Machine, guest: &Machine) {
    host.pan(&["remote", "allow", guest.name()]);
    eventually("the machine can be controlled", || controls(guest, host));
}

fn controls(guest: &Machine, host: &Machine) -> bool {
    let machines = guest.pan_json::<Value>(&["remote", "status"])["machines"].take();
    let mut machines = machines.as_array().unwrap().iter();
    machines.any(|it| it["name"] == host.name() && it["controllable"] == true)
}

/// The reply of the desktop to a request from another machine, or the failure.
fn on_desktop(laptop: &Machine, mut request: Value) -> Value {
    request["on_machine"] = "desktop".into();
    laptop.try_api(request).unwrap_or_else(|failure| failure)
}

fn terminals(machine: &Machine) -> Vec<Value> {
    serde_json::from_value(machine.api(json!({"type": "terminals"}))).unwrap()
}

#[test]
fn s5_another_machines_agent_is_driven_as_this_ones_and_a_prompt_runs_once() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::asking("desktop"));
    laptop.up();
    desktop.up();
    laptop.pair(&desktop);
    let remote = Remote::new("shop");
    let (here, there) = (laptop.clone_of(&remote, "shop"), desktop.clone_of(&remote, "code/shop"));
    for (machine, checkout) in [(&laptop, &here), (&desktop, &there)] {
        machine.pan(&["project", "add", checkout.path().to_str().unwrap()]);
    }
    let new = ["conv", "new", "--machine", "desktop", "--harness", "claude-code", "almond"];
    let refusal = laptop.pan_fails(1, &new);
    assert!(refusal.contains("Run `pan remote allow laptop` on desktop."), "{refusal}");

    allow(&desktop, &laptop);
    let mut command = laptop.pan_command(&new);
    let row: Value = command.arg("--json").current_dir(here.path()).run().success().json();
    assert_eq!((&row["machine"], &row["local"]), (&json!("desktop"), &json!(false)));
    assert_eq!(row["cwd"], json!(there.path()));
    let talk = laptop.supervised(row["id"].as_str().unwrap());
    talk.finish();
    assert!(talk.prints("show", &[]).contains("echo: almond"));

    let card = talk.card("RUN: echo made > made.txt");
    assert_eq!(card["kind"], "approval");
    let inbox: Value = laptop.pan_json(&["inbox"]);
    assert_eq!((&inbox[0]["state"], &inbox[0]["controllable"]), (&json!("blocked"), &json!(true)));
    talk.pan("approve", &[]);
    talk.finish();
    assert_eq!(there.read("made.txt"), "made\n");
    assert!(talk.prints("run", &["echo fresh > fresh.txt; pwd"]).contains("code/shop"));
    let diff = laptop.api(json!({"type": "diff", "id": talk.id, "of": {"is": "uncommitted"}}));
    assert!(diff.to_string().contains("fresh.txt"), "{diff}");

    talk.hold("first");
    assert_eq!(talk.send("taken back"), "queued");
    let key = talk.live()["queue"][0]["key"].to_string();
    talk.pan("queue", &["--remove", &key]);
    assert_eq!(talk.pan("send", &["--steer", "steered"])["delivery"], "steered");
    desktop.model().release("first");
    talk.finish();
    assert!(!desktop.model().requests_with("steered").is_empty());
    talk.hold("second");
    assert_ne!(talk.pan("stop", &[])["state"], "running");

    // It is larger than any one frame of the replication protocol.
    let file = laptop.home().path().join("long.txt");
    write(&file, "a line\n".repeat(700_000));
    talk.pan("send", &["read it", "--attach", file.to_str().unwrap()]);
    talk.finish();
    assert!(desktop.model().last_request().contains("long-"));

    let pid = desktop.status().pid;
    signal(pid, Signal::STOP);
    let failure = talk.refuses("send", &["while frozen"]);
    signal(pid, Signal::CONT);
    assert!(failure.contains("desktop is not reachable. Nothing was sent."), "{failure}");
    laptop.wait_until_connected(&desktop);
    talk.send("after waking");
    talk.finish();
    assert_eq!(desktop.model().requests_with("after waking").len(), 1);
    for unsent in ["while frozen", "taken back"] {
        assert!(desktop.model().requests_with(unsent).is_empty(), "{unsent}");
    }

    talk.pan("set", &["--mode", "full"]);
    assert_eq!(talk.pan("close", &[])["state"], "stopped");
    laptop.down();
    laptop.up();
    eventually("the desktop is back", || controls(&laptop, &desktop));
    assert_eq!(talk.live()["setup"]["mode"]["value"], "full");
    assert!(laptop.model().requests().is_empty());
}

#[test]
fn a_controlling_machine_gets_only_what_is_listed_and_only_while_it_is_allowed() {
    let [desktop, laptop, tablet] = mesh(["desktop", "laptop", "tablet"]);
    let (shared, private) = (desktop.folder("code/notes"), desktop.folder("code/diary"));
    desktop.pan(&["vault", "exclude", private.to_str().unwrap()]);
    let [id, kept] = [(&shared, "walnut plain"), (&private, "walnut secret")]
        .map(|(folder, title)| desktop.conversation(&Written::new(&desktop, folder, title).id).id);
    laptop.conversation(&id);
    tablet.conversation(&id);
    let refusal = laptop.supervised(&id).refuses("run", &["true"]);
    assert!(refusal.contains("`pan remote allow laptop` on desktop"), "{refusal}");

    allow(&desktop, &laptop);
    assert!(tablet.supervised(&id).refuses("run", &["true"]).contains("allow tablet"));
    let private_ones = [
        json!({"type": "status"}),
        json!({"type": "sign_in_link"}),
        json!({"type": "proxy"}),
        json!({"type": "invite"}),
        json!({"type": "down"}),
        json!({"type": "list", "filter": {}}),
        json!({"type": "allow_remote", "machine": "tablet", "allowed": true}),
        json!({"type": "exclude", "what": {"by": "path", "name": private}, "excluded": false}),
    ];
    for request in private_ones {
        assert_eq!(
            on_desktop(&laptop, request)["message"],
            "That can be done only on desktop itself."
        );
    }
    for request in [
        json!({"type": "new", "beginning": {"cwd": private}}),
        json!({"type": "shell_terminal", "cwd": "code/diary"}),
        json!({"type": "targets", "cwd": "~/code/notes/../diary"}),
    ] {
        let refusal = on_desktop(&laptop, request).to_string();
        assert!(refusal.contains("excluded on desktop"), "{refusal}");
    }
    desktop.api(json!({"type": "shell_terminal", "id": kept}));
    let seen = [
        json!({"type": "projects"}),
        json!({"type": "folders", "typed": "~/code/"}),
        json!({"type": "mentions", "cwd": shared, "query": "walnut"}),
    ];
    let seen = json!([seen.map(|request| on_desktop(&laptop, request)), terminals(&laptop)]);
    let seen = seen.to_string();
    assert!(seen.contains("~/code/notes") && seen.contains("walnut plain"), "{seen}");
    assert!(!seen.contains("diary") && !seen.contains("secret"), "{seen}");

    // Its own terminal stays with a machine that takes the permission back, and a guest's goes.
    let own = desktop.api(json!({"type": "shell_terminal", "id": id}));
    eventually("the shell is listed", || terminals(&laptop).len() == 1);
    let opened = on_desktop(&laptop, json!({"type": "shell_terminal", "cwd": shared}));
    assert_eq!(opened["machine"], "desktop");
    assert!(terminals(&laptop).contains(&opened));
    let attach = |machine: &Machine| {
        let screen =
            machine.terminal(machine.home().path(), &["pan", "conv", "attach", &id, "--shell"]);
        screen.wait_for("Attached");
        screen.type_text(&format!("echo {}-in-$PWD", machine.name()));
        screen.press(Key::Enter);
        screen.wait_for(&format!("{}-in-/", machine.name()));
        screen
    };
    let mut screen = attach(&laptop);
    desktop.pan(&["remote", "deny", "laptop"]);
    screen.wait_for_exit();
    let left = eventually_some("the guest's shell ends", || {
        Some(terminals(&desktop)).filter(|all| all.len() == 2)
    });
    assert!(left.contains(&own));
    eventually("the laptop lists none", || terminals(&laptop).is_empty());

    desktop.pan(&["remote", "allow"]);
    eventually("the tablet lists the shell", || terminals(&tablet).len() == 1);
    let mut screen = attach(&tablet);
    on_desktop(&tablet, json!({"type": "shell_terminal", "cwd": shared}));
    laptop.pan(&["vault", "remove", "tablet", "--yes"]);
    screen.wait_for_exit();
    eventually("the removed member's shell ends", || terminals(&desktop).len() == 2);
}

#[test]
fn pairing_offers_remote_control_and_yes_alone_leaves_it_off() {
    let [laptop, desktop] = ["laptop", "desktop"].map(Machine::new);
    laptop.up();
    let address = desktop.up().listen.to_string();
    let allows =
        |machine: &Machine| machine.pan_json::<Value>(&["remote", "status"])["everyone"] == true;
    desktop.invite();
    assert!(!allows(&desktop));
    let code =
        desktop.pan_json::<Value>(&["vault", "invite", "--yes", "--allow-remote"])["code"].take();
    assert!(allows(&desktop));

    let join = ["pan", "vault", "join", code.as_str().unwrap(), "--peer", &address];
    let mut screen = laptop.terminal(laptop.home().path(), &join);
    screen.wait_for("Let your other machines run agents");
    screen.press(Key::Enter);
    assert_eq!(screen.wait_for_exit(), 0);
    assert!(!allows(&laptop));
    eventually("the desktop can be controlled", || controls(&laptop, &desktop));
    let instances = on_desktop(&laptop, json!({"type": "instances"}));
    assert_eq!(instances.as_array().unwrap().len(), Harness::ALL.len());
}
