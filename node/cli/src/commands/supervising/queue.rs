//! `conv queue`.

use pan_model::ConversationId;
use pan_model::api::{Failure, Live, Message, Queued, Request, Sender, Shown};

use crate::Result;
use crate::args::Queue;
use crate::client::Client;
use crate::commands::listing::short;
use crate::output::{self, count, remark, table};

pub fn queue(client: &mut Client, Queue { id, edit, remove, send }: Queue, json: bool) -> Result {
    let asked = Request::Live { id: id.clone() };
    if let Some([key, text]) = edit.as_deref() {
        let key = key.parse().map_err(|_| {
            Failure::new(format!("{key:?} is not the key of a message."))
                .hint("`pan conv queue ID` lists the keys.")
        })?;
        client.call::<()>(Request::EditQueued { id, key, text: text.clone() })?;
    } else if remove.is_some() {
        client.call::<Vec<Message>>(Request::Unqueue { id, key: remove })?;
    } else if let Some(key) = send {
        client.call::<()>(Request::Release { id, key })?;
    }
    let Live { conversation, shown: Shown { queue, .. }, .. } = client.call(asked)?;
    output::result(json, &queue, |queue| {
        if queue.is_empty() {
            return remark("Nothing is queued.");
        }
        table(["KEY", "WAITS FOR", "MESSAGE"], queue.iter().map(row));
        remark_on_held(conversation, queue);
    });
    Ok(())
}

/// Says how to send the messages that are held, if any are.
pub fn remark_on_held(conversation: ConversationId, queue: &[Queued]) {
    let held = queue.iter().filter(|queued| queued.held).count() as u32;
    if held > 0 {
        let (held, id) = (count(held, "message"), short(conversation));
        remark(format!("Holding {held} until `pan conv queue {id} --send`."));
    }
}

fn row(Queued { key, message, held }: &Queued) -> [String; 3] {
    let files: String =
        message.attachments.iter().map(|file| format!("[{}] ", file.name)).collect();
    let mark = if message.sender == Some(Sender::Agent) { "[Queued by agent] " } else { "" };
    [
        key.to_string(),
        if *held { "you" } else { "the turn" }.into(),
        [mark, &files, &message.text].concat(),
    ]
}
