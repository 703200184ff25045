//! The files below `projects/`, and the folders that their sessions work in.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use pan_model::TRANSCRIPT;

use crate::json::Json;
use crate::lines::{Lines, Part};
use crate::{Found, files};

/// Claude Code cuts a project folder's name to this length, and adds a hash.
const FOLDER_CHARS: usize = 200;

/// Says which session's file `path` is.
pub fn identify(projects: &Path, path: &Path) -> io::Result<Option<Found>> {
    let below = path.strip_prefix(projects).ok().and_then(Path::to_str);
    let Some((folder, rest)) = below.and_then(|below| below.split_once('/')) else {
        return Ok(None);
    };
    let (id, name) = match (rest.split_once('/'), rest.strip_suffix(".jsonl")) {
        // A link could lead anywhere, credentials included.
        (Some((id, name)), _) if is_kept(name) && fs::symlink_metadata(path)?.is_file() => {
            let transcript = || projects.join(folder).join(format!("{id}.jsonl"));
            let is_session = files::uuid(id).is_some() || transcript().exists();
            (is_session.then(|| id.to_owned()), name.to_owned())
        }
        (None, Some(stem)) if fs::metadata(path)?.is_file() => match subagent(rest) {
            Some(_) => (find_field(path, ["sessionId"], |_| true)?, format!("subagents/{rest}")),
            None => (Some(stem.to_owned()), TRANSCRIPT.to_owned()),
        },
        _ => return Ok(None),
    };
    let lines = grows_by_lines(&name);
    Ok(id.filter(|id| files::is_plain_id(id)).map(|session_id| Found::File {
        session_id,
        name,
        lines,
    }))
}

/// Whether the session's file of this name is a log, as opposed to a document that is written
/// whole.
pub fn grows_by_lines(name: &str) -> bool {
    name == TRANSCRIPT || name.ends_with(".jsonl") || name.ends_with(".jsonl.record")
}

/// The id in the name of a subagent's transcript.
pub fn subagent(name: &str) -> Option<String> {
    let file = name.rsplit('/').next()?;
    Some(file.strip_prefix("agent-")?.strip_suffix(".jsonl")?.to_owned())
}

/// The first folder in the records that the transcript is filed under, which after `/cd` is not the
/// first of all.
pub fn cwd(transcript: &Path) -> io::Result<Option<PathBuf>> {
    let filed = transcript.parent().and_then(Path::file_name).unwrap_or_default();
    let is_filed = |cwd: &str| *filed == *folder_name(cwd);
    Ok(find_field(transcript, ["cwd", "relocatedCwd"], is_filed)?.map(PathBuf::from))
}

/// The session that `/branch` copied this one from, which its first record with an id names.
pub fn origin(transcript: &Path) -> io::Result<Option<String>> {
    let mut lines = Lines::new(files::reader(transcript)?);
    while let Some(part) = lines.read()? {
        let fields = part.text().and_then(|text| Json::parse_fields(text, ["uuid", "forkedFrom"]));
        if let Some([_, from]) = fields.filter(|[uuid, _]| uuid.exists()) {
            return Ok(from.get("sessionId").some_text());
        }
    }
    Ok(None)
}

/// The name of the project folder for sessions that work in `cwd`. Many paths share each name.
pub fn folder_name(cwd: &str) -> String {
    let plain =
        |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let mut name: String = cwd.encode_utf16().map(plain).collect();
    if name.len() > FOLDER_CHARS {
        let hash = cwd
            .encode_utf16()
            .fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        let rests = std::iter::successors(Some(hash.unsigned_abs()), |rest| {
            (*rest >= 36).then_some(rest / 36)
        });
        let digits: Vec<_> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
        name.truncate(FOLDER_CHARS);
        name.push('-');
        name.extend(digits.iter().rev());
    }
    name
}

fn is_kept(name: &str) -> bool {
    let passing = [".lock", ".tmp", ".temp", ".swp", "~", ".key", ".pem"];
    name.split('/').all(|part| {
        !part.starts_with('.')
            && !part.contains(".tmp.")
            && !passing.iter().any(|end| part.ends_with(end))
    })
}

/// The first value of one of these fields that is `wanted`, else the first of all.
fn find_field<const N: usize>(
    path: &Path,
    names: [&str; N],
    wanted: impl Fn(&str) -> bool,
) -> io::Result<Option<String>> {
    let mut lines = Lines::new(files::reader(path)?);
    let mut first = None;
    while let Some(part) = lines.read()? {
        let text = first.is_none().then(|| part.text()).flatten();
        let values = match text.and_then(|text| Json::parse_fields(text, names)) {
            Some(values) => values.map(Json::some_text),
            None => names.map(|name| search(&part, name)),
        };
        for value in values.into_iter().flatten() {
            if wanted(&value) {
                return Ok(Some(value));
            }
            first.get_or_insert(value);
        }
    }
    Ok(first)
}

/// A field's value without a parse, for lines that are too long, too damaged or too many. It may be
/// a nested field's.
fn search(part: &Part<'_>, name: &str) -> Option<String> {
    let key = format!("\"{name}\":");
    let start = memchr::memmem::find_iter(part.bytes, &key).last()? + key.len();
    serde_json::Deserializer::from_slice(&part.bytes[start..]).into_iter().next()?.ok()
}
