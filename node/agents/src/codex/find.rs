//! Which conversation a rollout belongs to, where it works, and what it is called.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use pan_model::TRANSCRIPT;
use uuid::Uuid;

use super::meta::Meta;
use super::name::{Name, Side};
use super::reverts;
use super::rollouts::Rollouts;
use crate::json::Json;
use crate::lines::Lines;
use crate::{Found, files};

/// Says which thread's file `path` is. A subagent's belongs to its highest ancestor on this
/// machine.
pub fn identify(rollouts: &Rollouts, path: &Path) -> io::Result<Option<Found>> {
    let inside = path.starts_with(&rollouts.sessions) || path.starts_with(&rollouts.archive);
    let Some(name) = Name::of(path).filter(|_| inside && path.is_file()) else { return Ok(None) };
    let Some(meta) = Meta::read(files::reader(path)?)? else { return Ok(None) };
    let root = root(rollouts, name.thread, meta)?;
    let side = if root == name.thread {
        (!reverts::is_head(rollouts, name)?).then(|| Side::Replaced(name.rollout()))
    } else {
        Some(Side::Subagent(name))
    };
    let name = side.map_or_else(|| TRANSCRIPT.to_owned(), |side| side.to_string());
    Ok(Some(Found::File { session_id: root.to_string(), name, lines: true }))
}

/// The folder in the first record that names one.
pub fn cwd(rollout: &Path) -> io::Result<Option<PathBuf>> {
    let mut lines = Lines::new(files::reader(rollout)?);
    while let Some(part) = lines.read()? {
        let record = part.text().and_then(|text| Json::parse_fields(text, ["payload"]));
        if let Some(cwd) = record.and_then(|[payload]| payload.get("cwd").some_text()) {
            return Ok(Some(cwd.into()));
        }
    }
    Ok(None)
}

/// The newest title of each thread in `session_index.jsonl`.
pub fn titles(path: &Path) -> io::Result<BTreeMap<String, String>> {
    let mut lines = Lines::new(files::reader(path)?);
    let mut titles = BTreeMap::new();
    while let Some(part) = lines.read()? {
        let record = part.text().and_then(|text| Json::parse_fields(text, ["id", "thread_name"]));
        titles.extend(record.and_then(|[id, title]| id.some_text().zip(title.some_text())));
    }
    Ok(titles)
}

fn root(rollouts: &Rollouts, thread: Uuid, mut meta: Meta) -> io::Result<Uuid> {
    let mut chain = vec![thread];
    'climb: loop {
        for ancestor in std::mem::take(&mut meta.ancestors) {
            if let Some(rollout) = rollouts.any(ancestor)?.filter(|_| !chain.contains(&ancestor)) {
                chain.push(ancestor);
                let reader = files::present(files::reader(&rollout.path))?;
                meta = reader.map(Meta::read).transpose()?.flatten().unwrap_or_default();
                continue 'climb;
            }
        }
        return Ok(chain.pop().unwrap_or(thread));
    }
}
