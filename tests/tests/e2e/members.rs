//! Removing a stolen machine, changing keys and names.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Machine, eventually};
use serde_json::{Value, json};

use crate::support::{Written, mesh, reunite, texts};

fn state_of(here: &Machine, name: &str) -> Value {
    let rows: Vec<Value> = here.pan_json(&["vault", "machines"]);
    rows.into_iter().find(|row| row["name"] == name).map_or(Value::Null, |row| row["state"].clone())
}

#[test]
fn a_stolen_laptop_is_shut_out_and_its_later_work_waits_to_be_adopted() {
    let [desktop, laptop, spare] = mesh(["desktop", "laptop", "spare"]);
    let work = Written::new(&laptop, laptop.folder("shop"), "before the theft");
    laptop.sync();
    laptop.down();
    spare.down();

    assert!(desktop.pan_fails(1, &["vault", "remove", "laptop"]).contains("--yes"));
    assert!(desktop.pan_fails(1, &["vault", "remove", "lapto", "-y"]).contains("spare ("));
    assert!(desktop.pan_fails(1, &["vault", "remove", "desktop", "-y"]).contains("vault leave"));
    let removal: Value = desktop.pan_json(&["vault", "remove", "Laptop", "--yes"]);
    assert_eq!(removal, json!({"name": "laptop", "untold": ["spare"]}));
    let secret = Written::new(&desktop, desktop.folder("plans"), "after the removal");
    desktop.down();

    // The spare has not heard, and takes what the thief writes.
    spare.up();
    work.add_turn("by the thief");
    reunite(&laptop, &spare);
    spare.pan(&["vault", "rotate-key"]);
    assert_eq!(texts(&spare, &work.id, "user").len(), 2);

    reunite(&desktop, &spare);
    for machine in [&desktop, &spare] {
        assert_eq!(state_of(machine, "laptop"), "removed");
        eventually("only its earlier work shows", || {
            texts(machine, &work.id, "user") == ["before the theft"]
        });
        assert_eq!(texts(machine, &secret.id, "user"), ["after the removal"]);
    }
    eventually("the laptop is told", || laptop.pan(&["status"]).contains("was removed"));
    laptop.sync();
    assert_eq!(laptop.list().len(), 1);

    let browser = Browser::start();
    let tab = browser.open(&desktop.status().url.replace("/#", "/machines#"));
    tab.sees(&with(&with("main li", "laptop"), "set aside"));
    tab.push("Actions for laptop");
    tab.click(&role("menuitem", "Adopt its work…"));
    tab.audit();
    tab.push("Adopt");
    eventually("the spare shows it too", || texts(&spare, &work.id, "user").len() == 2);

    // It was found again, and comes back as a new machine.
    laptop.pan(&["vault", "new-identity", "found"]);
    let peer = desktop.status().listen.to_string();
    laptop.pan(&["vault", "join", &desktop.invite().code, "--peer", &peer, "--yes"]);
    laptop.conversation(&secret.id);

    tab.push("Actions for spare");
    tab.click(&role("menuitem", "Rename…"));
    tab.enter(&role("textbox", "Name"), "found");
    tab.push("Rename");
    tab.sees(&with("[role=alert]", "Another machine is named"));
    tab.enter(&role("textbox", "Name"), "attic");
    tab.push("Rename");
    eventually("the spare has its new name", || spare.status().machine == "attic");
    spare.down();
    assert_eq!(spare.status().machine, "attic");

    tab.push("Actions for attic");
    tab.click(&role("menuitem", "Remove…"));
    tab.push("Remove");
    tab.sees(&with(&with("main li", "attic"), "Removed"));
    tab.audit();
}
