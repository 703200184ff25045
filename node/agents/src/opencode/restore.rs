//! Making a native session of a conversation's logs.
//!
//! A session that is here is never written to. It is used as it is if it says the same in the same
//! folder; otherwise the conversation is imported under an id that is free.

use std::collections::{HashMap, HashSet};
use std::fs::OpenOptions;
use std::io::BufWriter;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use jiff::Timestamp;
use pan_model::TRANSCRIPT;

use super::config::{Config, Model};
use super::export::{Destination, export, last_model};
use super::fold::{Folded, Folding};
use super::logs::native_id;
use super::memory::{Entry, Memory, content_digest};
use super::program::Program;
use super::{OpenCode, ids, sessions};
use crate::{Error, Log, Placed, Restore, Rows, Staged, files};

/// A session and its subagents, by the names of their logs. The session is first.
pub type Family = Vec<(String, Folded)>;

/// Stages the source's logs under the first id that is safe.
pub fn stage(opencode: &OpenCode, restore: &Restore<'_>) -> Result<Box<dyn Staged>, Error> {
    if let Some(id) = restore.session_ids.iter().find(|id| !files::is_plain_id(id)) {
        return Err(Error::BadName { name: id.clone() });
    }
    let family = family(restore)?;
    let here = opencode.logs().map_err(Error::reading(&opencode.home))?;
    let open = sessions::open(&opencode.database);
    let (mut notes, mut passed_over, mut free) = (Vec::new(), None, None);
    for id in restore.session_ids.iter().filter(|_| !restore.new_id) {
        if open.contains_key(id) {
            notes.push(format!(
                "OpenCode still has session {id} open here. That terminal is stale: the conversation goes on under another id."
            ));
        } else if here.iter().any(|log| native_id(log) == id) {
            if let Some(files) = as_it_is(opencode, id, &family, &here, restore.cwd)? {
                return Ok(Box::new(Import { id: id.clone(), files, notes, program: None }));
            }
            passed_over = Some(format!(
                "This machine's copy of session {id} is left as it is, so the conversation goes on under another id."
            ));
        } else if id.starts_with("ses_") {
            free = free.or(Some(id.clone()));
        }
    }
    notes.extend(passed_over);

    let id = free.unwrap_or_else(ids::new_session);
    let program = opencode.runner(restore.cwd, restore.staging)?;
    let mut model = None;
    if let Some(old) = last_model(&family[0].1) {
        model = replacement(&old, &Config::read(opencode, Some(restore.cwd)), &program);
        notes.extend(model.iter().map(|new| {
            format!("OpenCode here lacks the model {old}, so the conversation goes on with {new}.")
        }));
    }
    let taken = here.iter().map(native_id).collect();
    let files = write(opencode, &id, &family, &taken, model.as_ref(), &program)?;
    Ok(Box::new(Import { id, files, notes, program: Some(program) }))
}

/// Stages a session that is new everywhere.
pub fn fresh(
    opencode: &OpenCode,
    session: Folded,
    model: Option<&Model>,
    program: Program,
) -> Result<Box<dyn Staged>, Error> {
    let (id, family) = (session.id.clone(), vec![(TRANSCRIPT.to_owned(), session)]);
    let files = write(opencode, &id, &family, &HashSet::new(), model, &program)?;
    Ok(Box::new(Import { id, files, notes: Vec::new(), program: Some(program) }))
}

/// A staged session.
struct Import {
    id: String,
    files: Vec<Placed>,
    notes: Vec<String>,
    /// Absent if the session is here already.
    program: Option<Program>,
}

impl Staged for Import {
    fn session_id(&self) -> &str {
        &self.id
    }

