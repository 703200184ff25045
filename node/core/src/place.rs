//! Which project a folder belongs to, in terms that hold on every machine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pan_model::{Checkout, Project};
use parking_lot::Mutex;

use crate::node::Node;

/// An import asks about the same folders again and again, but `git init` must soon be noticed.
const FRESH: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub project: Project,
    pub checkouts: Vec<Checkout>,
}

/// A checkout, by its project's key and its main folder.
pub type Found = (String, String);

#[derive(Default)]
pub struct Places {
    recent: Mutex<HashMap<PathBuf, (Instant, Place)>>,
    below: Mutex<HashMap<PathBuf, (Instant, Vec<Found>)>>,
    /// By main checkout. Finding one walks the whole history.
    root_commits: Mutex<HashMap<PathBuf, String>>,
}

impl Node {
    /// Like [`Node::place`], with an answer that may be a moment old.
    pub fn recent_place(&self, cwd: Option<&Path>) -> Place {
        let Some(cwd) = cwd else {
            return Place { project: Project::none(), checkouts: Vec::new() };
        };
        let mut recent = self.places.recent.lock();
        recent.retain(|_, (at, _)| at.elapsed() < FRESH);
        if let Some((_, place)) = recent.get(cwd) {
            return place.clone();
        }
        drop(recent);
        let place = self.place(cwd);
        self.places.recent.lock().insert(cwd.into(), (Instant::now(), place.clone()));
        place
    }

    /// The checkouts below a folder that holds projects, as they were a moment ago.
    pub fn recent_checkouts_in(&self, folder: &Path) -> Vec<Found> {
        let found = |checkout: &pan_git::Checkout| {
            // Describing it walks its history, which a remote makes needless.
            let described = || self.describe_checkout(checkout, String::new()).project;
            let project = checkout.remote.as_ref().map_or_else(described, remote_project);
            (project.key, text(&checkout.main_root))
        };
        let search =
            || (Instant::now(), pan_git::find_checkouts(folder).iter().map(found).collect());
        let mut below = self.places.below.lock();
        below.retain(|_, (at, _)| at.elapsed() < FRESH);
        below.entry(folder.into()).or_insert_with(search).1.clone()
    }

    pub fn place(&self, cwd: &Path) -> Place {
        // A folder that has been deleted still belongs to the repository that it was in.
        let existing = cwd.ancestors().find(|folder| folder.is_absolute() && folder.is_dir());
        if let Some(checkout) = existing.and_then(|folder| self.checkout_at(folder)) {
            let checkout = self.describe_checkout(&checkout, String::new());
            return Place { project: checkout.project.clone(), checkouts: vec![checkout] };
        }
        // The home folder, ~/Projects and the likes of /tmp hold repositories without being a project.
        let project = folder_project(cwd, self.home.user());
        let may_be_project = !self.home.user().starts_with(cwd)
            && cwd.components().count() > 2
            && project.clone().listed() == project;
        let within = if may_be_project { pan_git::repositories_in(cwd) } else { Vec::new() };
        let part = |checkout: pan_git::Checkout| {
            Some(self.describe_checkout(&checkout, text(checkout.root.strip_prefix(cwd).ok()?)))
        };
        Place { project, checkouts: within.into_iter().filter_map(part).collect() }
    }

    /// A path as a person types it, in which `~` is the home folder.
    pub fn expanded(&self, typed: &str) -> PathBuf {
        Path::new(typed)
            .strip_prefix("~")
            .map_or(typed.into(), |below| self.home.user().join(below))
    }

    pub fn describe_checkout(&self, checkout: &pan_git::Checkout, folder: String) -> Checkout {
        let root_commit = self.root_commit(checkout);
        let mut project = folder_project(&checkout.main_root, self.home.user());
        if let Some(remote) = &checkout.remote {
            project = remote_project(remote);
        } else if let Some(commit) = &root_commit {
            project.key = format!("commit:{commit}");
        }
        Checkout {
            project,
            folder,
            root: text(&checkout.root),
            main_root: text(&checkout.main_root),
            root_commit,
        }
    }

    /// The checkout that holds a folder. A repository of dotfiles at the top of the home folder is
    /// none: every file the user has, credentials among them, would count as its untracked work.
    pub fn checkout_at(&self, folder: &Path) -> Option<pan_git::Checkout> {
        pan_git::Checkout::discover(folder)
            .ok()?
            .filter(|checkout| !self.home.user().starts_with(&checkout.root))
    }

    fn root_commit(&self, checkout: &pan_git::Checkout) -> Option<String> {
        if let Some(known) = self.places.root_commits.lock().get(&checkout.main_root) {
            return Some(known.clone());
        }
        let commit = String::from(checkout.root_commit().ok()??);
        self.places.root_commits.lock().insert(checkout.main_root.clone(), commit.clone());
        Some(commit)
    }
}

/// A remote as a project.
pub fn remote_project(remote: &pan_git::Remote) -> Project {
    let name = remote.normalised.rsplit('/').next().unwrap_or_default().into();
    Project { key: remote.normalised.clone(), name, url: Some(remote.url.clone()) }
}

/// A folder as a project, known by its path below the home folder.
pub fn folder_project(folder: &Path, home: &Path) -> Project {
    let path = folder.strip_prefix(home).map_or(folder.into(), |below| Path::new("~").join(below));
    // The folder may be another system's, from a transcript that was copied here.
    let name =
        text(&path).rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or("/").to_owned();
    Project { key: format!("folder:{}", path.display()), name, url: None }
}

pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The part of a path under `top`. Paths come from other machines, so one that climbs is below nothing.
pub fn below(path: &(impl AsRef<Path> + ?Sized), top: impl AsRef<Path>) -> Option<&Path> {
    let below = path.as_ref().strip_prefix(top).ok()?;
    below.to_str().is_some_and(|it| it.is_empty() || pan_model::is_below(it)).then_some(below)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_climbs_is_below_nothing() {
        assert_eq!(below("/home/a/shop/src", "/home/a"), Some(Path::new("shop/src")));
        for path in ["/home/a/../b", "/home/a/shop/../../b", "/home/ab", "/tmp/a"] {
            assert_eq!(below(path, "/home/a"), None, "{path}");
        }
        assert_eq!(below("/etc", ""), None);
    }
}
