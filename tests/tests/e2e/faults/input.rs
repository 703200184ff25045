//! Awkward messages arrive whole, and mistakes get a clear error and change nothing.

use std::fs;
use std::time::Duration;

use pan_tests::{Harness, Machine, Run, files_under, for_each_harness, signal, write};
use rustix::process::Signal;
use serde_json::json;

use crate::conformance::attachments::PNG;
use crate::conformance::rig::{Rig, assert_holds};

const MINUTE: Duration = Duration::from_secs(60);

for_each_harness!(a4_t5_long_and_awkward_prompts_arrive_whole);

fn a4_t5_long_and_awkward_prompts_arrive_whole(harness: Harness) {
    let rig = Rig::new(harness);
    let talk = rig.begin(&[]);
    let long: String =
        (0..20_000).map(|number| format!("é {number:06}\n")).chain(["end".into()]).collect();
    assert!(long.len() > 200_000);
    let awkward = [
        "one\u{2028}two\u{2029}three",
        "--help \"$(touch ran)\" '`touch ran`' \\ %s",
        "/no-such/path is broken",
        "!touch ran",
        "red \x1b[31mtext\x1b]0;title\x07",
    ];
    for text in awkward.into_iter().chain([&*long]) {
        rig.machine.pan_command(&["conv", "send", &talk.id, "-"]).run_with(text, MINUTE).success();
        talk.finish();
        assert!(rig.model().last_request().contains(text), "{text:.50} did not arrive whole");
        assert_eq!(talk.item("user", text)["text"], text);
        talk.item("assistant", text);
    }
    assert!(!rig.has("ran"));
    assert!(!talk.prints("show", &[]).contains(['\x1b', '\x07']));
}

#[test]
fn a_message_that_cannot_be_stored_is_refused() {
    let rig = Rig::new(Harness::Pi);
    let folder = rig.machine.pan_home().join("pending");
    write(&folder, "");
    let new = rig.machine.pan_fails(1, &["conv", "new", "--harness", "pi", "refused-words"]);
    assert!(new.contains("not begun") && rig.machine.list().is_empty(), "{new}");
    fs::remove_file(folder).unwrap();
    let talk = rig.begin(&[]);
    talk.turn("first");
    let blocked = rig.machine.pan_home().join(format!("pending/{}.json", talk.id));
    fs::create_dir_all(&blocked).unwrap();
    assert_holds(talk.refuses("send", &["refused-words"]), &["not accepted", "pending"]);
    assert_eq!(talk.live()["queue"], json!([]));
    fs::remove_dir(&blocked).unwrap();
    talk.turn("second");
    assert!(!rig.model().last_request().contains("refused-words"));
}

