//! Writing and reading sealed bodies: some records, and content of any size.
//!
//! Short content sits in the body. Longer content is cut at content-defined points into objects, so
//! it is never whole in memory and a piece that the scope already has is not stored again.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Read, Write};
use std::ops::Range;

use fastcdc::v2020::FastCDC;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::cover::Cover;
use crate::entry::{Unsigned, from_cbor, to_cbor};
use crate::ids::EpochId;
use crate::{EntryId, Error, Kind, MAX_ENTRY, Note, ObjectId, Result, Scope, Summary, Vault, seal};

// Small pieces make reading one line cheap; each costs an age header and some compression.
const MIN_PIECE: usize = 96 << 10;
const USUAL_PIECE: usize = 256 << 10;
const MAX_PIECE: usize = 1 << 20;

/// Content on its way into one entry.
pub struct Draft<'a> {
    vault: &'a Vault,
    scope: Scope,
    pieces: Vec<Piece>,
    pending: Vec<u8>,
}

/// The rest of an entry.
#[derive(Default)]
pub struct Commit<'a> {
    pub records: Vec<u8>,
    /// When the work was done, in milliseconds since 1970.
    pub at: i64,
    /// This machine's entries in the scope that the new one makes needless.
    pub supersedes: &'a [EntryId],
    /// It says only what those entries said, so it is no new work and cancels no forget.
    pub repack: bool,
    /// Stored together with the entry, or not at all.
    pub notes: &'a [Note],
}

/// An opened body. Its content is the pieces, then the tail.
#[derive(Clone)]
pub struct Body {
    pub records: Vec<u8>,
    pieces: Vec<Piece>,
    tail: Vec<u8>,
}

/// An object, the epoch that opens it, and its length when opened.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Piece(ObjectId, EpochId, u32);

type Stored = (ByteBuf, Vec<Piece>, ByteBuf);

impl Vault {
    /// Begins an entry.
    pub fn draft(&self, scope: Scope) -> Draft<'_> {
        Draft { vault: self, scope, pieces: Vec::new(), pending: Vec::new() }
    }

    /// Opens a sealed entry. Fails with [`Error::NoKey`] until every key that it needs has arrived.
    pub fn open_body(&self, id: EntryId) -> Result<Body> {
        if let Some(body) = self.opened.lock().get(id) {
            return Ok(body);
        }
        let entry = self.entry(id)?;
        let epoch = self.epoch(entry.epoch.ok_or(Error::BadEntry("it is not sealed"))?)?;
        let stored: Stored = from_cbor(&seal::open(&epoch.key, &entry.body, MAX_ENTRY)?)
            .ok_or(Error::BadEntry("its body is malformed"))?;
        let body = Body::of(stored);
        for epoch in body.pieces.iter().map(|piece| piece.1).collect::<BTreeSet<_>>() {
            self.epoch(epoch)?;
        }
        self.opened.lock().put(id, body.clone());
        Ok(body)
    }
}

