//! Adding a save to its file's tree.
//!
//! The save's lines follow the tree for as long as it has them, and grow it from there. Only the
//! new lines are parsed, so an append costs one line however long the file is.

use std::ops::Range;

use pan_agents::{Link, Node};
use pan_model::tree::{self, Strand};
use pan_model::{Harness, Key, Kind, Position, TRANSCRIPT};
use pan_vault::{ContentReader, EntryId, Scope};
use rusqlite::params;

use crate::ahead::ReadSave;
use crate::gist::{Gist, ItemGist, Landmark};
use crate::lines::Lines;
use crate::rows::At;
use crate::{HistoryReader, Result, View};

/// Item keys are a time in seconds, shifted to leave room for the items of that second.
pub(crate) const KEY_SHIFT: u32 = 24;
/// By how many seconds an item's key may lag behind its time.
pub(crate) const KEY_LAG: i64 = 600;

/// The entry that is being taken in.
pub(crate) struct Opened<'a> {
    pub id: EntryId,
    pub content: ContentReader<'a>,
    pub ahead: Vec<ReadSave>,
}

struct Waiting {
    key: i64,
    scope: Scope,
    file: i64,
    name: String,
    entry: EntryId,
    offset: u64,
    session: Key,
    from: Position,
    to: Position,
    replaces: Option<Position>,
    at: i64,
}

impl View<'_> {
    /// Attaches whichever of a scope's waiting saves can be.
    pub(crate) fn attach_all(&self, scope: Scope) -> Result<()> {
        let sql = "SELECT saves.key FROM files JOIN saves ON file = files.key WHERE scope = ? AND waits >= 0 ORDER BY waits";
        self.column(sql, [scope])?.into_iter().try_for_each(|save| self.attach_from(save, None))
    }

    /// Attaches a save if it can be, and then those that were waiting for it.
    pub(crate) fn attach_from(&self, save: i64, mut open: Option<&mut Opened<'_>>) -> Result<()> {
        // Nearly every save builds on the very end of another. Finding a place within one takes a read
        // of the vault, so that is tried only once those have run out.
        let (mut next, mut grown) = (vec![save], None);
        loop {
            let Some(key) = next.pop() else {
                let Some((file, least, most)) = grown.take() else { return Ok(()) };
                let sql = "SELECT key FROM saves WHERE file = ? AND waits BETWEEN ? AND ? ORDER BY waits DESC";
                next = self.column(sql, params![file, least, most])?;
                continue;
            };
            let Some(save) = self.waiting(key)? else { continue };
            let open = open.as_deref_mut().filter(|open| open.id == save.entry);
            match self.attempt(|| self.attach(&save, open))? {
                Ok(true) => {
                    let sql = "SELECT key FROM saves WHERE file = ? AND waits = ? AND coalesce(replaces, start) = ?";
                    next.extend(
                        self.column::<i64>(sql, params![save.file, save.to.len, At(save.to)])?,
                    );
                    let (_, least, most) = grown.unwrap_or((save.file, u64::MAX, 0));
                    grown = Some((save.file, least.min(save.from.len), most.max(save.to.len)));
                }
                Ok(false) => {}
                Err(error) => tracing::warn!(entry = ?save.entry, %error, "cannot index a save"),
            }
        }
    }

    fn waiting(&self, key: i64) -> Result<Option<Waiting>> {
        let sql = "SELECT scope, file, name, entry, offset, session, start, end, replaces, at
                   FROM saves JOIN files ON files.key = file WHERE saves.key = ? AND waits IS NOT NULL";
        self.first(sql, [key], |row| {
            let (scope, file, name, entry, offset, session, At(from), At(to), replaces, at) =
                row.try_into()?;
            let replaces = Option::map(replaces, |At(position)| position);
            Ok(Waiting {
                key,
                scope,
                file,
                name,
                entry,
                offset,
                session: Key(session),
                from,
                to,
                replaces,
                at,
            })
        })
    }

    /// Whether no item follows the last review on the way to a strand's end.
    fn ends_in_review(&self, mut strand: i64) -> Result<bool> {
        let sql = "SELECT (SELECT max(end) FROM landmarks WHERE strand = ?1 AND kind = ?2),
                          (SELECT max(end) FROM items WHERE strand = ?1), parent FROM strands WHERE key = ?1";
        loop {
            let found = self.first(sql, params![strand, Landmark::Review as u8], |row| {
                <(Option<u64>, Option<u64>, Option<i64>)>::try_from(row)
            })?;
            match found.unwrap_or_default() {
                (None, None, Some(parent)) => strand = parent,
                (review, item, _) => return Ok(review > item),
            }
        }
    }

    /// Says whether what the save builds on is here.
    fn attach(&self, save: &Waiting, open: Option<&mut Opened<'_>>) -> Result<bool> {
        let Some(session) = self.session(save.scope, save.session)? else { return Ok(false) };
        let (harness, generation) = (session.record.harness, session.record.generation());
        let harness = pan_agents::is_transcript(harness, &save.name).then_some(harness);

        let mut strands = self.strands(save.file)?;
        let builds_on = save.replaces.unwrap_or(save.from);
        if strands.is_empty() && builds_on == Position::ORIGIN {
            strands.push(self.add_strand(save.file, new_file(None, Position::ORIGIN))?);
        }
        let Some(mut strand) = self.locate(&strands, builds_on)?.cloned() else { return Ok(false) };
        if save.replaces.is_some() {
            strand = match strands
                .iter()
                .find(|known| known.begins_file() && known.start == save.from)
            {
                Some(known) => known.clone(),
                None => {
                    self.split(save.file, &mut strand, builds_on, harness)?;
                    self.add_strand(save.file, new_file(Some(strand.key), save.from))?
                }
            };
        }

        let known = Lines::new(self.read_strand(&strand, save.from.len), save.from);
        let mut walk = Walk {
            view: *self,
            save,
            harness,
            generation,
            strand,
            known: Some(known),
            position: save.from,
            entered: save.from.len,
            file_word: crate::search::file_word(save.file),
            last_key: 0,
            last_node: None,
            is_in_review: None,
        };
        let is_this = |it: &mut ReadSave| {
            (it.offset, it.from, Some(it.harness)) == (save.offset, save.from, harness)
        };
        match open {
            Some(open) => match open.ahead.extract_if(.., is_this).next() {
                Some(read) => read
                    .lines
                    .into_iter()
                    .try_for_each(|(line, gist)| walk.step(line, || Some(gist)))?,
                None => walk.follow(&mut open.content)?,
            },
            None => walk.follow(&mut self.vault.open_body(save.entry)?.into_reader(self.vault))?,
        }
        let end = walk.finish()?;
        if end != save.to {
            return Err(pan_vault::Error::BadEntry("its bytes are not those that it names").into());
        }
        self.run("UPDATE saves SET waits = NULL WHERE key = ?", [save.key])?;
        Ok(true)
    }
}

