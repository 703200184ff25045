//! A message from the command line, standard input and files, none of which is read past its limit.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use pan_model::api::{
    Attachment, Failure, MAX_ATTACHMENT, MAX_ATTACHMENTS, MAX_MESSAGE, Message, Sender,
};

use crate::Result;
use crate::args::Words;

/// The message, if any words or files were given.
pub fn read(Words { message, attach }: Words) -> Result<Option<Message>> {
    if message.is_empty() && attach.is_empty() {
        return Ok(None);
    }
    if attach.len() > MAX_ATTACHMENTS {
        return Err(Failure::new(format!(
            "A message takes at most {MAX_ATTACHMENTS} attachments."
        ))
        .hint("Name the other files by their paths, or send them in another message."));
    }
    let attachments = attach.iter().map(|path| attachment(path)).collect::<Result<_>>()?;
    let text = if message == ["-"] { standard_input()? } else { message.join(" ") };
    let sender = crate::inside::reader().map(|_| Sender::Agent);
    Ok(Some(Message { text, attachments, sender }))
}

fn standard_input() -> Result<String> {
    let bytes = at_most(std::io::stdin(), MAX_MESSAGE * size_of::<char>())
        .map_err(|error| Failure::new(format!("Cannot read standard input: {error}.")))?
        .ok_or_else(|| {
            Failure::new(format!("A message takes at most {MAX_MESSAGE} characters."))
                .hint("Put the text in a file, and name its path.")
        })?;
    String::from_utf8(bytes).map_err(|_| {
        Failure::new("Standard input is not UTF-8 text.").hint("Send a file with --attach FILE.")
    })
}

fn attachment(path: &Path) -> Result<Attachment> {
    let refused = |why: String| Failure::new(format!("Cannot attach {}: {why}.", path.display()));
    let bytes = File::open(path)
        .and_then(|file| at_most(file, MAX_ATTACHMENT))
        .map_err(|error| refused(error.to_string()))?
        .ok_or_else(|| {
            refused(format!("it is over {} MiB", MAX_ATTACHMENT >> 20))
                .hint("Name its path in the message instead.")
        })?;
    Ok(Attachment {
        name: path.file_name().unwrap_or_default().to_string_lossy().into(),
        data: Some(data_encoding::BASE64.encode(&bytes)),
    })
}

/// All of a source, or `None` if it has more than `limit` bytes.
fn at_most(source: impl Read, limit: usize) -> std::io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= limit).then_some(bytes))
}