impl Draft<'_> {
    /// Adds to the content.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        for part in bytes.chunks(MAX_PIECE) {
            self.pending.extend_from_slice(part);
            self.cut(MAX_PIECE)?;
        }
        Ok(())
    }

    /// The length of the content so far.
    pub fn content_len(&self) -> u64 {
        content_len(&self.pieces, &self.pending)
    }

    /// Seals, signs and stores the entry.
    pub fn commit(mut self, commit: Commit<'_>) -> Result<Summary> {
        self.cut(MIN_PIECE)?;
        let Self { vault, scope, pieces, pending } = self;
        let mut covers = Vec::new();
        for &id in commit.supersedes {
            covers.extend(vault.store.lock().covers("id = ?", [id])?.pop().map(|(_, cover)| cover));
        }
        if !commit.repack {
            covers.push(vault.next_number(scope));
        }
        let objects =
            pieces.iter().map(|piece| piece.0).collect::<BTreeSet<_>>().into_iter().collect();
        let epoch = vault.sealing_epoch()?;
        let stored: Stored = (commit.records.into(), pieces, pending.into());
        let body = seal::seal(&epoch.recipient, &to_cbor(&stored))?;
        let (kind, cover, epoch) = (Kind::DATA, Cover::union(covers), Some(epoch.id));
        let unsigned = Unsigned { kind, scope, at: commit.at, objects, cover, epoch, body };
        let entry = unsigned.sign(&vault.identity)?;
        // Listeners may open it before the write returns.
        vault.opened.lock().put(entry.id, Body::of(stored));
        vault.write(&entry, commit.notes)
    }

    /// Makes pieces until fewer than `keep` bytes are pending.
    fn cut(&mut self, keep: usize) -> Result<()> {
        let mut start = 0;
        while self.pending.len() - start >= keep {
            let chunker = FastCDC::new(&self.pending, MIN_PIECE, USUAL_PIECE, MAX_PIECE);
            let (_, end) = chunker.cut(start, self.pending.len() - start);
            self.pieces.push(self.piece(&self.pending[start..end])?);
            start = end;
        }
        self.pending.drain(..start);
        Ok(())
    }

    fn piece(&self, plain: &[u8]) -> Result<Piece> {
        let Self { vault, scope, .. } = self;
        let digest =
            vault.identity.digest(&[&scope.0[..], blake3::hash(plain).as_bytes()].concat());
        let known = vault
            .store
            .lock()
            .db
            .prepare_cached("SELECT object, epoch FROM pieces WHERE digest = ?")?
            .query_row([digest], |row| Ok((row.get(0)?, row.get(1)?)))
            .optional()?;
        let usable = |&(object, epoch): &(ObjectId, EpochId)| {
            vault.objects.get(object).is_ok() && vault.epoch(epoch).is_ok()
        };
        if let Some((object, epoch)) = known.filter(usable) {
            return Ok(Piece(object, epoch, plain.len() as u32));
        }
        let epoch = vault.sealing_epoch()?;
        let object = vault.objects.put(&seal::seal(&epoch.recipient, plain)?)?;
        vault.store.lock().run(
            "INSERT OR REPLACE INTO pieces VALUES (?, ?, ?)",
            params![digest, object, epoch.id],
        )?;
        Ok(Piece(object, epoch.id, plain.len() as u32))
    }
}

impl Write for Draft<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Body {
    fn of((records, pieces, tail): Stored) -> Self {
        Self { records: records.into_vec(), pieces, tail: tail.into_vec() }
    }

    /// The length of the content.
    pub fn content_len(&self) -> u64 {
        content_len(&self.pieces, &self.tail)
    }

    /// About how much memory it takes.
    pub(crate) fn size(&self) -> usize {
        self.records.len() + size_of_val(&self.pieces[..]) + self.tail.len()
    }

    /// A reader over the whole content.
    pub fn into_reader(self, vault: &Vault) -> ContentReader<'_> {
        let ends = self.pieces.iter().scan(0, |end, piece| {
            *end += u64::from(piece.2);
            Some(*end)
        });
        let (ends, range) = (ends.collect(), 0..self.content_len());
        ContentReader { vault, body: self, ends, opened: None, range }
    }
}

fn content_len(pieces: &[Piece], tail: &[u8]) -> u64 {
    pieces.iter().map(|piece| u64::from(piece.2)).sum::<u64>() + tail.len() as u64
}

/// Reads part of a body's content, opening only the objects that it touches.
pub struct ContentReader<'a> {
    vault: &'a Vault,
    body: Body,
    ends: Vec<u64>,
    opened: Option<(usize, Vec<u8>)>,
    range: Range<u64>,
}

impl ContentReader<'_> {
    /// Moves to the start of `range`, and ends at its end.
    pub fn select(&mut self, range: Range<u64>) {
        self.range = range;
    }

    fn open(&self, Piece(object, epoch, len): Piece) -> Result<Vec<u8>> {
        let limit = crate::MAX_OBJECT.min(len as usize);
        let plain = seal::open(&self.vault.epoch(epoch)?.key, &self.vault.object(object)?, limit)?;
        if plain.len() == len as usize { Ok(plain) } else { Err(Error::DamagedObject(object)) }
    }
}

impl BufRead for ContentReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.range.is_empty() {
            return Ok(&[]);
        }
        let at = self.ends.partition_point(|&end| end <= self.range.start);
        let skip = self.range.start - self.ends[..at].last().unwrap_or(&0);
        let bytes = match self.body.pieces.get(at) {
            Some(&piece) => {
                let kept = self.opened.take().filter(|(index, _)| *index == at);
                let opened = kept.map_or_else(|| self.open(piece).map(|plain| (at, plain)), Ok);
                &self.opened.insert(opened.map_err(io::Error::other)?).1
            }
            None => &self.body.tail,
        };
        let rest = bytes
            .get(skip as usize..)
            .filter(|rest| !rest.is_empty())
            .ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(&rest[..(rest.len() as u64).min(self.range.end - self.range.start) as usize])
    }

    fn consume(&mut self, amount: usize) {
        self.range.start += amount as u64;
    }
}

impl Read for ContentReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}
