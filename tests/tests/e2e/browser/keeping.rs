//! Where a conversation is safe, and disk use, forgetting and leaving on the Machines page.

use pan_tests::browser::{Browser, role, with};
use pan_tests::eventually;

use crate::support::{Written, mesh};

#[test]
fn the_dashboard_shows_what_is_kept_and_forgets_erases_and_leaves() {
    let ([laptop, desktop], browser) = (mesh(["laptop", "desktop"]), Browser::start());
    let diary = laptop.folder("diary");
    laptop.pan(&["vault", "exclude", diary.to_str().unwrap()]);
    Written::new(&laptop, &diary, "dear diary");
    Written::new(&laptop, laptop.folder("shop"), "add a basket");
    laptop.sync();

    let tab = browser.open(&laptop.status().url);
    tab.resize(1280, 2400);
    tab.click(&with("nav a", "dear diary"));
    tab.sees(&role("link", "Only here"));
    tab.click(&with("nav a", "add a basket"));
    tab.click(&role("link", "On laptop, desktop"));
    tab.sees(&with("main", "The lid can be closed."));
    tab.sees(&with(&with(".sharing .entry", "shop"), "KB · 1 conversation"));

    let forget = || {
        tab.push("Forget shop");
        tab.push("Forget");
        tab.sees(&with(".forgotten", "Erased here in 30 days · Still on laptop, desktop"));
    };
    forget();
    eventually("it is hidden on the desktop", || desktop.list().is_empty());
    tab.audit();
    tab.push("Undo forgetting add a basket");
    tab.gone(".forgotten");
    forget();
    tab.push("Erase here now…");
    tab.push("Erase");
    tab.sees(&with(".forgotten", "Erased on laptop · Still on desktop"));
    desktop.pan(&["vault", "gc", "--now"]);
    tab.sees(&with(".forgotten", "Erased everywhere"));

    tab.push("Actions for laptop");
    tab.click(&role("menuitem", "Leave…"));
    tab.sees(&with("[aria-label='Only here']", "dear diary"));
    tab.audit();
    tab.push("Leave");
    eventually("the desktop knows", || desktop.status().peers.is_empty());
    tab.click("[aria-label=Exclusions] button");
    tab.sees(&with("main", "Keep the lid open. There is no other machine or store"));
}
