//! `conv rename`, `conv bookmark` and `conv bookmarks`.

use pan_model::ItemId;
use pan_model::api::{Bookmark, Conversation, Request};

use super::listing::short;
use crate::Result;
use crate::client::Client;
use crate::output::{self, ago, cell, line, remark, table};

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
        bookmarks => table(["ITEM", "WRITTEN", "LABEL"], bookmarks.iter().map(row)),
    });
    Ok(())
}

fn row(mark: &Bookmark) -> [String; 3] {
    let written = if mark.gone { "gone".into() } else { mark.at.map(ago).unwrap_or_default() };
    [mark.item.to_string(), written, mark.label.clone()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bookmark_says_when_its_item_was_written_or_that_it_is_gone() {
        let written = |at, gone| {
            let item = "1-2".parse().unwrap();
            row(&Bookmark { item, label: String::new(), at, gone })[1].clone()
        };
        let at = Some(jiff::Timestamp::UNIX_EPOCH);
        assert_eq!(written(at, false), ago(jiff::Timestamp::UNIX_EPOCH));
        assert_eq!([written(None, false), written(at, true)], ["", "gone"]);
    }
}
