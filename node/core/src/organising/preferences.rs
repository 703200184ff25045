//! The settings that every machine shares. The rules of an excluded project stay on this one.

use std::path::Path;

use pan_index::Row;
use pan_model::api::{Failure, Preference, Preferences};
use pan_model::{Project, preferences_scope};
use pan_vault::Scope;

use crate::error::Result;
use crate::node::Node;

/// The most characters in a set of rules, a note or a task.
const MAX_TEXT: usize = 50_000;
/// The most characters in a name, or in a shortcut's keys.
const MAX_NAME: usize = 80;
/// The most notes, tasks or shortcuts, each.
const MAX_ENTRIES: usize = 200;

impl Node {
    pub fn preferences(&self) -> Result<Preferences> {
        Ok(self.index.read(|view| view.preferences())?)
    }

    /// Changes one setting, and gives them all.
    pub fn prefer(&self, mut preference: Preference) -> Result<Preferences> {
        let now = self.preferences()?;
        let rules = self.sharing.rules();
        let mut scope = Scope(preferences_scope(None));
        match &mut preference {
            Preference::Rules { project, text } => {
                *text = text.take().filter(|text| !text.trim().is_empty());
                check_length("Rules", text.as_deref(), MAX_TEXT)?;
                if let Some(project) = project {
                    if !now.project_rules.contains_key(project) {
                        *project = self.named_project(project)?.key;
                    }
                    scope = self.judge_project_rules(&rules, project)?;
                }
            }
            Preference::Note { name, text: Some(text) } => {
                check_entry("note", name, &now.notes)?;
                check_length("A note", Some(text), MAX_TEXT)?;
            }
            Preference::Task { name, text: Some(text) } => {
                check_entry("task", name, &now.tasks)?;
                check_length("A task", Some(text), MAX_TEXT)?;
            }
            Preference::Shortcut { command, keys: Some(keys) } => {
                check_entry("shortcut", command, &now.shortcuts)?;
                check_length("A shortcut", Some(keys), MAX_NAME)?;
            }
            _ => {}
        }
        self.edit(scope, vec![preference.edit()])?;
        self.preferences()
    }

    /// What the user has an agent told in a conversation: the global rules, then its project's.
    pub fn rules(&self, row: &Row) -> Result<Vec<String>> {
        let Preferences { rules, mut project_rules, .. } = self.preferences()?;
        let all = [Some(rules), project_rules.remove(&row.project().key)];
        Ok(all.into_iter().flatten().filter(|rules| !rules.is_empty()).collect())
    }

    /// The global rules, or one project's.
    pub fn rules_of(&self, project: Option<&str>) -> Result<String> {
        let Preferences { rules, mut project_rules, .. } = self.preferences()?;
        let Some(name) = project else { return Ok(rules) };
        let key = if project_rules.contains_key(name) {
            name.into()
        } else {
            self.named_project(name)?.key
        };
        Ok(project_rules.remove(&key).unwrap_or_default())
    }

    /// The one project that a key, a name, a remote or an absolute folder means.
    pub fn named_project(&self, name: &str) -> Result<Project> {
        if let Some(folder) =
            Some(Path::new(name)).filter(|path| path.is_absolute() && path.is_dir())
        {
            let folder = folder.canonicalize().unwrap_or(folder.into());
            let place = self.place(&folder);
            let own = place.checkouts.iter().find(|checkout| checkout.folder.is_empty());
            let root = own.map_or(&*folder, |checkout| checkout.main_root.as_ref());
            self.remember_project_folder(&place.project.key, root)?;
            return Ok(place.project.listed());
        }
        let keys = self.project_keys(name)?;
        let found = match &keys[..] {
            [] => None,
            [key] => self.index.read(|view| view.project(key))?.or(self.added_named(key)?.pop()),
            _ => return Err(several_projects(name, &keys).into()),
        };
        let unknown =
            || Failure::new(format!("There is no project {name:?}.")).hint("Give its folder.");
        Ok(found.ok_or_else(unknown)?)
    }
}

fn check_length(what: &str, text: Option<&str>, most: usize) -> Result<()> {
    if text.is_some_and(|text| text.chars().count() > most) {
        return Err(Failure::new(format!("{what} can have at most {most} characters.")).into());
    }
    Ok(())
}

fn check_entry(
    what: &str,
    name: &str,
    known: &std::collections::BTreeMap<String, String>,
) -> Result<()> {
    check_length(&format!("A {what}'s name"), Some(name), MAX_NAME)?;
    if name.is_empty() || name != name.trim() || name.contains(|c: char| c.is_control() || c == '"')
    {
        let message = format!(
            "A {what} needs a name on one line, with no quotation mark and no space at either end."
        );
        return Err(Failure::new(message).into());
    }
    if known.len() >= MAX_ENTRIES && !known.contains_key(name) {
        let message = format!("There can be at most {MAX_ENTRIES} {what}s.");
        return Err(Failure::new(message).hint("Remove one first.").into());
    }
    Ok(())
}

pub(super) fn several_projects(name: &str, keys: &[String]) -> Failure {
    Failure::new(format!("{name:?} names several projects: {}.", keys.join(", ")))
        .hint("Give one of those, or its folder.")
}
