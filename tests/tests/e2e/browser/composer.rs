//! Writing to a conversation: sending, the queue, the chips, attachments, commands and mentions.

use pan_tests::browser::{Browser, Tab, role, with};
use pan_tests::{Harness, Machine, Supervised, write};
use serde_json::json;

use super::{MESSAGE, address_of, send};

/// One transparent pixel.
const IMAGE: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff!\xf9\x04\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[test]
fn messages_are_queued_edited_steered_and_taken_back() {
    let (laptop, browser) = (Machine::new("laptop"), Browser::start());
    let (tab, conversation) = open(&browser, &laptop, Harness::ClaudeCode);
    let model = laptop.model();
    let hold = |name: &str| {
        conversation.finish();
        tab.gone(&role("button", "Stop"));
        send(&tab, &format!("HOLD: {name}"));
        conversation.wait_for_draft(&format!("holding {name}"));
        tab.sees(&role("button", "Stop"));
    };

    hold("tea");
    for text in ["almond", "butter", "cocoa"] {
        send(&tab, text);
    }
    tab.click(&on_shelf("almond", "Edit"));
    tab.enter(&role("textbox", "Queued message"), "apricot");
    tab.press("Enter");
    tab.click(&on_shelf("butter", "Restore to the composer"));
    tab.holds(MESSAGE, "butter");
    tab.click(&on_shelf("cocoa", "Discard"));
    tab.gone(&with(".queue li", "cocoa"));
    tab.sees(&with(".queue li", "apricot"));
    tab.audit();
    tab.click(MESSAGE);
    tab.press("Control+Enter");
    conversation.wait_for_draft("butter");
    model.release("tea");
    let all = ["almond", "apricot", "butter", "cocoa"];
    assert_eq!(model.request_for("apricot").prompts_among(&all), ["butter", "apricot"]);
    tab.sees(&with("article", "echo: apricot"));

    // With the keys swapped, Ctrl+Enter queues. Stop holds the queue until it is sent.
    laptop.api(json!({ "type": "prefer", "preference": { "what": "enter_steers", "on": true } }));
    hold("coffee");
    let queue = |text: &str| {
        tab.fill(MESSAGE, text);
        tab.press("Control+Enter");
        tab.sees(&with(".queue li", text));
    };
    tab.sees(&with("button.primary", "Steer"));
    queue("dates");
    tab.press("Alt+ArrowUp");
    tab.holds(MESSAGE, "dates");
    queue("eggs");
    tab.push("Stop");
    tab.sees(&with(".queue li", "Held"));
    assert!(model.requests_with("eggs").is_empty());
    tab.push("Send all");
    tab.sees(&with("article", "echo: eggs"));

    hold("milk");
    queue("figs");
    tab.fill(MESSAGE, "grapes");
    tab.hold("Escape", &role("button", "Stop"));
    tab.holds(MESSAGE, "figs\n\ngrapes");
    assert_eq!(conversation.live()["queue"], json!([]));

    // History fills only an empty field.
    tab.press("ArrowUp");
    tab.holds(MESSAGE, "figs\n\ngrapes");
    tab.fill(MESSAGE, "");
    for (key, text) in [("ArrowUp", "figs"), ("ArrowUp", "HOLD: milk"), ("ArrowDown", "figs")] {
        tab.press(key);
        tab.holds(MESSAGE, text);
    }

    tab.click("button[aria-label^='Thinking:']");
    tab.click(&with("[role=menuitemradio]", "Off"));
    tab.sees(&with(".strip", "Thinking cannot be turned off"));
    send(&tab, "FAIL: 401");
    tab.sees(&with(".strip", "Not signed in"));
    tab.sees(&with(".dock [role=alert] code", "claude"));
    conversation.pan("close", &[]);
    tab.sees(&with(".strip", "The next message starts the agent"));
    tab.push("Restart");
    conversation.wait_until("holder", "pan");
    tab.audit();
}

