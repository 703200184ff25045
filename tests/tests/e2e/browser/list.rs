//! The sidebar, tabs, the palette, search, and what can be done to a conversation.

use pan_tests::browser::{Browser, Tab, role, with};
use pan_tests::{Generator, Harness, Machine, eventually};

use super::{address_of, conversation};
use crate::support::mesh;

#[test]
fn a_long_list_is_fetched_as_it_is_shown_and_walked_by_key_tab_and_palette() {
    let laptop = Machine::new("laptop");
    let (mut generator, shop) = (Generator::new(1), laptop.folder("shop"));
    for _ in 0..150 {
        generator.conversation(&laptop, Harness::Codex, &shop, 1);
    }
    let url = laptop.up().url;
    laptop.sync();
    let rows = laptop.list();
    laptop.pan(&["conv", "rename", &rows[149].id, "The very first"]);
    let link = |area: &str, index: usize| format!("{area} a[href$='{}']", rows[index].id);
    let current = |area: &str, index: usize| format!("{}[aria-current=page]", link(area, index));

    let browser = Browser::start();
    let tab = browser.open(&url);
    tab.sees(&link("main", 0));
    tab.sees(&link("nav", 4));
    assert_eq!(tab.count(&link("nav", 5)), 0);
    tab.audit();
    tab.push("Show 50 more");
    tab.sees(&link("nav", 5));
    tab.wheel(".side-list", 20_000);
    tab.sees(&link("nav", 54));
    assert!(tab.count("nav a") < 50, "only the rows in view are drawn");

    // Walking the list leaves one tab, and every other way in adds one.
    for (key, index) in [("j", 0), ("j", 1), ("j", 2), ("k", 1)] {
        tab.press(key);
        tab.sees(&current("nav", index));
    }
    tab.press("Control+k");
    tab.enter(&role("combobox", "Command palette"), "very first");
    tab.sees(&with("[role=option][aria-selected=true]", "The very first"));
    tab.audit();
    tab.press("Enter");
    tab.sees(&current(".tabs", 149));
    command(&tab, "light and dark");
    tab.reload();
    tab.sees("html[data-theme=dark] article");
    assert_eq!(tab.count(".tabs a"), 2);
    tab.audit();
    tab.press("Alt+]");
    tab.sees(&current(".tabs", 1));
    tab.press("Alt+w");
    tab.sees(&current(".tabs", 149));

    // Imported history is not in the Inbox.
    tab.push("Close tab: The very first");
    tab.sees(&role("heading", "Nothing is under way"));

    tab.resize(390, 800);
    tab.push("Show the sidebar");
    tab.audit();
    tab.click(&with("nav a", "Machines"));
    tab.click(&role("switch", "Share shop"));
    tab.sees(&with(".entry", "Kept back"));
    tab.audit();

    // A short id leaves no tab of its own.
    let tab = browser.open(&url.replace("/#", &format!("/conversations/{}#", &rows[3].id[..8])));
    tab.sees(&current(".tabs", 3));
    assert_eq!(tab.count(&format!(".tabs a[href$='{}']", &rows[3].id[..8])), 0);
}

