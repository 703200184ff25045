//! `pan conv move`.

use std::fs;

use pan_tests::{Harness, Remote, eventually, write};
use serde_json::json;

use super::{allow, controls};
use crate::support::{do_some_work, mesh, texts};

#[test]
fn a_move_survives_refusals_and_a_cut_and_then_needs_the_laptop_no_more() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let remote = Remote::new("shop");
    let checkout = laptop.clone_of(&remote, "shop");
    do_some_work(&checkout);
    let talk = laptop.begin(Harness::Pi, checkout.path(), &[]);
    talk.turn("almond");
    talk.hold("long");

    let refusal = |more: &[&str]| talk.refuses("move", &[&["--to", "desktop"], more].concat());
    assert!(refusal(&["--stop"]).contains("`pan remote allow laptop` on desktop"));
    allow(&desktop, &laptop);
    assert!(refusal(&["--stop"]).contains("desktop has no checkout"));
    assert!(refusal(&["--clone"]).contains("--wait"));
    let unplanned =
        json!({"type": "move", "id": talk.id, "to": "desktop", "arrival": {}, "stop": true});
    assert!(laptop.try_api(unplanned).unwrap_err().to_string().contains("no checkout"));
    assert_eq!(talk.row()["state"], "running");

    // The desktop dies while it clones, and the laptop cannot know how far it came.
    let (gate, git) = (desktop.home().path().join("gate"), which::which("git").unwrap());
    let stall = r#"case " $* " in *" clone "*) [ ! -e "$G" ] || {
        echo reached > "$G"; while [ -e "$G" ]; do sleep 0.1; done; exit 1; } ;; esac"#;
    let script = format!("G='{}'\n{stall}\nexec '{}' \"$@\"", gate.display(), git.display());
    desktop.home().install_script("git", &script);
    write(&gate, "");
    let failure = std::thread::scope(|scope| {
        let moving = scope.spawn(|| refusal(&["--clone", "--stop"]));
        eventually("the desktop clones", || !fs::read(&gate).unwrap().is_empty());
        desktop.kill();
        fs::remove_file(&gate).unwrap();
        desktop.up();
        moving.join().unwrap()
    });
    assert!(failure.contains("The move to desktop is not confirmed"), "{failure}");
    laptop.down();
    laptop.up();
    assert!(talk.refuses("send", &["a second writer"]).contains("is not confirmed"));
    laptop.resume(&talk.id, &[]);
    talk.hold("again");
    talk.pan("defer", &["3h", "look again"]);

    eventually("the desktop is back", || controls(&laptop, &desktop));
    let moved = talk.pan("move", &["--to", "desktop", "--clone", "--stop", "--mode", "full"]);
    assert_eq!((&moved["id"], &moved["machine"]), (&json!(talk.id), &json!("desktop")));
    assert_eq!((&moved["local"], &moved["controllable"]), (&json!(false), &json!(true)));
    assert!(refusal(&[]).contains("on desktop already"));
    laptop.kill();

    let there = desktop.supervised(&talk.id);
    assert_eq!(there.finish()["setup"]["mode"]["value"], "full");
    assert_eq!(there.live()["resumes"][0]["trigger"], "time");
    let requests = desktop.model().requests_with("carry on");
    assert!(requests.len() == 1 && requests[0].contains("echo: almond"));
    assert_eq!(desktop.checkout(moved["cwd"].as_str().unwrap()).state(), checkout.state());
    assert_eq!(desktop.list().len(), 1);
    assert_eq!(texts(&desktop, &talk.id, "user")[..3], ["almond", "HOLD: long", "HOLD: again"]);

    // It can be fetched back by the machine that it goes to, which needs no permission of its own.
    laptop.up();
    laptop.wait_until_connected(&desktop);
    laptop.sync();
    talk.pan("move", &["--to", "laptop", "butter"]);
    talk.finish();
    assert!(laptop.model().request_for("butter").contains("carry on"));
    there.wait_until("machine", "laptop");
    assert_eq!(laptop.list().len(), 1);
}