#[test]
fn d4_a_draft_is_sent_only_on_purpose_and_outlasts_a_reload_and_the_node() {
    let (laptop, browser) = (Machine::new("laptop"), Browser::start());
    let (tab, conversation) = open(&browser, &laptop, Harness::ClaudeCode);
    tab.click(MESSAGE);
    tab.compose("日本語");
    tab.holds(MESSAGE, "日本語");

    let files = laptop.folder("files");
    let [notes, large, archive] = ["notes.md", "large.log", "all.zip"].map(|name| files.join(name));
    write(&notes, "quince");
    write(&large, vec![b'x'; (5 << 20) + 1]);
    write(&archive, b"PK\x03\x04\0\0");
    tab.upload(&role("button", "Attach files"), &[&notes, &large, &archive]);
    tab.sees(&with(".toast", "large.log is over 5 MB"));
    tab.sees(&with(".toast", "all.zip is not an image, text or a PDF"));
    tab.hand(MESSAGE, "paste", "image.gif", IMAGE);
    tab.sees(&role("button", "Open image.gif"));
    tab.hand(".composer", "drop", "image.gif", IMAGE);
    tab.push("Remove image-2.gif");
    std::fs::remove_dir_all(files).unwrap();

    tab.reload();
    tab.holds(MESSAGE, "日本語");
    tab.push("Open image.gif");
    tab.sees("[role=dialog] img");
    tab.press("Escape");
    tab.gone("[role=dialog] img");
    tab.audit();

    // The node comes back on the page's port, as one that was given a port does.
    let address = tab.address();
    let port = address.split([':', '/']).nth(4).unwrap();
    laptop.kill();
    tab.push("Send");
    tab.sees(&with(".toast", "did not answer"));
    tab.holds(MESSAGE, "日本語");
    laptop.pan(&["up", "--no-open", "--port", port]);
    tab.gone(&with("output", "Reconnecting"));
    tab.click(MESSAGE);
    tab.press("Enter");
    let request = laptop.model().request_for("日本語");
    assert_eq!((request.images(), request.contains("/attachments/notes")), (1, true));
    assert_eq!(conversation.finish()["prompts"], 1);
    tab.gone(&role("list", "Attachments"));

    send(&tab, &"x".repeat(50_001));
    tab.sees(&with(".toast", "A message takes 50,000 characters"));
    tab.sees(&with(".composer", "50,001 of 50,000"));
}

#[test]
fn commands_and_mentions_are_completed_and_carried_out() {
    let (laptop, browser) = (Machine::new("laptop"), Browser::start());
    let folder = laptop.folder("shop");
    write(folder.join("recipes/marzipan.md"), "Grind the almonds.");
    write(folder.join(".claude/commands/taste.md"), "Describe the flavour of $ARGUMENTS");
    let (tab, conversation) = open(&browser, &laptop, Harness::ClaudeCode);
    let note = json!({ "what": "note", "name": "allergies", "text": "Never use peanuts." });
    laptop.api(json!({ "type": "prefer", "preference": note }));
    let complete = |typed: &str, label: &str| {
        tab.enter(MESSAGE, typed);
        tab.sees(&with("[role=option][aria-selected=true]", label));
        tab.press("Tab");
    };
    let finish = |reply: &str| {
        tab.sees(&with("article", reply));
        conversation.finish();
    };

    for (command, output) in [("!expr 600 + 1", "601"), ("!!expr 700 + 2", "702")] {
        send(&tab, &format!("{command} | sed s/^/sum=/"));
        tab.sees(&with("article", &format!("sum={output}")));
    }
    complete("Mind @allerg", "allergies");
    tab.press("Enter");
    let request = laptop.model().request_for("Mind @");
    assert!(request.contains("Never use peanuts."));
    assert!(request.contains("sum=601") && !request.contains("sum=702"));
    finish("echo: Mind");

    complete("Read @marz", "marzipan.md");
    tab.holds(MESSAGE, "Read @recipes/marzipan.md ");
    complete("/tast", "taste");
    tab.holds(MESSAGE, "/taste ");
    send(&tab, "/taste nougat");
    finish("Describe the flavour of nougat");
    send(&tab, "/search fudge");
    finish("echo: Search the project");

    tab.enter(MESSAGE, "/");
    tab.sees(&with("[role=option]", "compact"));
    tab.audit();
    tab.press("Escape");
    tab.gone("[role=listbox]");
    send(&tab, "/copy");
    tab.sees(&with(".toast", "clipboard"));
    assert!(tab.clipboard().ends_with("fudge"));
    send(&tab, "/name Sweets");
    tab.sees(&with("h1", "Sweets"));
    tab.holds(MESSAGE, "");
    tab.fill(MESSAGE, "/export ");
    assert!(tab.download(&role("button", "Send")).contains("fudge"));
    tab.holds(MESSAGE, "");
    send(&tab, "/session");
    tab.sees(&with("dd", &folder.to_string_lossy()));
    tab.push("Done");
    send(&tab, "/compact");
    conversation.wait_until("compactions", 1);
}

