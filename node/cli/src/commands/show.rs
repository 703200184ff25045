//! `vault show`.

use std::io::IsTerminal;

use console::style;
use pan_model::api::{Event, Failure, Page, Request, Window};
use pan_model::{Content, Item, Kind};

use super::drafts::Drafts;
use super::reader::Reader;
use crate::Result;
use crate::args::Show;
use crate::client::Client;
use crate::output::{self, count, fit, line, remark, safe};

const PAGE: u32 = 500;
/// How many lines of a tool's output are shown without `--full`.
const FOLDED_LINES: usize = 3;

pub fn show(mut client: Client, mut show: Show, json: bool) -> Result {
    if show.follow && show.id.contains('@') {
        return Err(Failure::new("A version never changes, so it cannot be followed.")
            .hint("Leave out @VERSION or --follow."));
    }
    let mut events = show.follow.then(|| client.events()).transpose()?;
    let json = json || show.drafts;
    let is_watched = show.follow && show.subagent.is_none() && std::io::stdout().is_terminal();
    let has_drafts = if json { show.drafts } else { is_watched };
    let mut drafts = has_drafts
        .then(|| Client::start(&client.home))
        .transpose()?
        .map(|client| Drafts::new(client, json));
    let is_main = !json && show.subagent.is_none() && !show.id.contains('@');
    let mut reader = (is_main && !client.is_sandboxed())
        .then(|| Client::start(&client.home))
        .transpose()?
        .map(Reader::new);
    let mut page = |show: &mut Show, window, limit| {
        let Show { id, subagent, .. } = show;
        let page: Page = client.call(Request::Timeline {
            id: id.clone(),
            subagent: subagent.clone(),
            window,
            limit,
            whole: true,
        })?;
        // A title may change, and the reader's side may become a fork.
        if !id.contains('@') {
            *id = page.conversation.to_string();
        }
        Ok::<_, Failure>(page)
    };

    let mut window = Window::First;
    if let Some(last) = show.last {
        // The item before the first that is wanted is where printing starts from.
        let (mut back, mut left) = (Window::Last, u64::from(last) + 1);
        while left > 0 {
            let earlier = page(&mut show, back, left.min(PAGE.into()) as u32)?;
            let Some(first) = earlier.items.first() else { break };
            left -= earlier.items.len() as u64;
            (back, window) = (
                Window::Before(first.id),
                if left == 0 { Window::After(first.id) } else { Window::First },
            );
        }
    }
    loop {
        let Page { conversation, items, later, restarted, .. } = page(&mut show, window, PAGE)?;
        drafts.iter_mut().for_each(Drafts::erase);
        if restarted {
            remark("The agent rewrote its transcript. This is how it ends now.");
        }
        reader.iter_mut().try_for_each(|reader| reader.load(conversation, window))?;
        let print_all = |items: &[Item], window: &mut Window, reader: &mut Option<Reader>| {
            reader.iter_mut().for_each(|reader| reader.print_asides(*window));
            for item in items {
                output::result(json, item, |item| print(item, &show));
                *window = Window::After(item.id);
                reader.iter_mut().for_each(|reader| reader.print_asides(*window));
            }
        };
        print_all(&items, &mut window, &mut reader);
        if !later {
            reader.iter_mut().try_for_each(|reader| reader.look(conversation))?;
        }
        match &mut events {
            _ if later => {}
            None => return Ok(()),
            Some(events) => loop {
                drafts.iter_mut().try_for_each(|drafts| drafts.show(conversation))?;
                let event = events.next()?;
                drafts.iter_mut().try_for_each(|drafts| drafts.handle(&event))?;
                match event {
                    Event::Items { conversation: grown, after, items }
                        if grown == conversation && window == Window::After(after) =>
                    {
                        drafts.iter_mut().for_each(Drafts::erase);
                        print_all(&items, &mut window, &mut reader);
                    }
                    Event::Conversations(rows) if rows.iter().any(|row| row.id == conversation) => {
                        break;
                    }
                    Event::Asides(id) if id == conversation => break,
                    Event::Reset => break,
                    _ => {}
                }
            },
        }
    }
}

fn print(item: &Item, show: &Show) {
    let Content { kind, text, name, detail, subagent, images, attachments, failed, .. } =
        &item.content;
    if *kind == Kind::Reasoning && !show.full {
        return;
    }
    let text = safe(text);
    let text = text.trim_matches('\n');
    let id =
        if show.ids { style(format!("[{}] ", item.id)).dim().to_string() } else { String::new() };
    let under = |text: &str| {
        let shown = if show.full { usize::MAX } else { FOLDED_LINES };
        let mut lines: Vec<_> = text
            .lines()
            .take(shown)
            .map(|text| format!("  │ {text}"))
            .map(|text| if show.full { text } else { fit(&text) })
            .collect();
        lines.extend(
            text.lines()
                .count()
                .checked_sub(shown)
                .filter(|&more| more > 0)
                .map(|more| format!("  │ … {}", count(more as u32, "more line"))),
        );
        if *failed { style(lines.join("\n")).red() } else { style(lines.join("\n")).dim() }
    };
    match kind {
        Kind::User | Kind::Command => line(format!(
            "\n{id}{}",
            style(format!("› {}", text.replace('\n', "\n  "))).cyan().bold()
        )),
        Kind::Assistant => line(format!("\n{id}{text}")),
        Kind::Reasoning => line(format!("\n{id}{}", style(text).dim().italic())),
        Kind::Tool => {
            line(format!(
                "{id}{} {text}",
                style(format!("● {}", safe(name.as_deref().unwrap_or_default()))).yellow()
            ));
            detail.iter().filter(|_| show.full).for_each(|detail| line(under(&safe(detail))));
        }
        Kind::Result if text.is_empty() => {}
        Kind::Result => line(format!("{id}{}", under(text))),
        Kind::Compaction => {
            line(format!("\n{id}{}\n{}", style("── Context compacted ──").magenta(), under(text)))
        }
        Kind::Notice if *failed => line(format!("{id}{}", style(format!("! {text}")).red())),
        Kind::Notice => line(format!("{id}{}", style(format!("· {text}")).dim())),
    }
    if let Some(sender) = item.content.sender {
        use pan_model::api::Sender;
        let by = match sender {
            Sender::Agent => "queued by agent",
            Sender::Run | Sender::Review => "sent by the run mode",
            Sender::Resume => "deferred",
            Sender::Pan => "sent by pan",
        };
        line(style(format!("  ({by})")).dim());
    }
    if *images > 0 {
        line(style(format!("  ({})", count(*images, "image"))).dim());
    }
    for name in attachments {
        line(style(format!("  (attached: {})", output::cell(name))).dim());
    }
    if let Some(subagent) = subagent {
        line(style(format!("  (--subagent {})", output::cell(subagent))).dim());
    }
}
