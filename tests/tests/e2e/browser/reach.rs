//! Adding a keeper and an SSH host on the Machines page.

use pan_tests::Machine;
use pan_tests::browser::{Browser, role, with};

use super::terminals::shows;

#[test]
fn a_keeper_is_invited_and_an_ssh_host_is_added_in_a_terminal() {
    let [laptop, desktop, nas] = ["laptop", "desktop", "nas"].map(Machine::new);
    nas.configure("keeper = true");
    laptop
        .home()
        .install_script("ssh", r#"for word; do :; done; echo "${word##*exec}" >&2; exit 255"#);
    let (browser, url) = (Browser::start(), laptop.up().url);
    let tab = browser.open(&url.replace("/#", "/machines#"));

    tab.push("Invite a keeper");
    tab.push("Make a code");
    let code = tab.text(&role("status", "Code"));
    tab.audit();
    nas.up();
    nas.pan(&["vault", "join", &code, "--peer", &laptop.status().listen.to_string()]);
    tab.sees(&with("[role=dialog]", "It is a keeper"));
    tab.push("Done");
    tab.sees(&with(&with("main li", "nas"), "Keeper"));

    // A machine that was taken for a keeper does not get the key.
    for button in ["Invite a keeper", "Make a code", "Join it from here", "Next"] {
        tab.push(button);
    }
    tab.enter(&role("textbox", "Address"), &desktop.up().listen.to_string());
    tab.enter(&role("textbox", "Code"), &desktop.invite().code);
    tab.push("Join");
    tab.sees(&with("[role=dialog] [role=alert]", "is not a keeper"));
    tab.press("Escape");

    tab.push("Add an SSH host");
    tab.enter(&role("textbox", "Host"), "-v");
    tab.sees(&with("[role=dialog]", "not a host for ssh"));
    tab.enter(&role("textbox", "Host"), "box");
    tab.audit();
    tab.push("Connect");
    shows(&tab, "pan tunnel --pair --keeper");
    shows(&tab, "ssh could not log in to box");

    let on_keeper = browser.open(&nas.status().url.replace("/#", "/machines#"));
    on_keeper.sees(&with(&with("main li", "laptop"), "Online"));
    assert_eq!(on_keeper.count(&role("button", "Invite")), 0);
}
