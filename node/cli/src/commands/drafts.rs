//! What an agent is still writing, for `show --follow`.
//!
//! On a terminal the drafts are drawn under the items and rubbed out again, so that only whole
//! items stay on the screen.

use console::{Style, Term, measure_text_width};
use pan_model::api::{Draft, Event, Live, Request};
use pan_model::{ConversationId, Kind};
use serde::Serialize;

use crate::Result;
use crate::client::Client;
use crate::output::{self, line, safe};

/// One conversation's drafts, kept current.
pub struct Drafts {
    client: Client,
    json: bool,
    conversation: Option<ConversationId>,
    revision: u64,
    drafts: Vec<Draft>,
    /// The rows that are on the screen.
    drawn: Vec<String>,
}

/// A JSON line that begins or replaces a draft.
#[derive(Serialize)]
struct Whole<'a> {
    draft: u32,
    #[serde(flatten)]
    content: &'a pan_model::Content,
}

impl Drafts {
    pub fn new(client: Client, json: bool) -> Self {
        Self {
            client,
            json,
            conversation: None,
            revision: 0,
            drafts: Vec::new(),
            drawn: Vec::new(),
        }
    }

    /// Shows the drafts of this conversation, as they are now.
    pub fn show(&mut self, conversation: ConversationId) -> Result {
        if self.conversation.replace(conversation) != Some(conversation) {
            self.load()?;
        }
        self.draw();
        Ok(())
    }

    /// Takes in an event, if it concerns them.
    pub fn handle(&mut self, event: &Event) -> Result {
        let is_news = |conversation, revision| {
            self.conversation == Some(conversation) && revision > self.revision
        };
        match event {
            Event::Live(live) if is_news(live.conversation, live.revision) => self.replace(live),
            Event::Text { conversation, revision, draft, text }
                if is_news(*conversation, *revision) =>
            {
                match self.drafts.iter_mut().find(|known| known.key == *draft) {
                    Some(grown) if *revision == self.revision + 1 => {
                        grown.content.text.push_str(text);
                        self.revision = *revision;
                        if self.json {
                            output::json(&serde_json::json!({ "draft": draft, "more": text }));
                        }
                    }
                    _ => self.load()?,
                }
            }
            Event::Reset => self.load()?,
            _ => {}
        }
        Ok(())
    }

    /// Makes room for items.
    pub fn erase(&mut self) {
        self.replace_rows(Vec::new());
    }

    fn load(&mut self) -> Result {
        if let Some(conversation) = self.conversation {
            let live = self.client.call(Request::Live { id: conversation.to_string() })?;
            self.replace(&live);
        }
        Ok(())
    }

    fn replace(&mut self, live: &Live) {
        for draft in
            live.shown.drafts.iter().filter(|draft| self.json && !self.drafts.contains(draft))
        {
            output::json(&Whole { draft: draft.key, content: &draft.content });
        }
        self.revision = live.revision;
        self.drafts.clone_from(&live.shown.drafts);
    }

    /// Draws as much of their end as fits, since rows that have scrolled away cannot be rubbed out.
    fn draw(&mut self) {
        if self.json {
            return;
        }
        let (height, width) = Term::stdout().size();
        let (height, width) = (usize::from(height).saturating_sub(1), usize::from(width));
        let mut rows = Vec::new();
        for Draft { content, .. } in &self.drafts {
            let text = &content.text;
            let end =
                &text[text.floor_char_boundary(text.len().saturating_sub(height * width * 4))..];
            let (text, look) = match content.kind {
                Kind::Assistant => (format!("\n{end}"), Style::new()),
                Kind::User | Kind::Command => (format!("\n› {end}"), Style::new().cyan()),
                Kind::Tool => {
                    let name = content.name.as_deref().unwrap_or_default();
                    (format!("● {name} {end}"), Style::new().yellow())
                }
                _ => (end.into(), Style::new().dim()),
            };
            rows.extend(wrap(&safe(&text), width).into_iter().map(|row| look.apply_to(row)));
        }
        let rows: Vec<_> =
            rows.iter().skip(rows.len().saturating_sub(height)).map(ToString::to_string).collect();
        self.replace_rows(rows);
    }

    fn replace_rows(&mut self, rows: Vec<String>) {
        let kept = self.drawn.iter().zip(&rows).take_while(|(old, new)| old == new).count();
        if kept < self.drawn.len() {
            let _ = Term::stdout().clear_last_lines(self.drawn.len() - kept);
        }
        if kept < rows.len() {
            line(rows[kept..].join("\n"));
        }
        self.drawn = rows;
    }
}

/// Text in rows that a terminal of this width does not wrap.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for text in text.replace('\t', "    ").lines() {
        let (mut row, mut used) = (String::new(), 0);
        for character in text.chars() {
            let cells = measure_text_width(character.encode_utf8(&mut [0; 4]));
            if used + cells >= width {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            row.push(character);
            used += cells;
        }
        rows.push(row);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_narrower_than_the_terminal() {
        assert_eq!(wrap("abcdef\n\n日本語", 5), ["abcd", "ef", "", "日本", "語"]);
    }
}
