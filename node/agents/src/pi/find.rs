//! Where Pi files its sessions, and what their first lines say.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pan_model::TRANSCRIPT;

use super::Pi;
use crate::json::Json;
use crate::lines::Lines;
use crate::{Found, files};

/// The first line of a session.
pub struct Header {
    /// The whole line, without a byte order mark.
    pub text: String,
    /// How many bytes of the file end with it.
    pub end: usize,
    pub id: String,
    pub cwd: Option<PathBuf>,
    /// The session that it was forked from.
    pub origin: Option<String>,
    pub begun: Option<Timestamp>,
    pub version: u32,
}

/// Says which session's file `path` is, by its header as Pi does, else by its name.
pub fn identify(pi: &Pi, path: &Path) -> io::Result<Option<Found>> {
    let folder = path.parent();
    let inside =
        folder == pi.moved.as_deref() || folder.and_then(Path::parent) == Some(&pi.sessions);
    if !inside || path.extension().is_none_or(|end| end != "jsonl") || !path.is_file() {
        return Ok(None);
    }
    let id = match Header::of(path)? {
        Some(header) => Some(header.id),
        None => named_id(path).filter(|id| files::uuid(id).is_some()).map(str::to_owned),
    };
    Ok(id.filter(|id| files::is_session_id(id)).map(|session_id| Found::File {
        session_id,
        name: TRANSCRIPT.into(),
        lines: true,
    }))
}

/// The folder that holds the sessions which work in `cwd`. Many paths share each.
pub fn folder(pi: &Pi, cwd: &Path) -> PathBuf {
    let cwd = cwd.to_string_lossy();
    let name = cwd.strip_prefix('/').unwrap_or(&cwd).replace(['/', '\\', ':'], "-");
    pi.moved.clone().unwrap_or_else(|| pi.sessions.join(format!("--{name}--")))
}

/// The name that Pi gives a session's file.
pub fn file_name(begun: Timestamp, id: &str) -> String {
    format!("{}_{id}.jsonl", format!("{begun:.3}").replace([':', '.'], "-"))
}

/// The files in a folder that are named for a session.
pub fn named(folder: &Path, id: &str) -> io::Result<Vec<PathBuf>> {
    let paths = files::list(folder)?.into_iter().map(|entry| entry.path());
    Ok(paths.filter(|path| named_id(path) == Some(id)).collect())
}

impl Header {
    pub fn of(path: &Path) -> io::Result<Option<Self>> {
        Self::read(files::reader(path)?)
    }

    /// Reads up to the first line that is not blank, which must be a whole header.
    pub fn read(session: impl BufRead) -> io::Result<Option<Self>> {
        let (mut lines, mut end) = (Lines::new(session), 0);
        while let Some(part) = lines.read()? {
            end += part.bytes.len();
            match part.text().filter(|_| !part.is_unfinished()) {
                Some(text) if text.trim().is_empty() => {}
                text => return Ok(text.and_then(|text| Self::parse(text, end))),
            }
        }
        Ok(None)
    }

    fn parse(text: &str, end: usize) -> Option<Self> {
        let [kind, id, cwd, begun, version, parent] = Json::parse_fields(
            text,
            ["type", "id", "cwd", "timestamp", "version", "parentSession"],
        )?;
        Some(Self {
            text: text.to_owned(),
            end,
            id: id.some_text().filter(|_| kind.word() == "session")?,
            cwd: cwd.some_text().map(PathBuf::from),
            origin: parent.some_text().and_then(|file| named_id(file.as_ref()).map(str::to_owned)),
            begun: begun.word().parse().ok(),
            version: version.number().unwrap_or(1),
        })
    }
}

fn named_id(path: &Path) -> Option<&str> {
    Some(path.file_name()?.to_str()?.strip_suffix(".jsonl")?.split_once('_')?.1)
}