#[test]
fn a_bad_new_conversation_is_refused_and_leaves_none() {
    let rig = Rig::new(Harness::Pi);
    let [big, plain] = ["big", "plain"].map(|name| rig.folder.join(name).display().to_string());
    write(&big, vec![0; (5 << 20) + 1]);
    write(&plain, "text");
    let nine = ["--attach", &plain].repeat(9);
    let cases: [(&[&str], &[&str]); 13] = [
        (&["--harness", "emacs"], &["emacs", "claude-code"]),
        (&["--agent", "nobody"], &["nobody", "claude-code"]),
        (&["--harness", "pi", "--agent", "codex"], &["--harness", "--agent"]),
        (&["--mode", "wild"], &["wild", "edits"]),
        (&["--thinking", "maybe"], &["maybe", "on, off"]),
        (&["--skill", "baking"], &["NAME=on"]),
        (&["--cwd", "nowhere"], &["nowhere"]),
        (&["--cwd", &plain], &["plain", "folder"]),
        (&["--attach", "missing.png"], &["missing.png", "No such file"]),
        (&["--attach", "."], &["Is a directory"]),
        (&["--attach", &big], &["big", "5 MiB"]),
        (&nine, &["at most 8"]),
        (&["  "], &["empty"]),
    ];
    for (flags, words) in cases {
        assert_holds(rig.machine.pan_fails(1, &[&["conv", "new"], flags].concat()), words);
    }
    let too_long = "a".repeat(1_000_001);
    let output = rig.machine.pan_command(&["conv", "new", "-"]).run_with(&too_long, MINUTE);
    assert_holds(output.exits(1).stderr.replace(',', ""), &["1000000"]);
    let binary = rig.machine.command(&["sh", "-c", r"printf '\377' | pan conv new -"]).run();
    assert_holds(binary.exits(1).stderr, &["UTF-8"]);
    assert_holds(rig.machine.pan_fails(1, &["agents", "nobody"]), &["nobody"]);
    let message = json!({ "text": "hi", "attachments": [{ "name": "never-stored.txt" }] });
    let begun = rig.machine.try_api(json!({ "type": "new", "beginning": { "message": message } }));
    assert_holds(begun.unwrap_err(), &["never-stored.txt"]);
    assert!(rig.machine.list().is_empty() && rig.processes().is_empty());

    for verb in ["send", "answer", "run"] {
        rig.machine.pan_fails(2, &["conv", verb, "nothing", "text"]);
    }
    for verb in ["wait", "approve", "deny", "queue", "set", "stop", "close", "restart"] {
        rig.machine.pan_fails(2, &["conv", verb, "nothing"]);
    }
}

#[test]
fn a_bad_command_leaves_a_conversation_as_it_was() {
    let rig = Rig::new(Harness::Pi);
    let talk = rig.begin(&["--model", "standin/alpha", "hello"]);
    let setup = talk.finish()["setup"].take();
    let cases: [(&str, &[&str], &[&str]); 14] = [
        ("send", &[], &["nothing to send"]),
        ("send", &[""], &["empty"]),
        ("wait", &["--timeout", "soon"], &["seconds"]),
        ("wait", &["--timeout=-1"], &["seconds"]),
        ("approve", &[], &["No card"]),
        ("answer", &["--card", "7", "yes"], &["Card 7"]),
        ("queue", &["--edit", "first", "text"], &["first", "key"]),
        ("queue", &["--edit", "77", "text"], &["queue"]),
        ("queue", &["--remove", "77"], &["queue"]),
        ("set", &["--agent", "codex"], &["Codex"]),
        ("set", &["--effort", "herculean"], &["herculean", "high"]),
        ("set", &["--model", ""], &["model"]),
        ("run", &["exit 3"], &["exited with 3"]),
        ("run", &[" "], &["command"]),
    ];
    for (verb, flags, words) in cases {
        assert_holds(talk.refuses(verb, flags), words);
    }
    let send = |attachment| {
        let message = json!({ "text": "hi", "attachments": [attachment] });
        rig.machine
            .try_api(json!({ "type": "send", "id": talk.id, "message": message, "steer": false }))
    };
    assert!(send(json!({ "name": "../../../config.toml" })).is_err());
    assert!(send(json!({ "name": "note.txt", "data": "not base 64" })).is_err());
    send(json!({ "name": "../escaped", "data": "aGk=" })).unwrap();
    talk.finish();
    let mut files = files_under(rig.machine.pan_home());
    files.retain(|file| file.to_string_lossy().contains("escaped"));
    assert!(
        matches!(&files[..], [file] if file.parent().unwrap().ends_with("attachments")),
        "{files:?}"
    );
    let outside = json!({ "type": "attachment", "id": talk.id, "name": "../../../config.toml" });
    assert!(rig.machine.try_api(outside).is_err());

    // An agent may know models that it does not list, so only it can refuse one.
    rig.machine.try_pan(&["conv", "set", &talk.id, "--model", "standin/omega"]);
    talk.wait_for_live("the model is as before", |live| live["setup"] == setup);
    assert_eq!(talk.turn("still fine").model(), "alpha");
    assert_eq!(talk.pan("stop", &[])["holder"], "pan");
    for _ in 0..2 {
        assert_eq!(talk.pan("close", &[])["state"], "stopped");
    }

    fs::rename(&rig.folder, rig.folder.with_file_name("moved")).unwrap();
    assert_holds(talk.refuses("restart", &[]), &[rig.folder.to_str().unwrap()]);
}

