//! Filing a session under the folder that it continues in. A file's name is its id, so bytes never
//! need to change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pan_model::{Harness, TRANSCRIPT};
use uuid::Uuid;

use super::find::{folder_name, grows_by_lines};
use super::{Claude, sessions};
use crate::staging::{Covered, Draft, Guard, Plan, Refusal, Written, choose};
use crate::{Error, Restore, Staged, files};

/// Stages the source's files under the first id that is safe.
pub fn stage(claude: &Claude, restore: &Restore<'_>) -> Result<Box<dyn Staged>, Error> {
    let mut written = None;
    choose(Harness::ClaudeCode, restore, Uuid::new_v4(), |id| {
        if sessions::may_be_open(&claude.sessions, id) {
            return Ok(Err(Refusal::Open));
        }
        let written = match &mut written {
            Some(written) => written,
            None => written.insert(write(restore)?),
        };
        plan(claude, restore, id, written)
    })
}

/// Every file of the source, the transcript first.
fn write(restore: &Restore<'_>) -> Result<Vec<(String, Written)>, Error> {
    let mut names = BTreeSet::from_iter(restore.source.names());
    names.insert(TRANSCRIPT.to_owned());
    let write = |(index, name): (usize, String)| {
        let mut draft = Draft::create(restore.staging, index)?;
        draft.copy(restore.source.open(&name).map_err(Error::Source)?)?;
        Ok((name, draft.finish()?))
    };
    names.into_iter().enumerate().map(write).collect()
}

fn plan(
    claude: &Claude,
    restore: &Restore<'_>,
    id: &str,
    written: &[(String, Written)],
) -> Result<Result<Plan, Refusal>, Error> {
    let path_in = |folder: &Path, name: &str| match name {
        TRANSCRIPT => folder.join(format!("{id}.jsonl")),
        name => folder.join(id).join(name),
    };
    let target = claude.projects.join(folder_name(&restore.cwd.to_string_lossy()));
    // Claude Code looks for an id in every project folder, and appends wherever it finds it.
    let folders = files::list(&claude.projects).map_err(Error::reading(&claude.projects))?;
    let mut folders: Vec<_> = folders.iter().map(|folder| folder.path()).collect();
    // Through a link to the target, the new file would be taken for an old copy and removed.
    let resolved = target.canonicalize().ok();
    folders.retain(|folder| {
        (path_in(folder, TRANSCRIPT).exists() || folder.join(id).exists())
            && folder.canonicalize().ok() != resolved
    });
    folders.push(target.clone());

    let mut plan = Plan::new(id);
    for (name, written) in written {
        let path = path_in(&target, name);
        let covered = if grows_by_lines(name) {
            let covered = written.covers(folders.iter().map(|folder| path_in(folder, name)))?;
            let Some(covered) = covered else { return Ok(Err(Refusal::Differs)) };
            covered
        } else {
            // Documents in other folders stay, as records name them by absolute path. One that
            // differs here and is not saved is kept, and is not worth a new id.
            match written.covers([path.clone()])? {
                Some(covered) => covered,
                None if restore.source.holds(&path) => {
                    Covered::saved(path.clone())?.into_iter().collect()
                }
                None => {
                    plan.note(format!("{} differs here, and is left as it is.", path.display()));
                    continue;
                }
            }
        };
        plan.place(name, written, path, covered);
    }
    plan.guard(Unopened { sessions: claude.sessions.clone(), id: id.to_owned() });
    Ok(Ok(plan))
}

/// Claude Code has no lock, so the session is only looked at again.
struct Unopened {
    sessions: PathBuf,
    id: String,
}

impl Guard for Unopened {
    fn holds(&self) -> bool {
        !sessions::may_be_open(&self.sessions, &self.id)
    }
}
