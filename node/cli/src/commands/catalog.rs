//! `conv rename`, `conv bookmark` and `conv bookmarks`.

use pan_model::ItemId;
use pan_model::api::{Bookmark, Conversation, Request};

use super::listing::short;
use crate::Result;
use crate::client::Client;
use crate::output::{self, cell, line, remark, table};

pub fn rename(mut client: Client, id: String, title: String, json: bool) -> Result {
    let renamed: Conversation = client.call(Request::Rename { id, title })?;
    output::result(json, &renamed, |renamed| {
        line(format!("{} is now titled: {}", short(renamed.id), cell(&renamed.title)))
    });
    Ok(())
}

pub fn bookmark(
    mut client: Client,
    id: String,
    item: ItemId,
    label: &[String],
    remove: bool,
    json: bool,
) -> Result {
    let label = (!label.is_empty()).then(|| label.join(" "));
    print(client.call(Request::Bookmark { id, item, label, remove })?, json)
}

pub fn bookmarks(mut client: Client, id: String, json: bool) -> Result {
    print(client.call(Request::Bookmarks { id })?, json)
}

fn print(bookmarks: Vec<Bookmark>, json: bool) -> Result {
    output::result(json, &bookmarks, |bookmarks| match &bookmarks[..] {
        [] => remark("No bookmarks."),
        bookmarks => table(
            ["ITEM", "LABEL"],
            bookmarks.iter().map(|mark| [mark.item.to_string(), mark.label.clone()]),
        ),
    });
    Ok(())
}
