//! The run mode's selector, the shelf, and their slash commands.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Harness, Machine};

use super::{MESSAGE, address_of, send};

#[test]
fn a_mission_is_started_stopped_and_resumed_and_prompts_are_deferred() {
    let (laptop, browser) = (Machine::new("laptop"), Browser::start());
    laptop.up();
    let (model, it) = (laptop.model(), laptop.begin(Harness::Pi, laptop.folder("shop"), &[]));
    let tab = browser.open(&address_of(&laptop, &it.id));
    for reply in
        ["Mission tasks:\n- [x] sweep\n- [ ] paint", "HOLD: paint", "Mission tasks:\n- [x] paint"]
    {
        model.answer("This is a mission", reply);
    }
    tab.fill(MESSAGE, "Open the shop");
    tab.push("Run mode: Manual");
    tab.click(&with("[role=menuitemradio]", "Mission"));
    tab.holds(&role("textbox", "Goal"), "Open the shop");
    tab.audit();
    tab.push("Start");
    tab.sees(&with(".unattended li[data-done=false]", "paint"));
    tab.holds(MESSAGE, "");
    it.wait_for_draft("holding paint");
    tab.push("Stop");
    tab.sees(&with(".unattended output", "Paused"));

    for prompt in ["water the plants", "feed the cat"] {
        send(&tab, &format!("/defer 30m {prompt}"));
        tab.sees(&with(".unattended li", prompt));
        tab.holds(MESSAGE, "");
    }
    tab.audit();
    tab.push("Resume");
    tab.sees(&with(".unattended output", "Done"));
    let on_shelf = |prompt, button| {
        tab.click(&format!("{} >> {}", with(".unattended li", prompt), role("button", button)));
    };
    on_shelf("feed the cat", "Cancel this resume");
    tab.gone(&with(".unattended li", "feed the cat"));
    on_shelf("water the plants", "Fire on reopening");
    tab.sees(&with(".unattended li", "On reopening"));
    assert!(model.requests_with("water the plants").is_empty());
    tab.reload();
    tab.sees(&with("article", "echo: water the plants"));
    tab.push("Back to Manual");
    tab.gone(".unattended");

    send(&tab, "!touch begun; sleep 600");
    pan_tests::eventually("the command runs", || laptop.folder("shop").join("begun").exists());
    tab.push("Cancel command");
    tab.sees(&with(".shell-run", "stopped"));
}
