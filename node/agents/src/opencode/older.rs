//! The sessions in `storage/`, where OpenCode kept one JSON file for each row before version 1.2.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::store::{Message, Place, Row, Session, Snapshot, digest, is_recent, unsteady};
use crate::files::{self, present};
use crate::json::Json;

/// Files are rewritten in place, so one that is not JSON is given this many milliseconds to become so.
const WRITING: u64 = 500;
/// For this many milliseconds after a session gained a message, its newest rows are looked at too.
const ACTIVE: u64 = 3_600_000;

pub struct Older {
    pub sessions: PathBuf,
    pub messages: PathBuf,
    pub parts: PathBuf,
}

/// One file.
struct Record {
    id: String,
    text: String,
    written: i64,
}

impl Older {
    pub fn new(home: &Path) -> Self {
        let [sessions, messages, parts] =
            ["session", "message", "part"].map(|name| home.join("storage").join(name));
        Self { sessions, messages, parts }
    }

    /// Whether this is the file of a row.
    pub fn holds(&self, path: &Path) -> bool {
        is_record(path)
            && [&self.sessions, &self.messages, &self.parts].iter().any(|top| path.starts_with(top))
    }

    /// Every session but those that have `moved` into the database.
    pub fn sessions(&self, moved: &HashSet<&str>) -> io::Result<Vec<Session>> {
        let mut sessions = Vec::new();
        let mut seen = HashSet::new();
        for path in self.session_files()? {
            if moved.contains(&*stem(&path)) {
                continue;
            }
            let Some(record) = Record::read(&path)? else { continue };
            let names = ["parentID", "directory", "time"];
            let [parent, directory, time] = record.json().fields(names);
            if !files::is_plain_id(&record.id)
                || moved.contains(&*record.id)
                || !seen.insert(record.id.clone())
            {
                continue;
            }
            sessions.push(Session {
                parent: parent.some_text(),
                directory: directory.some_text().map(PathBuf::from),
                updated: time.get("updated").number().unwrap_or(record.written),
                stamp: digest(&[record.text.as_bytes(), &self.activity(&record.id)?]),
                id: record.id,
                is_counted: false,
                is_blank: false,
            });
        }
        Ok(sessions)
    }

    /// Gives `read` a session's rows, if the session is here. It may fail as unsteady.
    pub fn read<T>(
        &self,
        id: &str,
        read: impl FnOnce(&Snapshot<'_>) -> io::Result<T>,
    ) -> io::Result<Option<T>> {
        let Some(session) = self.session(id)? else { return Ok(None) };
        let mut contents = Vec::new();
        let mut outline = |record: Record, place: fn(i64) -> Place| {
            record.check_whole()?;
            let (place, version) =
                (place(contents.len() as i64), digest(&[record.text.as_bytes()]));
            contents.push(record.text);
            io::Result::Ok(Row { id: record.id, place, written: record.written, version })
        };
        let mut loose = None;
        let mut messages = Vec::new();
        for record in records(&self.messages.join(id))? {
            let folder = self.parts.join(&record.id);
            let parts = if files::is_plain_id(&record.id) && folder.is_dir() {
                records(&folder)?
            } else {
                let loose = match &mut loose {
                    Some(loose) => loose,
                    None => loose.insert(self.loose_parts()?),
                };
                loose.remove(&record.id).unwrap_or_default()
            };
            let parts = parts.into_iter().map(|part| outline(part, Place::Part));
            messages.push(Message {
                created: record.json().get("time").get("created").number().unwrap_or_default(),
                parts: parts.collect::<Result<_, _>>()?,
                row: outline(record, Place::Message)?,
            });
        }
        messages.sort_by_key(|message| message.created);
        session.check_whole()?;
        let snapshot = Snapshot {
            updated: session.json().get("time").get("updated").number().unwrap_or_default(),
            session: session.text,
            messages,
            is_database: false,
            content: &|(Place::Message(index) | Place::Part(index))| {
                Ok(contents[index as usize].clone())
            },
        };
        read(&snapshot).map(Some)
    }

    fn session_files(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for project in files::list(&self.sessions)? {
            paths.extend(record_files(&project.path())?);
        }
        Ok(paths)
    }

    /// A file is nearly always named for its id.
    fn session(&self, id: &str) -> io::Result<Option<Record>> {
        let find = |paths: Vec<PathBuf>| {
            let mut records = paths.iter().filter_map(|path| Record::read(path).transpose());
            records
                .find(|record| record.as_ref().map_or(true, |record| record.id == id))
                .transpose()
        };
        let projects = files::list(&self.sessions)?;
        match find(projects.iter().map(|it| it.path().join(format!("{id}.json"))).collect())? {
            None => find(self.session_files()?),
            found => Ok(found),
        }
    }

    /// The parts that lie in `part/` itself, as in the oldest layout, by their message.
    fn loose_parts(&self) -> io::Result<HashMap<String, Vec<Record>>> {
        let mut parts: HashMap<_, Vec<_>> = HashMap::new();
        for part in records(&self.parts)? {
            parts.entry(part.json().get("messageID").text().into_owned()).or_default().push(part);
        }
        Ok(parts)
    }

    /// The sizes and times of what changes when a session's rows do.
    fn activity(&self, id: &str) -> io::Result<Vec<u8>> {
        let folder = self.messages.join(id);
        let mut paths = Vec::new();
        if present(fs::metadata(&folder))?.is_some_and(|it| is_recent(written(&it), ACTIVE)) {
            paths = record_files(&folder)?;
            for path in paths.split_off(paths.len().saturating_sub(2)) {
                let id = Record::read(&path)?.map(|message| message.id);
                let parts = id.filter(|id| files::is_plain_id(id)).map(|id| self.parts.join(id));
                paths.extend(parts.map_or(Ok(Vec::new()), |parts| record_files(&parts))?);
                paths.push(path);
            }
            paths.push(self.parts.clone());
        }
        let mut activity = Vec::new();
        for path in paths.iter().chain([&folder]) {
            if let Some(file) = present(fs::metadata(path))? {
                let numbers = [file.mtime(), file.mtime_nsec(), file.len().cast_signed()];
                activity.extend(numbers.into_iter().flat_map(i64::to_le_bytes));
            }
        }
        Ok(activity)
    }
}

impl Record {
    fn read(path: &Path) -> io::Result<Option<Self>> {
        let Some(file) = present(fs::metadata(path))? else { return Ok(None) };
        let Some(bytes) = present(fs::read(path))? else { return Ok(None) };
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        let id = Json::parse_fields(&text, ["id"]).and_then(|[id]| id.some_text());
        Ok(Some(Self { id: id.unwrap_or_else(|| stem(path)), text, written: written(&file) }))
    }

    fn json(&self) -> Json<'_> {
        Json::parse(&self.text).unwrap_or_default()
    }

    fn check_whole(&self) -> io::Result<()> {
        let is_torn = is_recent(self.written, WRITING) && !self.json().is_object();
        if is_torn { Err(unsteady()) } else { Ok(()) }
    }
}

fn records(folder: &Path) -> io::Result<Vec<Record>> {
    record_files(folder)?.iter().filter_map(|path| Record::read(path).transpose()).collect()
}

/// In order of name, and without links, which could lead to credentials.
fn record_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = files::list(folder)?.into_iter();
    let regular = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut paths: Vec<_> = regular.map(|file| file.path()).filter(|it| is_record(it)).collect();
    paths.sort();
    Ok(paths)
}

fn is_record(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn written(file: &fs::Metadata) -> i64 {
    file.mtime().saturating_mul(1000).saturating_add(file.mtime_nsec() / 1_000_000)
}
