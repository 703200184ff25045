//! Finding where on this machine a conversation's project or folder is.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use pan_git::Checkout;
use pan_model::Session;
use pan_vault::Scope;

use crate::error::Result;
use crate::node::Node;
use crate::place::below;

impl Node {
    /// This machine's checkouts of a session's repository, the likeliest first. The disk is searched only if none is known.
    pub fn checkouts_of(
        &self,
        scope: Scope,
        session: &Session,
        theirs: &pan_model::Checkout,
        near: Option<&str>,
    ) -> Result<Vec<Checkout>> {
        let known = self.index.read(|view| view.local_sessions(Some(&theirs.project.key)))?;
        let roots = |own: bool| {
            let checkouts = known
                .iter()
                .filter(move |(known, _)| (*known == scope) == own)
                .flat_map(|(_, session)| &session.checkouts);
            checkouts.map(|checkout| PathBuf::from(&checkout.root))
        };
        let mut folders: Vec<_> =
            roots(true).chain(near.map(PathBuf::from)).chain(roots(false)).collect();
        folders.extend(self.added_projects()?.into_iter().map(|added| added.folder));
        folders.extend(self.matching_folder(session, &theirs.main_root));
        let (mut asked, mut seen) = (HashSet::new(), HashSet::new());
        let found = folders
            .iter()
            .filter(|folder| asked.insert(*folder))
            .filter_map(|folder| self.checkout_at(folder));
        let mut candidates: Vec<_> =
            found.filter(|found| seen.insert(found.root.clone())).collect();

        let by_key = |checkout: &Checkout| self.has_key(checkout, theirs);
        if !candidates.iter().any(by_key) {
            candidates.extend(
                pan_git::find_checkouts(self.home.user())
                    .into_iter()
                    .filter(|found| seen.insert(found.root.clone())),
            );
        }
        // The same path outside the home folder may be a shared disk, and so the other machine's own checkout.
        if !candidates.iter().any(by_key) && below(&theirs.main_root, &session.home).is_none() {
            candidates.extend(self.checkout_at(theirs.main_root.as_ref()));
        }
        let is_known_by_key = candidates.iter().any(by_key);
        candidates.retain(|checkout| {
            if is_known_by_key { by_key(checkout) } else { self.is_same_project(checkout, theirs) }
        });
        Ok(candidates)
    }

    /// Whether a checkout here has another machine's remote, or the same first commit.
    pub(super) fn is_same_project(
        &self,
        checkout: &Checkout,
        theirs: &pan_model::Checkout,
    ) -> bool {
        self.has_key(checkout, theirs)
            || theirs.root_commit.is_some()
                && self.describe_checkout(checkout, String::new()).root_commit == theirs.root_commit
    }

    /// The folder that is under this home where `folder` was under the session's.
    pub(super) fn matching_folder(&self, session: &Session, folder: &str) -> Option<PathBuf> {
        below(folder, &session.home)
            .map(|below| self.home.user().components().chain(below.components()).collect())
    }

    /// A free folder for a project that was at `folder`: the matching one, else one beside other projects.
    pub(super) fn free_folder(&self, session: &Session, folder: &str) -> PathBuf {
        // Whatever another machine says, nothing is cloned among the settings.
        let is_plain =
            |folder: &PathBuf| folder.strip_prefix(self.home.user()).is_ok_and(is_visible);
        let matching = self
            .matching_folder(session, folder)
            .filter(is_plain)
            .filter(|folder| folder.symlink_metadata().is_err());
        matching.unwrap_or_else(|| {
            pan_git::free_folder(&self.home.user().join("Projects"), &session.project.name, &[])
        })
    }

    fn has_key(&self, checkout: &Checkout, theirs: &pan_model::Checkout) -> bool {
        match &checkout.remote {
            Some(remote) => remote.normalised == theirs.project.key,
            None => {
                theirs.project.url.is_none()
                    && self.describe_checkout(checkout, String::new()).project.key
                        == theirs.project.key
            }
        }
    }
}

/// Whether another machine's name for a repository in a folder of several is one that a search
/// there could have found. Any other might put a clone among the settings, or into a `.git`.
pub fn is_repository_name(name: &str) -> bool {
    below(name, "").is_some_and(is_visible)
}

fn is_visible(path: &Path) -> bool {
    path.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_never_named_into_a_hidden_folder_or_out_of_its_own() {
        for name in ["", "api", "services/api.v2"] {
            assert!(is_repository_name(name), "{name:?}");
        }
        for name in [".config/autostart", "api/.git/hooks", "..", "a/../../b", "/etc"] {
            assert!(!is_repository_name(name), "{name:?}");
        }
    }
}
