//! Reading entries ahead of the index's one writer: decrypting, checking and parsing are half the work.

use std::ops::Range;

use pan_model::{Harness, Key, Position, Record, Save};
use pan_vault::{Body, EntryId, Scope, Summary};

use crate::gist::Gist;
use crate::lines::Lines;
use crate::{Index, Result};

// Past these, an entry is left to the writer, which holds only one line at a time.
const MAX_BYTES: u64 = 16 << 20;
const MAX_LINES: usize = 50_000;

/// An opened entry, with the lines of its transcripts.
pub struct ReadAhead {
    pub(crate) id: EntryId,
    pub(crate) body: Body,
    pub(crate) saves: Vec<ReadSave>,
}

pub(crate) struct ReadSave {
    /// Where its bytes begin in the entry's content.
    pub offset: u64,
    pub from: Position,
    pub harness: Harness,
    pub lines: Vec<(Range<Position>, Gist)>,
}

/// Reads entries in the order in which they will be taken in.
#[derive(Default)]
pub struct Reader {
    /// The last session that went by, which the index may not have yet.
    session: Option<((Scope, Key), Harness)>,
}

impl Reader {
    /// Reads as much of an entry as it can. Taking it in does the rest, and says what is wrong with it.
    pub fn read(&mut self, index: &Index, entry: &Summary) -> Result<ReadAhead> {
        let body = index.vault.open_body(entry.id)?;
        let records = Record::decode(&body.records)?;
        let mut content = body.clone().into_reader(&index.vault);
        let (mut saves, mut offset, mut room) = (Vec::new(), 0u64, MAX_LINES);
        for record in &records {
            let end = offset.saturating_add(record.content_len());
            if let Record::Session(session) = record {
                self.session = Some(((entry.scope, session.key), session.harness));
            } else if let Record::Save(save) = record
                && end <= MAX_BYTES
                && let Some(harness) = self.harness(index, entry.scope, save)?
            {
                content.select(offset..end);
                let (mut source, mut lines) = (Lines::new(&mut content, save.from), Vec::new());
                while let Some(line) = source.next()? {
                    let Some(left) = room.checked_sub(1) else {
                        return Ok(ReadAhead { id: entry.id, body, saves });
                    };
                    room = left;
                    lines.push((line.start..line.end, line.parse(harness).into()));
                }
                saves.push(ReadSave { offset, from: save.from, harness, lines });
            }
            offset = end;
        }
        Ok(ReadAhead { id: entry.id, body, saves })
    }

    /// What reads a save's lines, if its session is known and its file is a transcript.
    fn harness(&self, index: &Index, scope: Scope, save: &Save) -> Result<Option<Harness>> {
        let harness = match self.session {
            Some((session, harness)) if session == (scope, save.session) => Some(harness),
            _ => index.read(|view| view.session(scope, save.session))?.map(|it| it.record.harness),
        };
        Ok(harness.filter(|&harness| pan_agents::is_transcript(harness, &save.file)))
    }
}
