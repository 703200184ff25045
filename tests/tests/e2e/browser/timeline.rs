//! Reading a conversation: long, live, hostile, or over a connection that drops.

use std::ops::RangeInclusive;

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Harness, Machine, eventually, eventually_some, write};

use super::{MESSAGE, address_of, conversation, say};

const TIMELINE: &str = "role=region[name='Timeline']";

fn numbered(numbers: RangeInclusive<u32>) -> impl Iterator<Item = String> {
    numbers.map(|number| format!("Message m{number}x"))
}

fn message(number: u32) -> String {
    with("article", &format!("m{number}x"))
}

#[test]
fn d3_a_long_conversation_opens_at_its_end_and_follows_only_a_reader_who_is_there() {
    let laptop = Machine::new("laptop");
    laptop.up();
    let browser = Browser::start();
    let tab = browser.tab();
    for length in [800, 10_000] {
        let mut transcript = conversation(&laptop, length.into(), "shop", numbered(1..=length));
        laptop.sync();
        tab.visit(&address_of(&laptop, &transcript.session_id));
        tab.sees(&message(length));

        for number in length + 1..=length + 20 {
            say(&mut transcript, numbered(number..=number));
            tab.sees(&message(number));
        }
        assert!(tab.count("article") < 80, "only the rows in view are drawn");

        // Far enough to pass the first page, without a row moving more than the wheel does.
        for _ in 0..22 {
            let first = tab.text("article p >> nth=8");
            let (row, step) = (with("article", &first), 300);
            let before = tab.top(&row);
            tab.wheel(TIMELINE, -step);
            assert!((tab.top(&row) - before - step).abs() <= 2, "{first} jumped");
        }

        let row = with("article", &tab.text("article p >> nth=10"));
        let before = tab.top(&row);
        say(&mut transcript, numbered(length + 21..=length + 30));
        laptop.sync();
        tab.enter("role=searchbox", &format!("m{}x", length + 30));
        tab.sees(".hit");
        assert_eq!(tab.top(&row), before, "new messages moved a reader who had scrolled up");

        // A fling to the top of what is loaded brings one more page, and not all of them.
        tab.wheel(TIMELINE, -1_000_000);
        tab.sees(&with(".share", "Showing the last"));
        let first = tab.text("article p >> nth=0");
        let number = first.rsplit('m').next().unwrap().trim_end_matches('x').parse::<u32>();
        assert!(number.unwrap() > length - 500, "it went to {first}");
        tab.push("Latest");
        tab.sees(&message(length + 30));
    }
}

#[test]
fn d5_a_hostile_message_runs_and_fetches_nothing() {
    let laptop = Machine::new("laptop");
    let hostile = "<script>alert(1)</script>\n\n<img src=x onerror=alert(2)>\n\n\
        [press](javascript:alert(3)) [local](/api) [fine](https://example.invalid/page)\n\n\
        ![pixel](//example.invalid/x.png) ![own](/assets/x.png)\n\n\
        ```html\n</span><img src=x onerror=alert(5)>\n```\n\n\x1b[31mred\x1b[0m text";
    let mut transcript = conversation(&laptop, 1, "shop", [hostile.to_owned()]);
    transcript.add_prompt(hostile);
    laptop.up();
    laptop.sync();
    laptop.pan(&["conv", "rename", &transcript.session_id, "<img src=x onerror=alert(4)>"]);

    let browser = Browser::start();
    let tab = browser.open(&address_of(&laptop, &transcript.session_id));
    let reply = with("article.is-assistant", "<script>alert(1)</script>");
    tab.sees(&reply);
    tab.sees(&with("h1", "<img src=x"));
    tab.sees(&with("article .hljs-attr", "onerror"));
    tab.click(&format!("{reply} >> {}", role("button", "Copy code")));
    tab.sees(&role("button", "Copied"));
    assert_eq!(tab.clipboard(), "</span><img src=x onerror=alert(5)>");
    tab.click(&format!("{reply} >> text=press"));
    tab.enter("role=searchbox", "onerror");
    tab.sees(&with(".hit", "onerror=alert(2)"));

    assert_eq!(tab.count("main :is(script, img), .hit img"), 0);
    assert_eq!(tab.text(&format!("{reply} a")), "fine");
    assert!(tab.text(&reply).contains("\nred text"));
}

#[test]
fn d6_a_page_cut_off_in_mid_turn_catches_up_unaided() {
    let laptop = Machine::new("laptop");
    let folder = laptop.folder("shop");
    laptop.up();
    let terminal = laptop.agent(Harness::ClaudeCode).open(&folder);
    terminal.submit("RUN: until [ -e go ]; do sleep 0.1; done");
    let row = eventually_some("the conversation is listed", || laptop.list().pop());

    let browser = Browser::start();
    let tab = browser.tab();
    tab.tunnel(&address_of(&laptop, &row.session_id));
    let working = with(".strip output", "Working");
    tab.sees(&with(".is-shelf .current", "until"));
    tab.sees(&working);

    tab.connect(false);
    tab.sees(&with("output", "Reconnecting"));
    write(folder.join("go"), "");
    eventually("the turn has ended", || laptop.conversation(&row.id).state != "running");
    let reply = "article p:text-is('done')";
    assert_eq!(tab.count(reply), 0);

    tab.connect(true);
    tab.sees(reply);
    tab.gone(&working);
    tab.gone("nav .dot.running");
    tab.gone(&with("output", "Reconnecting"));
    assert_eq!(tab.count("article.is-shelf"), 1);
    tab.gone(".is-shelf .current");
}

