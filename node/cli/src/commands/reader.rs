//! What `show` does for a person, beyond printing items: it shows asides, and counts as looking.

use std::io::IsTerminal;

use console::style;
use pan_model::api::{Aside, Conversation, Filing, Happening, Request, Window};
use pan_model::{ConversationId, ItemId};

use crate::Result;
use crate::client::Client;
use crate::output::{line, safe};

/// Puts asides among the items, each once.
pub struct Reader {
    client: Client,
    waiting: Vec<Aside>,
    /// Those that were printed, or that come before the first item that is shown; `None` before the first load.
    past: Option<Vec<Aside>>,
}

impl Reader {
    pub fn new(client: Client) -> Self {
        Self { client, waiting: Vec::new(), past: None }
    }

    /// Fetches the asides that are still to be printed.
    pub fn load(&mut self, conversation: ConversationId, window: Window) -> Result {
        let all: Vec<Aside> = self.client.call(Request::Asides { id: conversation.to_string() })?;
        let is_before = |aside: &&Aside| aside.after < last_printed(window);
        let past = self.past.get_or_insert_with(|| all.iter().filter(is_before).cloned().collect());
        self.waiting = all.into_iter().filter(|aside| !past.contains(aside)).collect();
        Ok(())
    }

    /// Marks the conversation as seen, if it was printed to a terminal.
    pub fn look(&mut self, conversation: ConversationId) -> Result {
        if std::io::stdout().is_terminal() {
            let id = conversation.to_string();
            self.client.call::<Conversation>(Request::File { id, filing: Filing::Seen })?;
        }
        Ok(())
    }

    /// Prints those that come before the window's items.
    pub fn print_asides(&mut self, window: Window) {
        for aside in self.waiting.extract_if(.., |aside| aside.after <= last_printed(window)) {
            match &aside.happening {
                Happening::Handoff(seed) => {
                    let text =
                        format!("· Began with a {}, which `pan handoff show` prints.", seed.basis);
                    line(style(text).dim());
                }
                Happening::Notice { text } => line(style(format!("· {}", safe(text))).dim()),
                Happening::Shell { command, output, status, shared } => {
                    let mark = if *shared { "!" } else { "!!" };
                    line(format!(
                        "\n{}",
                        style(format!("› {mark}{}", safe(command))).cyan().bold()
                    ));
                    print_output(output, *status != Some(0));
                }
                Happening::Deed { text, output, failed, .. } => {
                    line(style(format!("· {}", safe(text))).dim());
                    print_output(output, *failed);
                }
            }
            self.past.get_or_insert_default().push(aside);
        }
    }
}

/// Prints what a command wrote, set off from the lines around it.
pub fn print_output(output: &str, failed: bool) {
    for text in safe(output).lines() {
        let text = style(format!("  │ {text}"));
        line(if failed { text.red() } else { text.dim() });
    }
}

fn last_printed(window: Window) -> Option<ItemId> {
    if let Window::After(item) = window { Some(item) } else { None }
}
