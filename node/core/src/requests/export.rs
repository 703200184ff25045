//! Writing a conversation's files into a folder of the user's, byte for byte.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pan_index::History;
use pan_model::api::{Failure, Restored};

use super::Named;
use crate::capture::Read;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::place::text;

impl Node {
    /// Side files go in a folder named as the transcript is. A file that is there and differs stops it all.
    pub(super) fn export(&self, named: &Named, to: &Path) -> Result<Restored> {
        if !to.is_absolute() {
            return Err(Failure::new(format!("{} is not an absolute path.", to.display())).into());
        }
        let scope = named.row.scope;
        self.index.read(|view| {
            let sessions = view.sessions(scope)?;
            let name =
                sessions.iter().find_map(|session| Path::new(&session.record.path).file_name());
            let name = name.map_or_else(
                || format!("{}.jsonl", named.row.id),
                |name| name.to_string_lossy().trim_end_matches(".zst").into(),
            );
            let (transcript, sides) = places(to, &name)?;
            let mut files: Vec<(PathBuf, History)> =
                vec![(transcript.clone(), named.history(view)?)];
            for side in view.side_files(scope)? {
                files.push((
                    sides.join(inside(&side)?),
                    view.side_history(scope, &side, named.row.owner.record.key)?,
                ));
            }

            let mut missing = Vec::new();
            for (path, history) in &files {
                let differs = || {
                    Ok(Read::whole(&mut io::BufReader::new(fs::File::open(path)?))?
                        != Read::whole(&mut view.read_history(history))?)
                };
                if path.symlink_metadata().is_err() {
                    missing.push((path, history));
                } else if differs().map_err(Error::at(path))? {
                    let message = format!(
                        "{} exists and holds something else. Nothing was written.",
                        path.display()
                    );
                    return Err(Failure::new(message).hint("Give --to another folder.").into());
                }
            }
            for (path, history) in missing {
                let folder = path.parent().unwrap_or(to);
                let mut file = fs::create_dir_all(folder)
                    .and_then(|()| tempfile::NamedTempFile::new_in(folder))
                    .map_err(Error::at(folder))?;
                let mut source = view.read_history(history);
                while let bytes @ [_, ..] =
                    io::BufRead::fill_buf(&mut source).map_err(pan_index::Error::from)?
                {
                    let len = file.write(bytes).map_err(Error::at(path))?;
                    io::BufRead::consume(&mut source, len);
                }
                file.as_file().sync_all().map_err(Error::at(path))?;
                file.persist_noclobber(path).map_err(|failed| Error::at(path)(failed.error))?;
            }
            Ok(Restored {
                transcript: text(&transcript),
                files: files.iter().map(|(path, _)| text(path)).collect(),
            })
        })
    }
}

/// Where a transcript goes in a folder, and the folder of its side files.
fn places(to: &Path, name: &str) -> Result<(PathBuf, PathBuf)> {
    // Without its extension, `...jsonl` is the folder above and `.ssh.jsonl` one of settings.
    if name.starts_with('.') {
        return Err(unsafe_name(name));
    }
    let transcript = to.join(inside(name)?);
    let sides = transcript.with_extension("");
    Ok((transcript, sides))
}

/// Names come from other machines, so one that could lead out of the folder is refused.
fn inside(name: &str) -> Result<&Path> {
    if pan_model::is_below(name) { Ok(Path::new(name)) } else { Err(unsafe_name(name)) }
}

fn unsafe_name(name: &str) -> Error {
    let message =
        format!("The conversation has a file named {name:?}, which is not safe to write.");
    Failure::new(message).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn side_files_stay_in_a_plain_folder_beside_the_transcript() {
        let to = Path::new("/export");
        assert_eq!(places(to, "a1.jsonl").unwrap(), (to.join("a1.jsonl"), to.join("a1")));
        for name in ["...jsonl", "..a", ".ssh.jsonl", "../a.jsonl", "/a.jsonl", ""] {
            assert!(places(to, name).is_err(), "{name:?}");
        }
    }
}
