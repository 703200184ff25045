//! Driving another machine from a phone, through the user's own HTTPS proxy.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Harness, Machine, Proxy, Remote, eventually};
use serde_json::{Value, json};

use super::send;

#[test]
fn a_phone_behind_a_proxy_starts_answers_and_moves_another_machines_conversation() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::asking("desktop"));
    desktop.configure("agent = \"pi\"");
    let (status, browser) = (laptop.up(), Browser::start());
    desktop.up();
    laptop.pair(&desktop);
    let remote = Remote::new("shop");
    let there = desktop.clone_of(&remote, "shop");
    desktop.agent(Harness::Pi).trust(there.path());
    desktop.pan(&["project", "add", there.path().to_str().unwrap()]);

    let own = browser.open(&desktop.status().url.replace("/#", "/machines#"));
    own.click(&role("switch", "Allow laptop"));
    eventually("the laptop is allowed", || {
        desktop.pan_json::<Value>(&["remote", "status"])["machines"][0]["allowed"] == true
    });
    own.fill(&role("textbox", "Proxy host"), "desktop.example");
    own.push("Save");
    own.push("Show sign-in code");
    own.push("Copy link");
    assert!(own.clipboard().starts_with("https://desktop.example/#token="));
    own.audit();

    let proxy = Proxy::to(&laptop, status.url.split_once("/#").unwrap().0);
    let tab = browser.open(&format!("https://{}/", proxy.host()));
    tab.sees("text=answers only its own pages");
    let link = laptop.pan_json::<Value>(&["remote", "proxy", &proxy.host()])["link"].take();
    let tab = browser.tab();
    tab.resize(390, 800);
    tab.visit(link.as_str().unwrap());
    tab.push("Machine: laptop");
    tab.click(&role("menuitemradio", "desktop"));
    tab.push("Folder: No project");
    tab.click(&with("[role=option]", "shop"));
    tab.sees(&with(".whereto", "Local"));
    send(&tab, "RUN: echo made > made.txt");
    tab.sees("text=Runs on desktop");
    tab.sees(&with("section", "echo made"));
    tab.audit();
    tab.click("button:has-text('Allow'):not([disabled]) >> nth=0");
    tab.sees(&with("article", "done"));
    assert_eq!(there.read("made.txt"), "made\n");

    tab.resize(1280, 800);
    tab.click(&role("radio", "Terminal"));
    tab.sees(&with(".xterm-rows", "made.txt"));
    tab.push("Close native CLI");
    tab.sees(&role("button", "Open native CLI"));
    tab.click(&role("radio", "Conversation"));

    tab.menu("nav a[href^='/conversations/'] >> nth=0");
    tab.click(&role("menuitem", "Move to another machine…"));
    tab.push("Clone it");
    tab.fill(&role("textbox", "Message"), "butter");
    tab.audit();
    tab.push("Move");
    tab.sees(&with("article", "echo: butter"));
    tab.gone("text=Runs on desktop");
    let row = &laptop.api(json!({"type": "list", "filter": {}}))["conversations"][0];
    assert_eq!(laptop.checkout(row["cwd"].as_str().unwrap()).read("made.txt"), "made\n");
}