#[test]
fn a_conversation_is_renamed_filed_exported_and_deleted_with_undo() {
    let laptop = Machine::new("laptop");
    let session = conversation(&laptop, 1, "Projects", ["Marzipan is in stock".into()]).session_id;
    let garden = conversation(&laptop, 2, "garden", []).session_id;
    laptop.up();
    laptop.sync();
    let kept = laptop.supervised(&laptop.conversation(&session).id);
    let (listed, item) = (with("nav a", "<b>Sweets</b>"), |name| role("menuitem", name));

    let browser = Browser::start();
    let tab = browser.open(&address_of(&laptop, &session));
    tab.click("h1 button");
    tab.enter(&role("textbox", "Title"), "<b>Sweets</b>");
    tab.press("Enter");
    tab.menu(&listed);
    tab.audit();
    tab.click(&item("Link an issue…"));
    tab.enter(&role("combobox", "Issue"), "https://example.com/shop/issues/42");
    tab.press("Enter");
    tab.sees(&with("header a[href$='issues/42']", "#42"));
    assert_eq!(tab.title(), "<b>Sweets</b> · pan");

    tab.sees(&with("nav button", "No project"));
    tab.push("Move to project…");
    tab.click(&with("[role=option]", "garden"));
    tab.sees(&with(".crumb", "garden"));
    tab.gone(&with("nav button", "No project"));

    tab.push("Actions");
    assert!(tab.download(&item("Export as Markdown")).contains("Marzipan is in stock"));
    command(&tab, "copy link");
    tab.sees(&with(".toast", "Link copied"));
    assert_eq!(tab.clipboard(), tab.address());

    command(&tab, "lock");
    tab.sees(&format!("{listed} [title=Locked]"));
    tab.gone(&format!("{} > button", with(".tab", "Sweets")));
    tab.press("Alt+w");
    tab.sees(&with(".toast", "Unlock the conversation to close its tab"));
    tab.menu(&with(".tabs a", "Sweets"));
    tab.sees(&with("[role=menuitem][aria-disabled=true]", "Delete"));
    tab.sees(&with("[role=menuitem][aria-disabled=true]", "Archive"));
    tab.click(&item("Unlock"));
    tab.gone("[title=Locked]");

    command(&tab, "archive");
    tab.gone(&listed);
    tab.sees(&role("button", "Archived 1"));
    assert_eq!(kept.row()["archived"], true);
    tab.push("Undo");
    tab.menu(&listed);
    tab.click(&item("Delete"));
    tab.gone(&listed);
    assert_eq!(laptop.list().len(), 1);
    tab.push("Undo");
    tab.click(&listed);
    tab.sees(&with("article", "Marzipan is in stock"));

    // A child sits under its parent, and leads back to it.
    let child = laptop.resume(&garden, &["--harness", "codex"]).id;
    let nested = format!("nav a.nested[href$='{child}']");
    tab.click(&nested);
    tab.sees("header a[title='Go to parent']");
    command(&tab, "parent");
    tab.sees("nav .family:has(> button) > [aria-current=page]");
    tab.audit();
    tab.click("nav .family > button");
    tab.gone(&nested);
}

#[test]
fn search_finds_every_machines_messages_and_filters_them() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    conversation(&laptop, 1, "shop", ["Call weighMarzipan in src/甘い物.rs".into()]);
    conversation(&desktop, 2, "garden", ["No marzipan grows here".into()]);
    desktop.sync();
    laptop.sync();
    let (here, there) = (with(".hit", "weighMarzipan"), with(".hit", "from desktop"));

    let browser = Browser::start();
    let tab = browser.open(&laptop.status().url.replace("/#", "/inbox#"));
    tab.sees(&role("heading", "Inbox"));
    tab.press("/");
    tab.enter("[type=search]:focus", "marzip");
    tab.sees(&format!("{there} mark"));
    tab.audit();
    for (filter, choice, hits) in [
        ("Machine", "desktop", [0, 1]),
        ("Project", "shop", [1, 0]),
        ("Agent", "Claude Code", [1, 1]),
        ("Agent", "Codex", [0, 0]),
        ("Date", "Past week", [1, 1]),
        ("Date", "Over a year ago", [0, 0]),
    ] {
        tab.push(filter);
        tab.click(&role("menuitemradio", choice));
        eventually("the hits are filtered", || [tab.count(&here), tab.count(&there)] == hits);
        tab.push(&format!("{filter}: {choice}"));
        tab.click(&role("menuitemradio", &format!("Any {}", filter.to_lowercase())));
        tab.gone("role=menu");
    }

    tab.enter("[type=search]", "甘い");
    tab.press("Enter");
    tab.sees(&with("article", "weighMarzipan"));
    assert!(tab.address().contains("?item="));
}

/// Runs the palette's first command for some words.
#[track_caller]
fn command(tab: &Tab<'_>, words: &str) {
    tab.gone("role=menu");
    tab.press("Control+k");
    tab.enter(&role("combobox", "Command palette"), words);
    tab.click("role=group[name='Commands'] >> [aria-selected=true]");
}
