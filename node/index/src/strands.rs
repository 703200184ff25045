//! The stored tree of a file's lines: finding places in it, and branching it.

use pan_model::tree::Strand;
use pan_model::{Harness, Position};
use pan_vault::Scope;
use rusqlite::params;

use crate::lines::Lines;
use crate::rows::At;
use crate::{Result, View};

impl View<'_> {
    pub(crate) fn file(&self, scope: Scope, name: &str) -> Result<Option<i64>> {
        self.value("SELECT key FROM files WHERE scope = ? AND name = ?", params![scope, name])
    }

    pub(crate) fn strands(&self, file: i64) -> Result<Vec<Strand>> {
        let sql = "SELECT key, parent, start, first, end, substance, generation FROM strands WHERE file = ?";
        self.all(sql, [file], |row| {
            Ok(Strand {
                key: row.get(0)?,
                parent: row.get(1)?,
                start: row.get::<_, At>(2)?.0,
                first: row.get::<_, At>(3)?.0,
                end: row.get::<_, At>(4)?.0,
                substance: row.get(5)?,
                generation: row.get(6)?,
            })
        })
    }

    /// The strands of the file `name`; none if nothing of it has arrived.
    pub(crate) fn strands_of(&self, scope: Scope, name: &str) -> Result<Vec<Strand>> {
        self.file(scope, name)?.map_or(Ok(Vec::new()), |file| self.strands(file))
    }

    /// The strand in which a position lies.
    pub(crate) fn locate<'s>(
        &self,
        strands: &'s [Strand],
        position: Position,
    ) -> Result<Option<&'s Strand>> {
        if let Some(strand) = strands.iter().find(|strand| strand.end == position) {
            return Ok(Some(strand));
        }
        for strand in strands {
            if self.position_at(strand, position.len)? == Some(position) {
                return Ok(Some(strand));
            }
        }
        Ok(None)
    }

    /// The position at a length within a strand, if one of its lines ends there or a file begins there.
    pub(crate) fn position_at(&self, strand: &Strand, len: u64) -> Result<Option<Position>> {
        if len == strand.end.len {
            return Ok(Some(strand.end));
        }
        if len <= strand.start.len || len > strand.end.len {
            return Ok((len == 0 && strand.begins_file()).then_some(strand.start));
        }
        let extent = self.extent(strand.key, len - 1)?;
        if extent.save_end.len == len {
            return Ok(Some(extent.save_end));
        }
        let mut content = self.vault.open_body(extent.entry)?.into_reader(self.vault);
        content
            .select(extent.offset..extent.offset + (extent.save_end.len - extent.save_start.len));
        let mut lines = Lines::new(content, extent.save_start);
        while let Some(line) = lines.next()? {
            if line.end.len >= len {
                return Ok((line.end.len == len).then_some(line.end));
            }
        }
        Ok(None)
    }

    /// Stores a new strand, whatever its `key`, and gives it with the right one.
    pub(crate) fn add_strand(&self, file: i64, strand: Strand) -> Result<Strand> {
        let Strand { parent, start, first, end, substance, generation, .. } = strand;
        let sql = "INSERT INTO strands VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)";
        let key = self.insert(
            sql,
            params![file, parent, At(start), At(first), At(end), substance, generation],
        )?;
        Ok(Strand { key, ..strand })
    }

    pub(crate) fn update_strand(&self, strand: &Strand) -> Result<()> {
        let sql = "UPDATE strands SET end = ?, substance = ?, generation = ? WHERE key = ?";
        self.run(sql, params![At(strand.end), strand.substance, strand.generation, strand.key])
            .map(drop)
    }

    /// Ends `head` at a position within it, and makes the rest its child. `harness` reads its lines, if it has any.
    pub(crate) fn split(
        &self,
        file: i64,
        head: &mut Strand,
        at: Position,
        harness: Option<Harness>,
    ) -> Result<()> {
        let mut rest = Lines::new(self.read_strand(head, at.len), at);
        let Some(first) = rest.next()?.map(|line| line.end) else { return Ok(()) };
        let mut tail = self.add_strand(
            file,
            Strand { parent: Some(head.key), start: at, first, ..head.clone() },
        )?;
        let moved = params![head.key, tail.key, at.len];
        self.run(
            "UPDATE strands SET parent = ?2 WHERE file = ?3 AND parent = ?1 AND key != ?2",
            [head.key, tail.key, file],
        )?;
        for sql in [
            "UPDATE items SET strand = ?2 WHERE strand = ?1 AND end > ?3",
            "UPDATE nodes SET strand = ?2 WHERE strand = ?1 AND end > ?3",
            "UPDATE landmarks SET strand = ?2 WHERE strand = ?1 AND end > ?3",
            "UPDATE sessions SET strand = ?2 WHERE strand = ?1 AND claim_len > ?3
             AND scope = (SELECT scope FROM files WHERE key = (SELECT file FROM strands WHERE key = ?1))",
            "INSERT INTO extents SELECT ?2, max(start, ?3), end, save FROM extents WHERE strand = ?1 AND end > ?3",
            "DELETE FROM extents WHERE strand = ?1 AND end > ?3 AND start >= ?3 AND ?2",
            "UPDATE extents SET end = ?3 WHERE strand = ?1 AND end > ?3 AND ?2",
        ] {
            self.run(sql, moved)?;
        }
        head.end = at;
        tail.generation =
            self.writer(tail.key, first.len)?.map_or(0, |writer| writer.record.generation());
        for strand in [head, &mut tail] {
            strand.substance = strand.substance && self.has_substance(strand, harness)?;
            self.update_strand(strand)?;
        }
        Ok(())
    }

    fn has_substance(&self, strand: &Strand, harness: Option<Harness>) -> Result<bool> {
        // A rewrite is a change whatever it wrote.
        let Some(harness) = harness.filter(|_| !strand.begins_file()) else { return Ok(true) };
        let mut lines = Lines::new(self.read_strand(strand, strand.start.len), strand.start);
        while let Some(line) = lines.next()? {
            if line.parse(harness).substance {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