#[test]
fn an_image_for_a_model_that_cannot_see_is_left_out_with_a_note() {
    let rig = Rig::new(Harness::Pi);
    let talk = rig.begin(&["--issue", "SHOP-7"]);
    assert_eq!(talk.row()["issue"], "SHOP-7");
    let image = rig.folder.join("sign.png");
    write(&image, PNG);
    let send = ["conv", "send", &talk.id, "look", "--attach", image.to_str().unwrap()];
    assert_holds(rig.machine.try_pan(&send).success().stderr, &["cannot see", "sign.png"]);
    talk.finish();
    assert_eq!(rig.model().request_for("look").images(), 0);
}

#[test]
fn a_mistake_in_the_agents_settings_is_named() {
    let machine = Machine::new("laptop");
    machine.up();
    machine.down();
    let file = machine.pan_home().join("config.toml");
    let good = fs::read_to_string(&file).unwrap();
    let cases: [(&str, &[&str]); 8] = [
        ("mode = 'wild'", &["wild", "edits"]),
        ("idle_seconds = -1", &["idle_seconds"]),
        ("notify = 7", &["notify"]),
        ("agent = 'nobody'", &["nobody"]),
        ("[agents.work]\nmodel = 'm'", &["work", "harness"]),
        ("[agents.work]\nharness = 'emacs'", &["emacs"]),
        ("[agents.work]\nharness = 'pi'\nenv = { KEY = 1 }", &["KEY"]),
        ("[agents.work]\nharness = 'pi'\nmodle = 'm'", &["modle"]),
    ];
    for (toml, words) in cases {
        machine.configure(toml);
        let refusal = machine.pan_fails(1, &["conv", "new"]);
        assert_holds(&refusal, words);
        assert_holds(&refusal, &["config.toml"]);
        write(&file, &good);
        machine.pan(&["down"]);
    }
}

#[test]
fn a_notify_command_that_fails_or_hangs_holds_nothing_up() {
    let machine = Machine::new("laptop");
    machine
        .configure(r#"notify = 'echo "$PAN_TITLE" >> ~/told; [ -e ~/hang ] && sleep 600; exit 9'"#);
    machine.up();
    let title = "$(touch ran); `touch ran`";
    let talk = machine.begin(Harness::Pi, machine.home().path(), &[title]);
    talk.finish();
    write(machine.home().path().join("hang"), "");
    for text in ["second", "third"] {
        talk.turn(text);
    }
    pan_tests::eventually("each turn was told of", || {
        fs::read_to_string(machine.home().path().join("told"))
            .is_ok_and(|told| told == format!("{title}\n").repeat(3))
    });
    assert!(!machine.home().path().join("ran").exists());
}

#[test]
fn a_hook_is_silent_and_succeeds_whatever_happens() {
    let machine = Machine::new("laptop");
    let hook = |harness: &str, input: &str| {
        let output = machine.pan_command(&["hook", harness]).run_with(input, MINUTE).success();
        assert_eq!((&*output.stdout, &*output.stderr), ("", ""));
    };
    hook("claude-code", "{}");
    assert!(!machine.pan_home().join("node.sock").exists());

    let pid = machine.up().pid;
    let stranger = json!({ "hook_event_name": "Stop", "session_id": "../nobody" }).to_string();
    for harness in ["claude-code", "codex", "pi", "opencode", "emacs"] {
        ["", "not JSON", "[]", &stranger].into_iter().for_each(|input| hook(harness, input));
    }
    signal(pid, Signal::STOP);
    hook("claude-code", &stranger);
    signal(pid, Signal::CONT);
    assert_eq!((machine.status().pid, machine.list().len()), (pid, 0));
}