#[test]
fn the_chips_say_what_the_next_turn_uses_and_another_agent_gets_a_child() {
    let ([laptop, work], browser) = (["laptop", "work"].map(Machine::new), Browser::start());
    laptop.configure(&work.agent(Harness::Pi).as_instance("work"));
    let (tab, conversation) = open(&browser, &laptop, Harness::Pi);
    let pick = |chip: &str, choice: &str| {
        tab.click(&format!("button[aria-label^='{chip}:']"));
        tab.click(&with("[role=menuitemradio]", choice));
    };

    tab.sees(&role("button", "Model: scripted · default"));
    tab.hand(MESSAGE, "paste", "image.gif", IMAGE);
    tab.sees(&with(".toast", "scripted cannot see images"));
    assert_eq!(tab.count(&role("list", "Attachments")), 0);

    // A change during a turn waits for the next one.
    conversation.hold("tea");
    tab.click("button[aria-label^='Model:']");
    tab.sees(&with("[role=menuitemradio]", " / $"));
    tab.audit();
    tab.click(&with("[role=menuitem]", "models…"));
    tab.enter(&role("combobox", "Model"), "alpha");
    tab.sees(&with("[role=option][aria-selected=true]", "standin/alpha · $3 / $15"));
    // During a turn, only an instance of the same agent can take over.
    tab.sees(&role("group", "work"));
    assert_eq!(tab.count("[role=listbox] > [role=group]"), 2);
    tab.press("Enter");
    tab.sees(&role("button", "Model: alpha · Applying…"));
    pick("Effort", "Low");
    pick("Mode", "Full access");
    laptop.model().release("tea");
    conversation.finish();
    send(&tab, "almond");
    let request = laptop.model().request_for("almond");
    assert_eq!((request.model(), request.effort()), ("alpha", Some("low")));
    tab.sees(&role("button", "Effort: Low · set"));
    tab.sees(&role("button", "Mode: Full access · set"));
    conversation.finish();

    pick("Agent", "work");
    tab.sees(&role("button", "Agent: work"));
    send(&tab, "butter");
    assert!(work.model().request_for("butter").contains("echo: almond"));
    conversation.finish();
    assert_eq!(laptop.list().len(), 1);

    tab.fill(MESSAGE, "cocoa");
    tab.click("button[aria-label^='Model:']");
    tab.click(&with(&with("[role=menuitem]", "OpenCode"), "converted copy"));
    tab.click(&format!("[role=menu][data-nested] {}", with("[role=menuitemradio]", "beta")));
    tab.sees(&role("button", "Agent: OpenCode"));
    tab.holds(MESSAGE, "cocoa");
    tab.press("Enter");
    let request = laptop.model().request_for("cocoa");
    assert!(request.contains("echo: butter") && request.model() == "beta");
    tab.sees(&with("article", "echo: cocoa"));
    let child = laptop.list().into_iter().find(|row| row.harness == "opencode").unwrap();
    assert!(child.parent == Some(conversation.id) && tab.address().contains(&child.id));
}

/// Starts the node, and opens a conversation that has no message yet.
fn open<'b, 'm>(
    browser: &'b Browser,
    machine: &'m Machine,
    harness: Harness,
) -> (Tab<'b>, Supervised<'m>) {
    machine.up();
    let conversation = machine.begin(harness, machine.folder("shop"), &[]);
    (browser.open(&address_of(machine, &conversation.id)), conversation)
}

/// Selects a button of the queued message that holds `text`.
fn on_shelf(text: &str, button: &str) -> String {
    format!("{} >> {}", with(".queue li", text), role("button", button))
}
