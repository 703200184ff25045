//! Whether a whole project is excluded, and so whether the rules written for it stay on this machine.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use pan_model::preferences_scope;
use pan_vault::{Note, Scope};

use super::rules::{Rule, Rules};
use crate::error::Result;
use crate::node::Node;

impl Node {
    /// Withholds the scope of a project's rules if the project is excluded, and gives that scope.
    pub fn judge_project_rules(&self, rules: &Rules, key: &str) -> Result<Scope> {
        let scope = Scope(preferences_scope(Some(key)));
        self.vault.withhold(scope, self.is_project_excluded(rules, key)?)?;
        Ok(scope)
    }

    /// Whether a project is excluded by its key, or by a folder that holds it.
    pub fn is_project_excluded(&self, rules: &Rules, key: &str) -> Result<bool> {
        Ok(rules.any(self.excludes_project(key)?))
    }

    /// The test of whether a rule excludes a project that one of a scope's conversations was moved to.
    pub(super) fn excludes_destination(&self, scope: Scope) -> Result<impl Fn(&Rule) -> bool> {
        let rows = self.index.read(|view| view.in_scope(scope))?;
        let projects = rows.into_iter().filter_map(|row| row.decisions.project);
        let tests = projects.map(|project| self.excludes_project(&project.key));
        let tests = tests.collect::<Result<Vec<_>>>()?;
        Ok(move |rule: &Rule| tests.iter().any(|excludes| excludes(rule)))
    }

    fn excludes_project<'a>(&'a self, key: &str) -> Result<impl Fn(&Rule) -> bool + use<'a>> {
        let mut folders =
            Vec::from_iter(key.strip_prefix("folder:").map(|path| self.expanded(path)));
        let note = self.vault.note(preferences_scope(Some(key)))?;
        folders.extend(note.map(|note| PathBuf::from(OsString::from_vec(note.value))));
        for (_, session) in self.index.read(|view| view.local_sessions(Some(key)))? {
            let own = session.checkouts.into_iter().filter(|checkout| checkout.project.key == key);
            folders.extend(own.map(|checkout| checkout.main_root.into()));
        }
        let project = Rule::Project(key.into());
        Ok(move |rule: &Rule| match rule {
            Rule::Path(path) if folders.iter().any(|folder| folder.starts_with(path)) => true,
            _ => self.are_the_same(rule, &project),
        })
    }

    /// Notes where a project is, since no conversation may have run there yet.
    pub fn remember_project_folder(&self, key: &str, folder: &Path) -> Result<()> {
        let (key, value) = (preferences_scope(Some(key)), folder.as_os_str().as_bytes().into());
        Ok(self.vault.put_notes(&[Note { key, scope: Scope(key), tag: None, value }])?)
    }
}
