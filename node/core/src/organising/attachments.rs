//! Files that came with messages. They are kept in the vault, and written out for an agent to read.

use std::io::Write;
use std::path::Path;

use pan_index::Row;
use pan_model::api::{Failure, MAX_ATTACHMENT};
use pan_model::{Attached, Record};
use pan_vault::{Commit, Scope};

use crate::error::{Error, Result};
use crate::node::{Node, now};

impl Node {
    /// Stores a file with a conversation, and gives the name that it has there.
    pub fn attach(&self, row: &Row, name: &str, bytes: &[u8]) -> Result<String> {
        if bytes.len() > MAX_ATTACHMENT {
            let message = format!("{name:?} is over {} MB.", MAX_ATTACHMENT >> 20);
            return Err(Failure::new(message).hint("Give the agent its path instead.").into());
        }
        let attached = Attached::new(name, bytes);
        let name = attached.name.clone();
        self.store_attachment(row.scope, attached, bytes).map(|()| name)
    }

    /// Writes into a folder those of a conversation's attachments that it lacks.
    pub fn lay_out_attachments(&self, row: &Row, folder: &Path) -> Result<()> {
        self.index.read(|view| {
            for attachment in view.attachments(row.scope)? {
                let path = folder.join(&attachment.name);
                if path.symlink_metadata().is_ok() {
                    continue;
                }
                let bytes = view.read_attachment(&attachment)?;
                let write = || {
                    std::fs::create_dir_all(folder)?;
                    let mut file = tempfile::NamedTempFile::new_in(folder)?;
                    file.write_all(&bytes)?;
                    file.as_file().sync_all()?;
                    Ok(file.persist(&path)?)
                };
                write().map_err(Error::at(&path))?;
            }
            Ok(())
        })
    }

    /// One of a conversation's attachments, as a `data:` URL.
    pub fn attachment(&self, row: &Row, name: &str) -> Result<String> {
        let bytes = self.index.read(|view| {
            let found = view.attachments(row.scope)?.into_iter().find(|found| found.name == name);
            let unknown = || Failure::new(format!("This conversation has no attachment {name:?}."));
            Ok::<_, Error>(view.read_attachment(&found.ok_or_else(unknown)?)?)
        })?;
        Ok(format!("data:{};base64,{}", media_type(&bytes), data_encoding::BASE64.encode(&bytes)))
    }

    pub fn store_attachment(&self, scope: Scope, attached: Attached, bytes: &[u8]) -> Result<()> {
        self.indexer.settle_scope(scope);
        let known = self.index.read(|view| view.own_attachments(scope))?;
        if known.iter().any(|known| known.name == attached.name) {
            return Ok(());
        }
        let mut draft = self.vault.draft(scope);
        draft.append(bytes)?;
        let records = Record::encode(&[Record::Attachment(attached)]);
        draft.commit(Commit { records, at: now(), ..Commit::default() })?;
        self.make_lasting([scope])
    }
}

/// An image's type by its bytes, since a model's API refuses an image that is not of the type it is given as.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// A type that runs no script, judged by the bytes alone: HTML and SVG are plain text, and a PDF is only bytes.
fn media_type(bytes: &[u8]) -> &'static str {
    let is_text = || !bytes.starts_with(b"%PDF-") && str::from_utf8(bytes).is_ok();
    let other = || if is_text() { "text/plain;charset=utf-8" } else { "application/octet-stream" };
    image_type(bytes).unwrap_or_else(other)
}