    fn files(&self) -> &[Placed] {
        &self.files
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn install(self: Box<Self>) -> Result<(), Error> {
        let Some(program) = &self.program else { return Ok(()) };
        let imported = self.files.iter().try_for_each(|file| program.import(&file.staged));
        if imported.is_err() {
            // An import is not atomic, and half a history must not pass for the whole. The first
            // error is the one to report.
            let _ = program.delete(&self.id);
        }
        imported
    }
}

fn family(restore: &Restore<'_>) -> Result<Family, Error> {
    let mut names = restore.source.names();
    names.retain(|name| name != TRANSCRIPT);
    let is_subagent = |name: &str| ids::subagent(name).is_some_and(|id| files::is_plain_id(&id));
    if let Some(name) = names.iter().find(|name| !is_subagent(name)) {
        return Err(Error::BadName { name: name.clone() });
    }
    let read = |name: String| {
        let folded = restore.source.open(&name).and_then(Folded::read).map_err(Error::Source)?;
        Ok((name, folded))
    };
    let family: Family =
        [TRANSCRIPT.to_owned()].into_iter().chain(names).map(read).collect::<Result<_, _>>()?;
    if family[0].1.id.is_empty() { Err(Error::NoHeader) } else { Ok(family) }
}

/// The logs of the session `id`, if the database has it in `cwd` and it says what the source does.
fn as_it_is(
    opencode: &OpenCode,
    id: &str,
    family: &Family,
    here: &[Log],
    cwd: &Path,
) -> Result<Option<Vec<Placed>>, Error> {
    let here = Vec::from_iter(here.iter().filter(|log| log.session_id == id));
    let mut files = Vec::new();
    for (name, source) in family {
        let log = here.iter().find(|log| log.name == *name && log.cwd.as_deref() == Some(cwd));
        let Some(log) = log else { return Ok(None) };
        let (mut folding, mut seen) = (Folding::default(), Vec::new());
        let read = opencode.changes(log, &mut seen, &mut |line| {
            folding.add(line);
            Ok(())
        });
        let seen =
            read.and_then(|()| Memory::decode(&seen)).map_err(Error::reading(&opencode.home))?;
        if !seen.in_database || !folding.finish().says_the_same_as(source) {
            return Ok(None);
        }
        // Capture is to log whatever bookkeeping differs from the source's.
        let rows = source.rows().filter(|row| seen.rows.contains_key(&row.key)).map(|row| {
            let digest = content_digest(&row.data);
            (row.key, Entry { digest, shown: row.shown, ..Entry::default() })
        });
        files.push(placed(
            name,
            &log.path,
            Path::new(""),
            &Memory { rows: rows.collect(), session: 0, in_database: true },
        ));
    }
    Ok((here.len() == files.len()).then_some(files))
}

/// The model to go on with, if this machine lacks `old`.
fn replacement(old: &Model, config: &Config, program: &Program) -> Option<Model> {
    if config.vouches_for(old) {
        return None;
    }
    let usable = program.models().ok().filter(|models| !models.contains(old))?;
    let is_usable = |model: &Model| usable.contains(model);
    config.chosen_models().into_iter().find(is_usable).or_else(|| usable.first().cloned())
}

/// Writes each member's export, under ids that are not `taken`.
fn write(
    opencode: &OpenCode,
    id: &str,
    family: &Family,
    taken: &HashSet<&str>,
    model: Option<&Model>,
    program: &Program,
) -> Result<Vec<Placed>, Error> {
    let subagents: HashMap<_, _> = family
        .iter()
        .filter_map(|(name, subagent)| {
            let original = ids::subagent(name)?;
            let is_free = id == family[0].1.id
                && subagent.id == original
                && original.starts_with("ses_")
                && !taken.contains(&*original);
            let here = if is_free { original.clone() } else { ids::copy("ses_", &original, id) };
            Some((original, here))
        })
        .collect();
    let now = Timestamp::now().as_millisecond();
    let write = |(index, (name, source)): (usize, &(String, Folded))| {
        let subagent = ids::subagent(name).and_then(|original| subagents.get(&original));
        let parent = source.field("parent_id").or(source.field("parentID")).word();
        let parent = subagents.get(ids::original(parent)).map_or(id, String::as_str);
        let to = Destination {
            id: subagent.map_or(id, String::as_str),
            parent: subagent.map(|_| parent),
            cwd: &program.cwd,
            model: model.filter(|_| subagent.is_none()),
            subagents: &subagents,
            now,
        };
        let staged = program.scratch.join(format!("{index}.json"));
        let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&staged);
        let memory = file
            .and_then(|file| export(source, &to, BufWriter::new(file)))
            .map_err(Error::writing(&staged))?;
        Ok(placed(name, &opencode.log_path(to.id), &staged, &memory))
    };
    family.iter().enumerate().map(write).collect()
}

fn placed(name: &str, path: &Path, staged: &Path, memory: &Memory) -> Placed {
    let (path, staged, memory) = (path.to_owned(), staged.to_owned(), Some(memory.encode()));
    Placed { name: name.to_owned(), path, staged, memory }
}
