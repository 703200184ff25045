//! Checking a message, storing its attachments, and putting it as the agent is to read it.

use std::path::Path;

use pan_agents::drive::{Image, Prompt};
use pan_index::Row;
use pan_model::api::{
    Attachment, Failure, MAX_ATTACHMENT, MAX_ATTACHMENTS, MAX_MESSAGE, Message, Queued, Setup,
};

use crate::error::{Error, Result};
use crate::node::Node;

/// A message within the limits, with each attachment's name and any new bytes.
pub struct Checked {
    text: String,
    attachments: Vec<(String, Option<Vec<u8>>)>,
}

impl Checked {
    pub fn new(Message { text, attachments }: Message) -> Result<Self> {
        check_length(&text)?;
        if text.trim().is_empty() && attachments.is_empty() {
            return Err(Failure::new("The message is empty.").into());
        }
        if attachments.len() > MAX_ATTACHMENTS {
            return Err(Failure::new(format!(
                "A message can have at most {MAX_ATTACHMENTS} attachments."
            ))
            .into());
        }
        let decode = |Attachment { name, data }| {
            let bytes = data.map(|data| data_encoding::BASE64.decode(data.as_bytes())).transpose();
            let bytes = bytes
                .map_err(|error| Failure::new(format!("{name:?} is not in base 64: {error}.")))?;
            bytes.iter().try_for_each(|bytes| check_file(&name, bytes))?;
            Ok((name, bytes))
        };
        Ok(Self { text, attachments: attachments.into_iter().map(decode).collect::<Result<_>>()? })
    }
}

pub fn check_length(text: &str) -> Result<()> {
    if text.chars().count() > MAX_MESSAGE {
        return Err(Failure::new(format!("A message can have at most {MAX_MESSAGE} characters."))
            .hint("Attach the text as a file.")
            .into());
    }
    Ok(())
}

impl Node {
    /// Stores a message's attachments, but for images that the model cannot see, which get a note each.
    pub(super) fn accept(
        &self,
        row: &Row,
        setup: &Setup,
        Checked { text, attachments }: Checked,
    ) -> Result<(Message, Vec<String>)> {
        let (mut message, mut notes) = (Message { text, attachments: Vec::new() }, Vec::new());
        if attachments.is_empty() {
            return Ok((message, notes));
        }
        let (blind, folder) = (self.blind_model(row, setup)?, self.attachments_folder(row));
        self.lay_out_attachments(row, &folder)?;
        for (name, bytes) in attachments {
            let name = match (bytes, &blind) {
                (Some(bytes), Some(model)) if image_type(&bytes).is_some() => {
                    notes.push(format!("{model} cannot see images, so {name} was left out."));
                    continue;
                }
                (Some(bytes), _) => self.attach(row, &name, &bytes)?,
                (None, _)
                    if Path::new(&name).file_name() == Some(name.as_ref())
                        && folder.join(&name).is_file() =>
                {
                    name
                }
                (None, _) => {
                    return Err(Failure::new(format!(
                        "The conversation has no attachment {name:?}."
                    ))
                    .into());
                }
            };
            message.attachments.push(Attachment { name, data: None });
        }
        if message.text.trim().is_empty() && message.attachments.is_empty() {
            return Err(Failure::new(notes.join(" ")).hint("Pick a model that can.").into());
        }
        Ok((message, notes))
    }

    pub(super) fn compose(
        &self,
        row: &Row,
        setup: &Setup,
        queued: &Queued,
        told: &[String],
    ) -> Result<Prompt> {
        let Message { text, attachments } = &queued.message;
        let (folder, cwd) = (self.attachments_folder(row), self.working_folder(row)?);
        let paths: Vec<_> = attachments.iter().map(|file| folder.join(&file.name)).collect();
        let mut images = Vec::new();
        if !paths.is_empty() {
            self.lay_out_attachments(row, &folder)?;
            let can_see = self.blind_model(row, setup)?.is_none();
            for path in paths.iter().filter(|_| can_see) {
                let media_type = image_type(&std::fs::read(path).map_err(Error::at(path))?);
                images
                    .extend(media_type.map(|media_type| Image { path: path.clone(), media_type }));
            }
        }
        let mut context = told.to_vec();
        if text.contains('@') {
            context.extend(self.mentioned(
                text,
                &cwd,
                &self.instance_for(row, setup)?.agent.driver().skills(&cwd),
            )?);
        }
        Ok(Prompt { key: queued.key, text: pan_agents::enclose(text, &paths, &context), images })
    }

    /// The name of the conversation's model, if it is known not to take images.
    fn blind_model(&self, row: &Row, setup: &Setup) -> Result<Option<String>> {
        let Some(offer) = self.known_offer(self.instance_for(row, setup)?) else { return Ok(None) };
        let id = setup.tuning().model.or(offer.defaults.model);
        Ok(offer
            .models
            .into_iter()
            .find(|model| Some(&model.id) == id.as_ref() && model.vision == Some(false))
            .map(|model| model.name))
    }
}

fn check_file(name: &str, bytes: &[u8]) -> Result<()> {
    if bytes.len() > MAX_ATTACHMENT {
        return Err(Failure::new(format!(
            "{name:?} is over {} MB, the most that an attachment can be.",
            MAX_ATTACHMENT >> 20
        ))
        .into());
    }
    let is_text =
        !bytes.contains(&0) || bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if !is_text && image_type(bytes).is_none() && !bytes.starts_with(b"%PDF") {
        let hint = "Attach PNG, JPEG, GIF or WebP images, PDFs, or text.";
        return Err(Failure::new(format!("{name:?} is a kind of file that agents cannot read."))
            .hint(hint)
            .into());
    }
    Ok(())
}

/// By its bytes, since a model's API refuses an image that is not of the type it is given as.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}
