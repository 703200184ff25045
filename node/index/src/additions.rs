//! What pan adds to a conversation outside its transcript: attachments and asides.

use std::io::Read;

use pan_model::api::Aside;
use pan_model::{Attached, ConversationId};
use pan_vault::{ContentReader, EntryId, Scope, Summary};
use rusqlite::params;

use crate::rows::Json;
use crate::{Result, Row, View};

/// An attachment, whose name is safe as a file's, and where its bytes are.
#[derive(Clone, Debug)]
pub struct StoredAttachment {
    pub name: String,
    entry: EntryId,
    offset: u64,
    len: u64,
}

impl View<'_> {
    /// The attachments of a scope, and of the conversations that it was forked from.
    pub fn attachments(&self, scope: Scope) -> Result<Vec<StoredAttachment>> {
        let mut scopes = vec![scope];
        let (mut attachments, mut next) = (Vec::new(), 0);
        while let Some(&scope) = scopes.get(next) {
            next += 1;
            attachments.extend(self.own_attachments(scope)?);
            for parent in self.sessions(scope)?.iter().filter_map(|session| session.record.parent) {
                scopes.extend(self.scope_with(parent)?.filter(|scope| !scopes.contains(scope)));
            }
        }
        Ok(attachments)
    }

    /// The attachments that one scope holds itself.
    pub fn own_attachments(&self, scope: Scope) -> Result<Vec<StoredAttachment>> {
        let sql =
            "SELECT name, min(entry), offset, len FROM attachments WHERE scope = ? GROUP BY name";
        self.all(sql, [scope], |row| {
            let (name, entry, offset, len) = row.try_into()?;
            Ok(StoredAttachment { name, entry, offset, len })
        })
    }

    /// An attachment's bytes.
    pub fn read_attachment(&self, attachment: &StoredAttachment) -> Result<Vec<u8>> {
        let mut content = self.vault.open_body(attachment.entry)?.into_reader(self.vault);
        read_part(&mut content, attachment.offset, attachment.len)
    }

    /// A conversation's asides, oldest first. Each stays with the side of a fork that its item is on.
    pub fn asides(&self, row: &Row) -> Result<Vec<Aside>> {
        let history = self.history(row)?;
        let sql = "SELECT record FROM asides WHERE scope = ? ORDER BY at, record";
        let mut asides = Vec::new();
        for Json(aside) in self.column::<Json<Aside>>(sql, [row.scope])? {
            let belongs = match aside.after {
                Some(item) => {
                    self.shows(&history, item)?
                        || self.holder(row.scope, item)? == Some(row.id)
                            && !self.is_left(&history, item)?
                }
                None => true,
            };
            asides.extend(belongs.then_some(aside));
        }
        Ok(asides)
    }

    /// Checks the bytes, so that two records that are equal stand for each other.
    pub(crate) fn add_attachment(
        &self,
        entry: &Summary,
        attached: &Attached,
        content: &mut ContentReader<'_>,
        offset: u64,
    ) -> Result<()> {
        if !attached.is_well_named() || !attached.holds(&read_part(content, offset, attached.len)?)
        {
            return Err(pan_vault::Error::BadEntry("its attachment is not what it names").into());
        }
        let values = params![entry.scope, attached.name, entry.id, offset, attached.len];
        self.run("INSERT OR IGNORE INTO attachments VALUES (?, ?, ?, ?, ?)", values).map(drop)
    }

    /// Says whether the aside is new.
    pub(crate) fn add_aside(&self, scope: Scope, aside: &Aside) -> Result<bool> {
        let values = params![scope, aside.at.as_microsecond(), Json(aside)];
        Ok(self.run("INSERT OR IGNORE INTO asides VALUES (?, ?, ?)", values)? > 0)
    }

    /// Whether an item is on a branch that was left, rather than in the file as it was before a rewrite.
    fn is_left(&self, history: &crate::History, item: pan_model::ItemId) -> Result<bool> {
        let earlier = &history.path[..history.path.len() - history.edition().len()];
        let sql = "SELECT 1 FROM items WHERE strand = ? AND end = ? AND tag = ?";
        for strand in earlier {
            if self
                .value::<i64>(sql, params![strand.key, item.record.len, item.record.tag])?
                .is_some()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn scope_with(&self, id: ConversationId) -> Result<Option<Scope>> {
        let sql = "SELECT scope FROM conversations WHERE id = ?1 UNION ALL SELECT scope FROM deleted WHERE id = ?1";
        self.value(sql, [id.to_string()])
    }
}

fn read_part(content: &mut ContentReader<'_>, offset: u64, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    content.select(offset..offset + len);
    content.read_to_end(&mut bytes)?;
    Ok(bytes)
}
