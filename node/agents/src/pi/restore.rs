//! Filing a session under the folder that it continues in, which its header must name.
//!
//! Pi would rewrite a session of an older format on opening it, with random entry ids. It is brought
//! up to date here instead, with ids that count the entries, so that Pi only appends and a copy from
//! an earlier restore is a prefix of the next.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pan_model::{Harness, TRANSCRIPT};
use serde_json::{Value, json};
use uuid::Uuid;

use super::Pi;
use super::find::{self, Header};
use super::running::Unused;
use crate::json::Json;
use crate::staging::{Draft, Guard, Plan, Refusal, choose};
use crate::{Error, Restore, Staged, files};

/// The format that Pi writes.
pub const VERSION: u32 = 3;
/// A longer line of an older format is copied as it is, like a damaged one.
const ENTRY_BYTES: u64 = 32 << 20;

/// Stages the source's transcript under the first id that is safe.
pub fn stage(pi: &Pi, restore: &Restore<'_>) -> Result<Box<dyn Staged>, Error> {
    let header = restore.source.open(TRANSCRIPT).and_then(Header::read).map_err(Error::Source)?;
    let header = header.ok_or(Error::NoHeader)?;
    let folder = find::folder(pi, restore.cwd);
    choose(Harness::Pi, restore, Uuid::now_v7(), |id| {
        let mut plan = Plan::new(id);
        let copies = copies(pi, id).map_err(Error::reading(&pi.sessions))?;
        if !copies.is_empty() {
            let unused = Unused::of(pi);
            if !unused.holds() {
                return Ok(Err(Refusal::MayBeOpen));
            }
            plan.guard(unused);
        }
        let begun = header.begun.unwrap_or_else(Timestamp::now);
        let here = copies.iter().find(|copy| copy.parent() == Some(&folder)).cloned();
        let path = here.unwrap_or_else(|| folder.join(find::file_name(begun, id)));
        let mut draft = Draft::create(restore.staging, 0)?;
        write(restore, &header, id, &mut draft)?;
        let written = draft.finish()?;
        let Some(covered) = written.covers(copies)? else { return Ok(Err(Refusal::Differs)) };
        plan.place(TRANSCRIPT, &written, path, covered);
        Ok(Ok(plan))
    })
}

/// The session's files in every folder, each once however many links lead to it.
fn copies(pi: &Pi, id: &str) -> io::Result<Vec<PathBuf>> {
    let folders = files::list(&pi.sessions)?.into_iter().map(|folder| folder.path());
    let mut copies: Vec<PathBuf> = Vec::new();
    for folder in pi.moved.clone().into_iter().chain(folders) {
        for path in find::named(&folder, id)? {
            let same = |copy: &PathBuf| copy.canonicalize().ok() == path.canonicalize().ok();
            if !copies.iter().any(same) {
                copies.push(path);
            }
        }
    }
    Ok(copies)
}

fn write(restore: &Restore<'_>, header: &Header, id: &str, draft: &mut Draft) -> Result<(), Error> {
    let first = first_line(header, id, restore.cwd);
    draft.write(first.as_bytes())?;
    let mut source = restore.source.open(TRANSCRIPT).map_err(Error::Source)?;
    io::copy(&mut source.by_ref().take(header.end as u64), &mut io::sink())
        .map_err(Error::Source)?;
    if header.version < VERSION {
        upgrade(source, ENTRY_BYTES, draft)?;
    } else {
        draft.copy(source)?;
    }
    Ok(())
}

fn first_line(header: &Header, id: &str, cwd: &Path) -> String {
    let version = header.version.max(VERSION);
    let fields =
        [("id", json!(id)), ("cwd", json!(cwd.to_string_lossy())), ("version", json!(version))];
    fields.iter().fold(header.text.clone(), |text, (name, value)| with_field(&text, name, value))
}

fn upgrade(mut entries: impl BufRead, longest: u64, draft: &mut Draft) -> Result<(), Error> {
    let entry_id = |index: usize| json!(format!("{index:08x}"));
    let (mut line, mut index, mut parent) = (Vec::new(), 0, Value::Null);
    let mut begins_line = true;
    while entries.by_ref().take(longest).read_until(b'\n', &mut line).map_err(Error::Source)? > 0 {
        let text = String::from_utf8_lossy(&line);
        let fields = Json::parse_fields(&text, ["id", "firstKeptEntryIndex", "message"]);
        match fields.filter(|_| begins_line) {
            Some([id, kept, message]) => {
                index += 1;
                let mut entry = text.to_string();
                if message.get("role").word() == "hookMessage" {
                    entry = entry.replacen("\"hookMessage\"", "\"custom\"", 1);
                }
                if let Some(kept) = kept.number() {
                    entry = with_field(&entry, "firstKeptEntryId", &entry_id(kept));
                }
                let own = id.some_text().map_or_else(|| entry_id(index), Value::from);
                if !id.exists() {
                    entry = with_field(&with_field(&entry, "id", &own), "parentId", &parent);
                }
                parent = own;
                draft.write(entry.as_bytes())?;
            }
            None => draft.write(&line)?,
        }
        begins_line = line.ends_with(b"\n");
        line.clear();
    }
    Ok(())
}

/// A line with one field of its object set, and all its other bytes as they were.
fn with_field(line: &str, name: &str, value: &Value) -> String {
    let [old] = Json::parse_fields(line, [name]).unwrap_or_default();
    match old.range_in(line) {
        Some(_) if serde_json::from_str(old.raw()).is_ok_and(|old: Value| old == *value) => {
            line.into()
        }
        Some(range) => format!("{}{value}{}", &line[..range.start], &line[range.end..]),
        None => {
            let (fields, end) = line.rsplit_once('}').unwrap_or((line, ""));
            let comma = if fields.trim() == "{" { "" } else { "," };
            format!("{fields}{comma}\"{name}\":{value}}}{end}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlong_line_of_an_old_format_is_copied_in_parts() {
        let long = "{\"a\":\"0123456789\"}\n12345678{}\n";
        let staging = tempfile::tempdir().unwrap();
        let mut draft = Draft::create(staging.path(), 0).unwrap();
        upgrade(format!("{long}{{}}\n").as_bytes(), 8, &mut draft).unwrap();
        draft.finish().unwrap();
        assert_eq!(
            std::fs::read_to_string(staging.path().join("0")).unwrap(),
            format!("{long}{{\"id\":\"00000001\",\"parentId\":null}}\n")
        );
    }
}