fn new_file(parent: Option<i64>, start: Position) -> Strand {
    Strand { key: 0, parent, start, first: start, end: start, substance: true, generation: 0 }
}

/// One save's way through the tree.
struct Walk<'a> {
    view: View<'a>,
    save: &'a Waiting,
    /// What reads the lines, unless the file is no transcript.
    harness: Option<Harness>,
    generation: u32,
    strand: Strand,
    /// The lines that `strand` has from here on, until the save parts from them.
    known: Option<Lines<HistoryReader<'a>>>,
    position: Position,
    /// Where the save came onto `strand`.
    entered: u64,
    file_word: String,
    last_key: i64,
    /// The node that a link may name to no effect.
    last_node: Option<Node>,
    /// Whether the last that was said is part of a review, once that is known.
    is_in_review: Option<bool>,
}

impl Walk<'_> {
    fn follow(&mut self, content: &mut ContentReader<'_>) -> Result<()> {
        let (&Waiting { offset, from, to, .. }, harness) = (self.save, self.harness);
        content.select(offset..offset + (to.len - from.len));
        let mut lines = Lines::new(content, from);
        while let Some(line) = lines.next()? {
            self.step(line.start..line.end, || Some(line.parse(harness?).into()))?;
        }
        Ok(())
    }

    /// Takes the next line. Its gist, which only a transcript's has, is asked for if it is new.
    fn step(&mut self, line: Range<Position>, gist: impl FnOnce() -> Option<Gist>) -> Result<()> {
        let (view, file) = (self.view, self.save.file);
        self.position = line.end;
        if let Some(known) = &mut self.known {
            if known.next()?.is_some_and(|known| known.end == line.end) {
                return Ok(());
            }
            view.split(file, &mut self.strand, line.start, self.harness)?;
            let mut children = view.strands(file)?;
            children.retain(|strand| strand.parent == Some(self.strand.key));
            if let Some(child) = children.iter().find(|child| child.first == line.end) {
                self.known = Some(Lines::new(view.read_strand(child, line.end.len), line.end));
                return self.enter(child.clone());
            }
            if !children.is_empty() {
                let (parent, start) = (Some(self.strand.key), line.start);
                let side = Strand { first: line.end, substance: false, ..new_file(parent, start) };
                self.enter(view.add_strand(file, side)?)?;
            }
            self.known = None;
        }
        self.strand.end = line.end;
        let gist = gist();
        self.strand.substance |= gist.as_ref().is_none_or(|gist| gist.substance);
        gist.map_or(Ok(()), |gist| self.record(&line, gist))
    }

    /// Gives the position after the last line.
    fn finish(mut self) -> Result<Position> {
        self.leave(self.position.len)?;
        let sql = "UPDATE files SET last_item = ?2 WHERE key = ?1 AND last_item < ?2";
        self.view.run(sql, [self.save.file, self.last_key])?;
        Ok(self.position)
    }

    fn enter(&mut self, child: Strand) -> Result<()> {
        self.leave(child.start.len)?;
        self.entered = child.start.len;
        self.strand = child;
        Ok(())
    }

    fn leave(&mut self, at: u64) -> Result<()> {
        if at > self.entered {
            self.view.run(
                "INSERT INTO extents VALUES (?, ?, ?, ?)",
                params![self.strand.key, self.entered, at, self.save.key],
            )?;
        }
        if self.entered == self.strand.start.len
            && (at > self.entered || self.save.replaces.is_some())
        {
            self.strand.generation = self.strand.generation.max(self.generation);
        }
        self.view.update_strand(&self.strand)
    }

    fn record(&mut self, line: &Range<Position>, gist: Gist) -> Result<()> {
        if self.save.name == TRANSCRIPT {
            self.link(line, &gist)?;
        }
        for (part, mut item) in gist.items.into_iter().enumerate() {
            if self.hides(line, &item)? {
                continue;
            }
            let key = self.add_item(line, part, gist.at)?;
            if !item.words.is_empty() {
                item.words.push_str(&self.file_word);
                let sql = "INSERT INTO words (rowid, text) VALUES (?, ?)";
                self.view.run(sql, params![key, item.words])?;
            }
            item.marks.iter().try_for_each(|(kind, text)| self.mark(line, *kind, text))?;
        }
        gist.marks.iter().try_for_each(|(kind, text)| self.mark(line, *kind, text))
    }

    /// A review is hidden up to the first item that is more than words, so no deed ever is.
    fn hides(&mut self, line: &Range<Position>, item: &ItemGist) -> Result<bool> {
        let is_hidden = match item.kind {
            _ if item.is_review => self.mark(line, Landmark::Review, "").map(|()| true)?,
            Kind::Assistant | Kind::Reasoning => {
                self.is_in_review.map_or_else(|| self.view.ends_in_review(self.strand.key), Ok)?
            }
            _ => false,
        };
        Ok(*self.is_in_review.insert(is_hidden))
    }

    /// Notes a line's place in the agent's own tree.
    fn link(&mut self, line: &Range<Position>, gist: &Gist) -> Result<()> {
        match &gist.link {
            Some(Link::After(node) | Link::TurnAfter(node))
                if node.is_some() && *node == self.last_node => {}
            Some(link) => {
                let mut path = tree::path(&self.view.strands(self.save.file)?, self.strand.key);
                path.drain(..path.iter().rposition(Strand::begins_file).unwrap_or(0));
                path.last_mut().into_iter().for_each(|last| last.end = line.start);
                if let Some(target) = self.view.target_of(&path, link)? {
                    let kind =
                        if matches!(link, Link::Undo(_)) { Landmark::Undo } else { Landmark::Jump };
                    self.mark(line, kind, &target.to_string())?;
                    self.last_node = None;
                }
            }
            None => {}
        }
        if let Some(node) = gist.node {
            let values = params![self.strand.key, line.end.len, node.cast_signed()];
            self.view.run("INSERT INTO nodes VALUES (?, ?, ?)", values)?;
        }
        self.last_node = gist.node.or(self.last_node.filter(|_| gist.items.is_empty()));
        Ok(())
    }

    fn add_item(&mut self, line: &Range<Position>, part: usize, at: i64) -> Result<i64> {
        // The search index is smallest, and fastest to fill, where keys rise in small steps. So they
        // jump to the item's time only after a pause, and there start apart from other saves' keys.
        let second = (if at == 0 { self.save.at } else { at } / 1000).clamp(1, 1 << 36);
        if self.last_key == 0 || second > (self.last_key >> KEY_SHIFT) + KEY_LAG {
            self.last_key =
                second << KEY_SHIFT | i64::from(line.end.mark().tag >> (33 - KEY_SHIFT));
        }
        let sql = "INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?, ?, ?, ?)";
        loop {
            self.last_key += 1;
            let values = params![
                self.last_key,
                self.strand.key,
                line.start.len,
                line.end.len,
                line.end.mark().tag,
                part,
                at
            ];
            if self.view.run(sql, values)? > 0 {
                return Ok(self.last_key);
            }
        }
    }

    fn mark(&self, line: &Range<Position>, kind: Landmark, text: &str) -> Result<()> {
        if self.save.name == TRANSCRIPT {
            let tag = line.start.mark().tag;
            let values =
                params![self.strand.key, kind as u8, line.start.len, line.end.len, tag, text];
            self.view.run("INSERT INTO landmarks VALUES (?, ?, ?, ?, ?, ?)", values)?;
        }
        Ok(())
    }
}
