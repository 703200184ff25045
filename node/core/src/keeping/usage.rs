//! How much of the disk pan takes, and for which projects.

use std::cmp::Reverse;
use std::collections::HashMap;

use pan_model::api::{DiskUse, ProjectUse};

use crate::error::Result;
use crate::node::{Node, now};
use crate::sharing::Audience;

impl Node {
    /// What pan takes here. Snapshots that several projects name count towards each.
    pub fn disk_use(&self, audience: Audience) -> Result<DiskUse> {
        let sizes = self.vault.sizes()?;
        let size = |scope| sizes.get(&scope).copied().unwrap_or(0);
        let mut totals: HashMap<String, (u64, u64)> = HashMap::new();
        for (project, scope, is_code) in self.index.read(|view| view.scopes_by_project())? {
            let (stored, code) = totals.entry(project).or_default();
            *if is_code { code } else { stored } += size(scope);
        }
        let is_private = audience == Audience::ThisMachine;
        let rows = self.projects()?.into_iter().filter(|row| is_private || !row.excluded);
        let mut projects = Vec::from_iter(rows.map(|row| {
            let (stored, code) = totals.remove(&row.project.key).unwrap_or_default();
            ProjectUse { row, stored, code }
        }));
        projects.sort_by_key(|project| Reverse(project.stored + project.code));

        let on_disk = |name: &str| -> u64 {
            let files = walkdir::WalkDir::new(self.home.join(name)).into_iter().flatten();
            let files = files.filter_map(|file| file.metadata().ok()).filter(|it| it.is_file());
            files.map(|file| file.len()).sum()
        };
        let forgotten = self.vault.forgotten(now())?.into_iter().filter(|it| it.due.is_some());
        Ok(DiskUse {
            vault: on_disk("vault"),
            index: on_disk("index.db") + on_disk("index.db-wal"),
            cache: on_disk("code"),
            forgotten: forgotten.map(|it| size(it.scope)).sum(),
            projects,
            exclusions: if is_private { self.exclusions() } else { Vec::new() },
        })
    }
}
