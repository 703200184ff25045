//! Checking a message, storing its attachments, and putting it as the agent is to read it.

use pan_agents::drive::{Image, Prompt};
use pan_index::Row;
use pan_model::api::{
    Attachment, Failure, MAX_ATTACHMENT, MAX_ATTACHMENTS, MAX_MESSAGE, Message, Queued, Sender,
    Setup,
};

use super::instances::Instance;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::organising::image_type;

/// A message within the limits, with each attachment's name and any new bytes.
pub struct Checked {
    text: String,
    attachments: Vec<(String, Option<Vec<u8>>)>,
    sender: Option<Sender>,
}

impl Checked {
    pub fn new(Message { text, attachments, sender }: Message) -> Result<Self> {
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
        // No client may hide what it says.
        let sender = sender.filter(|&sender| sender != Sender::Review);
        Ok(Self {
            text: if sender == Some(Sender::Agent) { pan_agents::defused(&text) } else { text },
            sender,
            attachments: attachments.into_iter().map(decode).collect::<Result<_>>()?,
        })
    }

    /// The bytes that storing it takes.
    pub fn size(&self) -> usize {
        let files = self.attachments.iter().filter_map(|(_, bytes)| bytes.as_ref());
        self.text.len() + files.map(Vec::len).sum::<usize>()
    }

    pub fn has_attachments(&self) -> bool {
        !self.attachments.is_empty()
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
    /// Leaves out the images that the model cannot see, with a note for each, and refuses what storing would.
    ///
    /// A conversation that is yet to be begun has no `row`.
    pub(super) fn screen(
        &self,
        row: Option<&Row>,
        instance: &Instance,
        setup: &Setup,
        message: &mut Checked,
    ) -> Result<Vec<String>> {
        let Checked { text, attachments, .. } = message;
        if attachments.is_empty() {
            return Ok(Vec::new());
        }
        let stored = row.map(|row| self.index.read(|view| view.attachments(row.scope)));
        let stored = stored.transpose()?.unwrap_or_default();
        let is_stored = |name: &String| stored.iter().any(|file| file.name == *name);
        if let Some((name, _)) =
            attachments.iter().find(|(name, bytes)| bytes.is_none() && !is_stored(name))
        {
            return Err(
                Failure::new(format!("The conversation has no attachment {name:?}.")).into()
            );
        }
        let Some(model) = self.blind_model(instance, setup) else { return Ok(Vec::new()) };
        let images = attachments
            .extract_if(.., |(_, bytes)| bytes.as_deref().and_then(image_type).is_some());
        let notes: Vec<_> = images
            .map(|(name, _)| format!("{model} cannot see images, so {name} was left out."))
            .collect();
        if text.trim().is_empty() && attachments.is_empty() {
            return Err(Failure::new(notes.join(" ")).hint("Pick a model that can.").into());
        }
        Ok(notes)
    }

    /// Stores the attachments of a message that has been screened.
    pub(super) fn accept(
        &self,
        row: &Row,
        Checked { text, attachments, sender }: Checked,
    ) -> Result<Message> {
        let store = |(name, bytes): (String, Option<Vec<u8>>)| {
            let stored = bytes.map(|bytes| self.attach(row, &name, &bytes)).transpose()?;
            Ok(Attachment { name: stored.unwrap_or(name), data: None })
        };
        Ok(Message {
            text,
            sender,
            attachments: attachments.into_iter().map(store).collect::<Result<_>>()?,
        })
    }

    pub(super) fn compose(
        &self,
        row: &Row,
        setup: &Setup,
        queued: &Queued,
        told: &[String],
    ) -> Result<Prompt> {
        let Message { text, attachments, sender } = &queued.message;
        let (folder, cwd) = (self.attachments_folder(row), self.working_folder(row)?);
        let paths: Vec<_> = attachments.iter().map(|file| folder.join(&file.name)).collect();
        let mut images = Vec::new();
        if !paths.is_empty() {
            self.lay_out_attachments(row, &folder)?;
            let can_see = self.blind_model(self.instance_for(row, setup)?, setup).is_none();
            for path in paths.iter().filter(|_| can_see) {
                let media_type = image_type(&std::fs::read(path).map_err(Error::at(path))?);
                images
                    .extend(media_type.map(|media_type| Image { path: path.clone(), media_type }));
            }
        }
        let is_command = text.trim_start().starts_with('/');
        let signature = sender.filter(|_| !is_command).map(pan_agents::signature);
        let mut context = Vec::from_iter(signature.map(String::from));
        context.extend_from_slice(told);
        if !is_command {
            context.extend(self.reverts_to_tell(row)?);
        }
        if text.contains('@') && *sender != Some(Sender::Agent) {
            context.extend(self.mentioned(
                row,
                text,
                &cwd,
                &self.instance_for(row, setup)?.agent.driver().skills(&cwd),
            )?);
        }
        Ok(Prompt { key: queued.key, text: pan_agents::enclose(text, &paths, &context), images })
    }

    /// The name of the conversation's model, if it is known not to take images.
    fn blind_model(&self, instance: &Instance, setup: &Setup) -> Option<String> {
        let offer = self.known_offer(instance)?;
        let id = setup.tuning().model.or(offer.defaults.model)?;
        let model = offer.models.into_iter().find(|model| model.id == id)?;
        (model.vision == Some(false)).then_some(model.name)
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