#[test]
fn a_message_is_found_quoted_bookmarked_and_returned_to() {
    let laptop = Machine::new("laptop");
    let transcript = conversation(&laptop, 1, "shop", numbered(1..=600));
    let url = laptop.up().url;
    laptop.sync();
    let id = laptop.conversation(&transcript.session_id).id;
    let bookmarks = || laptop.pan(&["conv", "bookmarks", &id, "--json"]);
    let outlined = format!("{}[aria-current]", message(300));

    let browser = Browser::start();
    let tab = browser.open(&url);
    tab.enter("role=searchbox", "m300x");
    tab.sees(&with(".hit mark", "m300x"));
    tab.press("Enter");
    tab.sees(&outlined);
    tab.audit();

    tab.select(&format!("{outlined} p"));
    tab.click(&with("button", "Quote in reply"));
    tab.holds(&format!("{MESSAGE}:focus"), "> Message m300x\n\n");

    tab.hover(&outlined);
    assert!(tab.top(&format!("{outlined} .actions")) >= tab.top(&outlined));
    tab.click(&format!("{outlined} >> {}", role("button", "Copy link")));
    tab.sees(&role("button", "Copied"));
    assert_eq!(tab.clipboard(), tab.address());
    let mark = format!("{outlined} >> {}", role("button", "Bookmark"));
    tab.click(&mark);
    tab.sees(".bookmarked");
    tab.click(&mark);
    tab.enter(&role("textbox", "Label"), "Halfway");
    tab.audit();
    tab.push("Rename");
    tab.gone(".bookmark-editor");
    tab.push("Latest");
    tab.sees(&message(600));
    tab.push("Bookmarks 1");
    tab.sees(&role("button", "Halfway"));
    tab.push("Edit label");
    tab.enter(&role("textbox", "Label"), "The middle");
    tab.press("Enter");
    tab.push("The middle");
    tab.sees(&outlined);
    assert!(bookmarks().contains("The middle"));
    tab.reload();
    tab.sees(&outlined);

    tab.push("Bookmarks 1");
    tab.push("Remove bookmark");
    tab.gone(&role("button", "The middle"));
    assert!(!bookmarks().contains("The middle"));
    tab.press("Escape");
    tab.gone(".bookmarked");
    tab.hover(&outlined);
    tab.click(&mark);
    tab.sees(".bookmarked");
    tab.click(&mark);
    tab.push("Remove");
    tab.gone(".bookmarked");

    tab.click("h1 button");
    tab.enter(&role("textbox", "Title"), "Counting");
    tab.press("Enter");
    tab.sees(&with("nav a", "Counting"));
    assert_eq!(laptop.conversation(&id).title, "Counting");
}

#[test]
fn a_hit_opens_at_its_message_when_only_a_few_long_ones_follow() {
    let laptop = Machine::new("laptop");
    let long = "A paragraph.\n\n".repeat(60);
    conversation(&laptop, 1, "shop", numbered(1..=40).chain([long.clone(), long]));
    let url = laptop.up().url;
    laptop.sync();

    let browser = Browser::start();
    let tab = browser.open(&url);
    tab.enter("role=searchbox", "m40x");
    tab.click(&with(".hit", "m40x"));
    tab.sees(&role("button", "Latest"));
    tab.sees(&message(40));
}

#[test]
fn folded_work_opens_with_its_diff_its_whole_output_and_its_image() {
    let laptop = Machine::new("laptop");
    let (agent, folder) = (laptop.agent(Harness::ClaudeCode), laptop.folder("shop"));
    let (note, picture) = (folder.join("note.txt"), folder.join("dot.gif"));
    write(
        &picture,
        b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;",
    );
    let session = agent.prompt(&folder, "RUN: seq 5000").session_id;
    for call in [
        format!(r#"Write {{"file_path":{note:?},"content":"marzipan\n"}}"#),
        format!(r#"Read {{"file_path":{picture:?}}}"#),
    ] {
        agent.prompt_again(&folder, &session, &format!("TOOL: {call}"));
    }
    laptop.up();
    laptop.sync();

    let browser = Browser::start();
    let tab = browser.open(&address_of(&laptop, &session));
    tab.sees("article img[src^='data:image/']");
    tab.push("Open image 1");
    tab.sees(".lightbox img");
    tab.press("Escape");
    tab.gone(".lightbox");
    tab.click(&with("article.is-tool button", "Write"));
    tab.sees(&with(".diff .added", "+marzipan"));
    assert_eq!(
        tab.count(&with("article.is-tool", "Bash")),
        0,
        "only a file and a capture are pinned"
    );
    tab.click(&with("article.is-shelf button", "Bash"));
    tab.click(&with("article.is-tool button", "Bash"));
    let last_lines = with("article pre", "4999 5000");
    tab.sees(&with("article pre", "1 2 3"));
    assert_eq!(tab.count(&last_lines), 0);
    tab.push("Show all");
    tab.sees(&last_lines);
    tab.audit();
}

#[test]
fn a_subagent_is_reached_from_its_call_and_from_the_header() {
    let laptop = Machine::new("laptop");
    let call = r#"TOOL: Agent {"description":"Look around","prompt":"Find the nougat"}"#;
    let session = laptop.agent(Harness::ClaudeCode).prompt(laptop.folder("shop"), call).session_id;
    laptop.up();
    laptop.sync();
    let its_prompt = "article :text-is('Find the nougat')";

    let browser = Browser::start();
    let tab = browser.open(&address_of(&laptop, &session));
    tab.click(&format!("article.is-tool >> {}", role("link", "Open subagent")));
    tab.sees(its_prompt);
    tab.click(&role("link", "Back to the conversation"));
    tab.gone(its_prompt);
    tab.push("Subagents 1");
    tab.click(&with("[role^=menuitem]", "Find the nougat"));
    tab.sees(its_prompt);
}
