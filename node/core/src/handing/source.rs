//! Having the source's own agent write the document, as its reply in a turn of its own.
//!
//! The request queues behind a running turn like any message, and is taken back if it is no longer wanted.

use pan_index::Row;
use pan_model::api::{Fallback, FallbackReason, Holder, Message, Sender, State, Window};
use pan_model::{Item, ItemId, Kind};
use tokio::time::Instant;

use super::writing::{Writing, failed, fallback};
use crate::error::Result;
use crate::summarising::redact;

const PAGE: u32 = 200;

impl Writing<'_> {
    /// The source's reply to `task`, with secrets redacted.
    pub fn ask_source(&self, source: &Row, task: &str) -> std::result::Result<String, Fallback> {
        self.check_source(source)?;
        let task = pan_agents::defused(task);
        let request = format!("{task}\n\nThe document goes to conversation {}.", self.row.id);
        let reply = self.exchange(source, &request);
        for queued in self.node.presence.queue(source.id) {
            if queued.message.text == request {
                // It may have begun its turn since.
                let _ = self.node.unqueue(source, Some(queued.key));
            }
        }
        reply.map_err(failed)?.map(|reply| redact(&reply))
    }

    fn check_source(&self, source: &Row) -> std::result::Result<(), Fallback> {
        // An agent of pan's that has just ended can still pass for an outside one.
        if self.node.presence.holder(source.id) == Some(Holder::Outside) {
            self.node.look_at_sessions().map_err(failed)?;
        }
        let now = self.node.presence.now(source);
        let why = match now.holder {
            None if now.state < State::Running => return Err(ended()),
            _ if self.node.refuse_copy(source).is_err() => "The source runs on another machine.",
            Some(Holder::Outside) => {
                "The source runs outside pan, which leaves that process alone."
            }
            _ => return Ok(()),
        };
        Err(fallback(FallbackReason::SourceCannotWrite, why))
    }

    /// The turn under way and the writing each have the whole time limit.
    fn exchange(
        &self,
        source: &Row,
        request: &str,
    ) -> Result<std::result::Result<String, Fallback>> {
        let (node, limit) = (self.node, self.node.handoff_limit()?);
        let mut events = node.news.events.subscribe();
        let after = node.index.read(|view| view.last_item(&view.history(source)?))?;
        node.send(source, Message::sent_by(Sender::Pan, request), false)?;
        let (mut deadline, mut has_begun) = (Instant::now() + limit, false);
        self.say("Waiting for the source to end its turn…");
        loop {
            let mut queue = node.presence.queue(source.id).into_iter();
            let queued = queue.find(|queued| queued.message.text == request);
            let now = node.presence.now(source);
            let cut_short = |why| Ok(Err(fallback(FallbackReason::HandoffRequestFailed, why)));
            if queued.is_none() && !std::mem::replace(&mut has_begun, true) {
                deadline = Instant::now() + limit;
                self.say("The source is writing the handoff document…");
            }
            match (&queued, now.trouble) {
                (_, Some(trouble)) => return cut_short(trouble.message),
                (Some(queued), _) if queued.held && now.holder.is_none() => {
                    return Ok(Err(ended()));
                }
                (Some(queued), _) if queued.held => {
                    return cut_short("The source was stopped.".into());
                }
                (Some(_), _) => {}
                (None, _) => {
                    let is_at_rest = now.state < State::Running;
                    if is_at_rest {
                        node.save_conversation(source.scope)?;
                    }
                    match reply_to(request, &self.items_after(source, after)?) {
                        Some((reply, is_over)) if is_over || is_at_rest => return Ok(Ok(reply)),
                        None if is_at_rest => {
                            return cut_short("The request was taken back.".into());
                        }
                        _ => {}
                    }
                }
            }
            let stirred = node.runtime.block_on(async {
                tokio::select! {
                    () = self.progress.closed() => false,
                    () = tokio::time::sleep_until(deadline) => false,
                    _ = events.recv() => {
                        // Streamed text brings many events, and one look does for them all.
                        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
                        events = events.resubscribe();
                        true
                    }
                }
            });
            if !stirred {
                let why = format!("The source wrote no document within {} s.", limit.as_secs());
                return Ok(Err(fallback(FallbackReason::HandoffTimeout, why)));
            }
        }
    }

    fn items_after(&self, source: &Row, mut after: Option<ItemId>) -> Result<Vec<Item>> {
        let source = self.node.reread(source)?;
        self.node.index.read(|view| {
            let (history, mut items) = (view.history(&source)?, Vec::new());
            loop {
                let window = after.map_or(Window::First, Window::After);
                let harness = source.owner.record.harness;
                let Some(slice) = view.slice(harness, &history, window, PAGE, |_| {})? else {
                    return Ok(items);
                };
                after = slice.items.last().map(|last| last.id);
                let is_said =
                    |item: &Item| matches!(item.content.kind, Kind::User | Kind::Assistant);
                items.extend(slice.items.into_iter().filter(is_said));
                if !slice.later {
                    return Ok(items);
                }
            }
        })
    }
}

fn ended() -> Fallback {
    fallback(FallbackReason::SourceEnded, "The source's agent is not running.")
}

/// The longest reply in the request's turn, and whether another turn has followed.
fn reply_to(request: &str, items: &[Item]) -> Option<(String, bool)> {
    let is_prompt = |item: &Item| item.content.kind == Kind::User && !item.content.steering;
    let asked = items.iter().position(|it| is_prompt(it) && it.content.text.trim() == request)?;
    let rest = &items[asked + 1..];
    let end = rest.iter().position(is_prompt);
    let turn = rest[..end.unwrap_or(rest.len())].iter().map(|item| &item.content);
    let longest = turn.filter(|it| it.kind == Kind::Assistant).max_by_key(|it| it.text.len());
    Some((longest.map(|it| it.text.clone()).unwrap_or_default(), end.is_some()))
}
