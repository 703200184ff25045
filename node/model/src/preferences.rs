//! The shared settings as catalog keys.
//!
//! Each project's rules have a scope to themselves, so that excluding the project can hold them back.

use crate::api::{Preference, Preferences};
use crate::ids::prefix;
use crate::{Edit, Facts};

const PREFIX: &str = "preference/";

/// The vault scope of one project's rules, or of all the other settings.
pub fn preferences_scope(project: Option<&str>) -> [u8; 16] {
    prefix(blake3::derive_key("pan preferences scope", project.unwrap_or_default().as_bytes()))
}

impl Preference {
    /// The edit that makes it, given that a project is named by its key.
    pub fn edit(self) -> Edit {
        let (kind, name, value) = match self {
            Self::Rules { project, text } => ("rules", project.unwrap_or_default(), text),
            Self::Note { name, text } => ("note", name, text),
            Self::Task { name, text } => ("task", name, text),
            Self::Shortcut { command, keys } => ("shortcut", command, keys),
            Self::AutoArchiveOnMerge { on } => {
                ("auto-archive-on-merge", String::new(), on.then(|| on.to_string()))
            }
            Self::EnterSteers { on } => ("enter-steers", String::new(), on.then(|| on.to_string())),
        };
        Edit { key: format!("{PREFIX}{kind}/{name}"), value }
    }
}

impl Facts {
    /// Whether any of the shared settings is among them.
    pub fn has_preferences(&self) -> bool {
        self.under(PREFIX).next().is_some()
    }

    /// Adds the shared settings that are among them.
    pub fn add_preferences(&self, to: &mut Preferences) {
        for (key, text) in self.under(PREFIX) {
            match key.split_once('/') {
                Some(("rules", "")) => to.rules = text.into(),
                Some(("rules", project)) => {
                    _ = to.project_rules.insert(project.into(), text.into())
                }
                Some(("note", name)) => _ = to.notes.insert(name.into(), text.into()),
                Some(("task", name)) => _ = to.tasks.insert(name.into(), text.into()),
                Some(("shortcut", command)) => _ = to.shortcuts.insert(command.into(), text.into()),
                Some(("enter-steers", _)) => to.enter_steers = true,
                Some(("auto-archive-on-merge", _)) => to.auto_archive_on_merge = true,
                _ => {}
            }
        }
    }
}
