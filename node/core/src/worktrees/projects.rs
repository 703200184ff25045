//! Projects that the user has added on this machine, before any conversation has run in them.

use std::path::PathBuf;

use jiff::Timestamp;
use pan_model::Project;
use pan_model::api::{Event, Failure, ProjectRow};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::node::Node;
use crate::place::text;
use crate::requests::json;

const FILE: &str = "projects.json";

#[derive(Serialize, Deserialize)]
pub struct Added {
    pub project: Project,
    pub folder: PathBuf,
    at: Timestamp,
}

impl Node {
    /// Lists the project in a folder.
    pub fn add_project(&self, folder: &str) -> Result<ProjectRow> {
        let folder = self.folder(Some(folder))?;
        let project = self.named_project(&text(&folder))?;
        if project == Project::none() {
            let message = format!("{} holds projects, and is not one.", folder.display());
            return Err(Failure::new(message).hint("Give a folder inside it.").into());
        }
        let folder = self.checkout_at(&folder).map_or(folder, |checkout| checkout.root);
        let key = project.key.clone();
        self.edit_added(|all| {
            all.retain(|added| added.project.key != key);
            all.push(Added { project, folder, at: Timestamp::now() });
        })?;
        let row = self.projects()?.into_iter().find(|row| row.project.key == key);
        Ok(row.ok_or_else(|| Failure::new("The folder has just gone."))?)
    }

    /// Clones a repository and lists it; by default into a free folder in `~/Projects`.
    pub fn clone_project(&self, url: &str, into: Option<&str>) -> Result<ProjectRow> {
        let (url, parent) = (url.trim(), self.home.user().join("Projects"));
        if url.is_empty() {
            return Err(Failure::new("There is no URL to clone.").into());
        }
        let key = pan_git::normalise_remote(url);
        let name = key.rsplit('/').next().unwrap_or_default();
        let into =
            into.map_or_else(|| pan_git::free_folder(&parent, name, &[]), |it| self.expanded(it));
        if !into.is_absolute() {
            return Err(Failure::new(format!("{} is not an absolute path.", into.display())).into());
        }
        let (store, url) = (self.store(&key)?, text(&self.expanded(url)));
        pan_git::clone(&store, Some(&url), None, &into, &self.home.join("journal")).map_err(|error| {
            let hint = match error {
                pan_git::Error::Occupied(_) => "Choose another folder, or add that one as it is.",
                _ => "Check the URL. Git must be able to sign in without asking, by an SSH agent or a credential helper.",
            };
            Failure::new(Error::from(error).sentence()).hint(hint)
        })?;
        self.add_project(&text(&into))
    }

    /// Takes back adding a project. Its folder stays, and it is listed while it has conversations.
    pub fn remove_project(&self, name: &str) -> Result<Project> {
        let project = self.named_project(name)?;
        if self.added_projects()?.iter().all(|added| added.project.key != project.key) {
            let message = format!("{} was not added by hand.", project.name);
            return Err(Failure::new(message).hint("It is listed for its conversations.").into());
        }
        self.edit_added(|all| all.retain(|added| added.project.key != project.key))?;
        Ok(project)
    }

    /// The added projects whose folders are still there, each as it is known now.
    pub fn added_projects(&self) -> Result<Vec<Added>> {
        let mut all = self.stored_projects()?;
        all.retain(|added| added.folder.is_dir());
        for added in &mut all {
            added.project = self.recent_place(Some(&added.folder)).project;
        }
        Ok(all)
    }

    /// The added projects that a key, a name or a remote means.
    pub fn added_named(&self, name: &str) -> Result<Vec<Project>> {
        let remote = pan_git::normalise_remote(name);
        let all = self.added_projects()?.into_iter().map(|added| added.project);
        Ok(all.filter(|it| it.key == name || it.key == remote || it.name == name).collect())
    }

    /// Puts the added projects among those that conversations tell of.
    pub fn with_added(&self, mut rows: Vec<ProjectRow>) -> Result<Vec<ProjectRow>> {
        for Added { project, folder, at } in self.added_projects()? {
            let folder = Some(text(&folder));
            if let Some(row) = rows.iter_mut().find(|row| row.project.key == project.key) {
                row.folder = row.folder.take().or(folder);
                continue;
            }
            let excluded = self.is_project_excluded(&self.sharing.rules(), &project.key)?;
            let (conversations, local, bytes) = (0, 0, 0);
            let row = ProjectRow {
                folder,
                project,
                conversations,
                local,
                bytes,
                updated_at: at,
                excluded,
            };
            rows.insert(rows.partition_point(|row| row.updated_at > at), row);
        }
        Ok(rows)
    }

    fn stored_projects(&self) -> Result<Vec<Added>> {
        Ok(self.home.read_json(FILE)?.unwrap_or_default())
    }

    fn edit_added(&self, change: impl FnOnce(&mut Vec<Added>)) -> Result<()> {
        let _in_sequence = self.worktrees.editing.lock();
        let mut all = self.stored_projects()?;
        // A folder's project changes when it gets its first commit or a remote.
        for added in all.iter_mut().filter(|added| added.folder.is_dir()) {
            added.project = self.place(&added.folder).project;
        }
        change(&mut all);
        self.home.write(FILE, &json(&all))?;
        self.sources.forget();
        self.announce(|| Ok(Some(Event::Projects)))
    }
}
