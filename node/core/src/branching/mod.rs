//! Making children of a conversation's own history, and going to another point within one.
//!
//! Both restore the transcript up to a cut as a native session, and start no agent. A child writes
//! nothing to its parent; a move leaves every branch in the vault, and no file of the agent's is shortened.

mod child;
mod moving;
mod site;

use pan_index::{Cut, Row};
use pan_model::ItemId;
use pan_model::api::{Attachment, Failure, Message, Point};

pub use self::site::Site;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::requests::{Named, no_item};

impl Node {
    /// The prompts and ends of turns on all of a conversation's branches.
    pub fn tree(&self, row: &Row) -> Result<Vec<Point>> {
        Ok(self.index.read(|view| view.points(row))?)
    }

    /// A conversation up to an item, or all of it; with `rewind`, up to the start of that turn.
    pub fn cut(&self, named: &Named, at: Option<ItemId>, rewind: bool) -> Result<Cut> {
        self.index.read(|view| {
            let history = named.history(view)?;
            let last = view.last_item(&history)?;
            match at.or(last.filter(|_| rewind)) {
                Some(at) => view
                    .cut(&self.reread(&named.row)?, &history, at, rewind)?
                    .ok_or_else(|| no_item(&named.row, at)),
                None if last.is_none() => {
                    let message = "This conversation has no messages yet, so there is nothing to branch from.";
                    Err(Failure::new(message).into())
                }
                None => Ok::<_, Error>(Cut { history, last, ..Cut::default() }),
            }
        })
    }

    /// The prompt that a cut came before, with the files and images that came with it.
    fn draft(&self, row: &Row, cut: &Cut) -> Option<Message> {
        let prompt = cut.prompt.as_ref()?;
        let names = prompt.content.attachments.iter();
        let mut attachments: Vec<_> =
            names.map(|name| Attachment { name: name.clone(), data: None }).collect();
        // An image that pan attached is in the transcript too.
        let pasted = if attachments.is_empty() { prompt.content.images } else { 0 };
        attachments.extend((0..pasted).filter_map(|index| {
            let harness = row.owner.record.harness;
            let image = self.index.read(|view| view.image(row.scope, harness, prompt.id, index));
            let image = image.ok()??;
            let name = format!("image-{}.{}", index + 1, image.media_type.rsplit('/').next()?);
            Some(Attachment { name, data: Some(image.base64) })
        }));
        let (text, sender) = (prompt.content.text.clone(), prompt.content.sender);
        Some(Message { text, attachments, sender }.into_draft())
    }
}
