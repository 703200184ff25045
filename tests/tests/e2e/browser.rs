//! The dashboard, in a real browser, against real nodes.

mod branching;
mod cards;
mod composer;
mod door;
mod handoff;
mod home;
mod inbox;
mod keeping;
mod list;
mod pulls;
mod reach;
mod remote;
mod reviewing;
mod settings;
mod stores;
mod story;
mod streaming;
mod terminals;
mod timeline;
mod unattended;
mod worktrees;

use pan_tests::browser::Tab;
use pan_tests::{Generator, Harness, Machine, Transcript, append};

/// The composer's text field.
const MESSAGE: &str = ".composer textarea";

/// Writes in the composer, and presses Enter.
fn send(tab: &Tab<'_>, text: &str) {
    tab.fill(MESSAGE, text);
    tab.press("Enter");
}

/// A short Claude Code conversation in the project `folder`, which ends with `remarks`.
fn conversation(
    machine: &Machine,
    seed: u64,
    folder: &str,
    remarks: impl IntoIterator<Item = String>,
) -> Transcript {
    let folder = machine.folder(folder);
    let mut transcript = Generator::new(seed).conversation(machine, Harness::ClaudeCode, folder, 1);
    say(&mut transcript, remarks);
    transcript
}

/// Adds messages of the agent's, in one write.
fn say(transcript: &mut Transcript, remarks: impl IntoIterator<Item = String>) {
    let records: String = remarks.into_iter().map(|text| transcript.next_remark(&text)).collect();
    append(&transcript.path, records);
}

/// The address that signs in and opens the conversation of a session.
fn address_of(machine: &Machine, session_id: &str) -> String {
    let id = machine.conversation(session_id).id;
    machine.status().url.replace("/#", &format!("/conversations/{id}#"))
}
