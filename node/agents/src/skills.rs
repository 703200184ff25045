//! Skills as folders hold them: each is a `SKILL.md` that opens with its name and description.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use pan_model::api::Skill;

use crate::drive::support;
use crate::{Error, files};

const FILE: &str = "SKILL.md";
const FRONT_MATTER_BYTES: u64 = 16 << 10;

/// Tells pan's own skill from one of the person's with the same name.
const OWN_MARK: &str = "Written by `pan skill install`";

/// Writes the skill `pan` into a folder of skills, or with `None` removes it, and says what it did.
///
/// A skill of that name that pan did not write is left as it is.
pub fn set_skill(skills: &Path, text: Option<&str>) -> Result<String, Error> {
    let folder = skills.join("pan");
    let file = folder.join(FILE);
    let old = match std::fs::read(&file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        read => Some(String::from_utf8_lossy(&read.map_err(Error::reading(&file))?).into_owned()),
    };
    let (is_own, path) = (old.as_ref().is_some_and(|old| old.contains(OWN_MARK)), file.display());
    match text {
        Some(_) if old.is_some() && !is_own => Err(Error::ForeignSkill { path: file }),
        Some(_) if old.as_deref() == text => Ok(format!("The skill is already in {path}.")),
        Some(text) => support::replace(&file, text).map(|()| format!("Wrote the skill to {path}.")),
        None if is_own => {
            std::fs::remove_file(&file).map_err(Error::writing(&file))?;
            // It stays if the person has put files of their own in it.
            let _ = std::fs::remove_dir(&folder);
            Ok(format!("Removed {path}."))
        }
        None => Ok(format!("pan has no skill in {}.", skills.display())),
    }
}

/// The skills at most `depth` folders below this one, by path, and all enabled.
pub fn below(folder: &Path, depth: usize) -> Vec<Skill> {
    if let Some(skill) = read(&folder.join(FILE)) {
        return vec![skill];
    }
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    let entries = files::list(folder).unwrap_or_default().into_iter();
    let entries = entries.filter(|entry| entry.file_name() != "node_modules");
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| below(path, depth)).collect()
}

/// The skill in a file, named by its front matter or else by its folder.
pub fn read(file: &Path) -> Option<Skill> {
    let mut head = Vec::new();
    let opened = file.is_file().then(|| File::open(file))?.ok()?;
    opened.take(FRONT_MATTER_BYTES).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(&head);
    Some(Skill {
        name: field(&head, "name").or_else(|| folder_name(file))?,
        description: field(&head, "description").unwrap_or_default(),
        enabled: true,
        path: file.to_string_lossy().into(),
    })
}

/// The name of the folder that holds a skill's file.
pub fn folder_name(file: &Path) -> Option<String> {
    Some(file.parent()?.file_name()?.to_string_lossy().into())
}

/// A folder and those above it, up to the root of its repository if it is in one.
pub fn project_folders(cwd: &Path) -> impl Iterator<Item = &Path> {
    let root = cwd.ancestors().find(|folder| folder.join(".git").exists());
    cwd.ancestors().take_while(move |folder| root.is_none_or(|root| folder.starts_with(root)))
}

/// Sorts skills by name, and keeps the first of each name.
pub fn distinct(mut skills: Vec<Skill>) -> Vec<Skill> {
    skills.sort_by(|a, b| a.name.cmp(&b.name));
    skills.dedup_by(|a, b| a.name == b.name);
    skills
}

/// A text in the front matter, as one line.
fn field(head: &str, name: &str) -> Option<String> {
    let matter = head.trim_start_matches('\u{feff}').strip_prefix("---")?;
    let mut lines = matter.lines().take_while(|line| line.trim_end() != "---");
    let first = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?.trim();
    let first = Some(first).filter(|first| !first.starts_with(['>', '|']));
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let words: Vec<_> = first.into_iter().chain(rest).flat_map(str::split_whitespace).collect();
    let text = words.join(" ");
    let bare = ['"', '\''].iter().find_map(|&mark| text.strip_prefix(mark)?.strip_suffix(mark));
    Some(bare.unwrap_or(&text).to_owned()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_may_be_quoted_or_folded_and_ends_with_the_front_matter() {
        let head = "---\nname: 'a b'\ndescription: >-\n  One\n  two.\n---\nlicense: none";
        assert_eq!(field(head, "name").unwrap(), "a b");
        assert_eq!(field(head, "description").unwrap(), "One two.");
        assert_eq!(field(head, "license"), None);
    }
}
