//! A conversation as the rules see it: its own repositories, and the branches that it works on.

use std::collections::HashMap;
use std::path::Path;

use pan_index::Row;
use pan_model::Project;
use pan_model::pulls::{Repository, Subject, Workplace};

use crate::error::Result;
use crate::node::Node;
use crate::place::remote_project;

/// What checkouts said, by their roots, since many conversations share one.
#[derive(Default)]
pub struct Survey(HashMap<String, Option<Seen>>);

struct Seen {
    remotes: Vec<Project>,
    workplace: Option<Workplace>,
}

impl Node {
    pub(super) fn pull_subject(&self, row: &Row, survey: &mut Survey) -> Result<Subject> {
        let (is_own, session) = (row.owner.machine == self.vault.machine(), &row.owner.record);
        let (mut projects, mut workplaces) = (vec![row.project()], Vec::new());
        for checkout in &session.checkouts {
            projects.push(checkout.project.clone());
            if !is_own {
                continue;
            }
            let root = checkout.root.clone();
            match survey.0.entry(root).or_insert_with_key(|root| self.survey(root.as_ref())) {
                Some(Seen { remotes, workplace }) => {
                    projects.extend(remotes.iter().cloned());
                    workplaces.extend(workplace.clone());
                }
                None => {
                    workplaces.extend(Repository::of(&checkout.project).map(Workplace::Unreadable))
                }
            }
        }

        let mut repositories = Vec::<Repository>::new();
        for project in &projects {
            let is_new = |new: &Repository| repositories.iter().all(|it| it.key() != new.key());
            let Some(repository) = Repository::of(project).filter(is_new) else { continue };
            if !self.would_leak(row, project)? {
                repositories.push(repository);
            }
        }
        workplaces.retain(
            |(Workplace::OnBranch { repository, .. } | Workplace::Unreadable(repository))| {
                repositories.iter().any(|own| own.key() == repository.key())
            },
        );
        Ok(Subject {
            is_own,
            is_live: self.presence.now(row).holder.or(self.presence.holder(row.id)).is_some(),
            updated_at: row.updated_at,
            repositories,
            workplaces,
            decisions: row.decisions.clone(),
            adopted: self.adopted(row.id)?,
        })
    }

    /// The repository of the checkout that holds a folder, as the user typed it.
    pub(super) fn repository_at(&self, folder: &str) -> Option<Repository> {
        Repository::of(&remote_project(&self.checkout_at(&self.expanded(folder))?.remote?))
    }

    /// Whether a link would carry something of an excluded project along with a shared conversation.
    fn would_leak(&self, row: &Row, project: &Project) -> Result<bool> {
        // A conversation that runs in an excluded project is withheld itself.
        if project.key == row.owner.record.project.key || self.vault.is_withheld(row.scope)? {
            return Ok(false);
        }
        let rules = self.sharing.rules();
        Ok(rules.any(|_| true) && self.is_project_excluded(&rules, &project.key)?)
    }

    fn survey(&self, root: &Path) -> Option<Seen> {
        let checkout = self.checkout_at(root).filter(|checkout| checkout.root == root)?;
        let (branch, default) = (checkout.head().ok()?.branch, checkout.default_branch().ok()?);
        let repository =
            checkout.remote.as_ref().and_then(|it| Repository::of(&remote_project(it)));
        let workplace = repository.zip(branch).map(|(repository, branch)| Workplace::OnBranch {
            repository,
            is_default: default.as_ref() == Some(&branch),
            is_shared: checkout.root == checkout.main_root,
            branch,
        });
        Some(Seen {
            remotes: checkout.remotes().ok()?.iter().map(remote_project).collect(),
            workplace,
        })
    }
}
