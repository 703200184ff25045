//! What the user asks for: linking, unlinking, listing and opening pull requests.

use pan_git::Proposal;
use pan_index::{Row, headline};
use pan_model::Decision;
use pan_model::api::{Deed, Failure, LinkSource, Pull, PullLink};
use pan_model::pulls::{Found, Link, Reference, Repository, link};

use super::Job;
use super::subjects::Survey;
use crate::error::Result;
use crate::node::{Node, now};

/// GitHub's limits, in characters; GitLab's are no lower, but for the word that marks a draft.
const MAX_TITLE: usize = 248;
const MAX_BODY: usize = 65_536;

impl Node {
    /// Links a pull request of one of a conversation's own repositories.
    pub fn link_pull(&self, row: &Row, text: &str, source: LinkSource) -> Result<PullLink> {
        let named = pull_named(text)?;
        let own = self.pull_subject(row, &mut Survey::default())?.repositories;
        let Some(repository) = own.iter().find(|own| named.fits(own.key())) else {
            let keys: Vec<_> = own.iter().map(Repository::key).collect();
            let failure = match keys[..] {
                [] => no_repository(),
                _ => Failure::new("That pull request is in none of this project's repositories.")
                    .hint(format!("Those are: {}.", keys.join(", "))),
            };
            return Err(failure.into());
        };
        let linked = self.add_link(row, repository, &named, source)?;
        if linked.unlinked {
            let failure = Failure::new(format!("#{} was unlinked, and stays so.", linked.number));
            return Err(failure.hint("Link it with the source manual or agent.").into());
        }
        Ok(linked)
    }

    /// Takes a link away, so that nothing but the user or their agent brings it back.
    pub fn unlink_pull(&self, row: &Row, text: &str) -> Result<PullLink> {
        let named = pull_named(text)?;
        let links: Vec<_> = row.decisions.pulls.iter().filter(|it| it.answers_to(&named)).collect();
        let main = row.project().key.to_lowercase();
        let found = links.iter().min_by_key(|it| (it.pull.unlinked, it.pull.repository != main));
        let found = found.ok_or_else(|| {
            Failure::new(format!("{} is not linked to this conversation.", headline(text, 200)))
                .hint(format!("`pan conv prs {}` lists those that are.", row.id))
        })?;
        self.decide(row, vec![Decision::Unlinked(found.name(), true)])?;
        Ok(PullLink { unlinked: true, ..found.pull.clone() })
    }

    /// The open pull requests of the repository that holds a folder, the most recently changed first.
    pub fn open_pulls(&self, cwd: &str) -> Result<Vec<Pull>> {
        let repository = self.repository_at(cwd).ok_or_else(no_repository)?;
        let forge = self.forge(&repository)?;
        let pull = |Found { number, status, .. }| Pull {
            number,
            url: repository.pull_url(forge.flavour(), number),
            status,
        };
        Ok(forge.pulls(true)?.into_iter().map(pull).collect())
    }

    /// Opens a pull request from a conversation's branch, which has been pushed.
    pub fn create_pull(
        &self,
        row: &Row,
        title: &str,
        body: &str,
        draft: bool,
        base: Option<&str>,
    ) -> Result<PullLink> {
        let title = &headline(title, usize::MAX);
        if title.is_empty() || title.chars().count() > MAX_TITLE || body.chars().count() > MAX_BODY
        {
            let message = format!(
                "A pull request needs a title of 1 to {MAX_TITLE} characters, and a description of at most {MAX_BODY}."
            );
            return Err(Failure::new(message).into());
        }
        let (repository, branch) = self.pushed_branch(row)?;
        let forge = self.forge(&repository)?;
        let base = base.filter(|base| !base.is_empty());
        let number = forge.open(&Proposal { title, body, branch: &branch, base, draft })?;
        let url = repository.pull_url(forge.flavour(), number);
        self.log_deed(row, Deed::PullRequest, format!("Opened {url} from {branch}."))?;
        self.link_pull(row, &url, LinkSource::Created)
    }

    /// The conversations that are linked to a pull request, to an issue, or to both.
    pub fn linked_to(&self, pull: Option<&str>, issue: Option<&str>) -> Result<Vec<Row>> {
        let pull = pull.map(pull_named).transpose()?;
        let mut rows = self.index.read(|view| view.linked())?;
        rows.retain(|row| {
            let mut links = row.decisions.pulls.iter().filter(|link| !link.pull.unlinked);
            pull.as_ref().is_none_or(|named| links.any(|link| link.answers_to(named)))
                && issue.is_none_or(|issue| super::issues::has_issue(row, issue))
        });
        Ok(rows)
    }

    pub(super) fn add_link(
        &self,
        row: &Row,
        repository: &Repository,
        named: &Reference,
        source: LinkSource,
    ) -> Result<PullLink> {
        let flavour = named.flavour.unwrap_or_else(|| {
            self.forge(repository).map_or(repository.likely_flavour(), |forge| forge.flavour())
        });
        let new = Link::new(repository, flavour, named.number, source, now());
        let _changing = self.pulls.changing.lock();
        // Another machine may have linked it already, which leaves nothing to decide.
        self.adopt(row.id, [new.name()].into())?;
        let decisions = link(&self.reread(row)?.decisions.pulls, new.clone());
        if !decisions.is_empty() {
            self.decide(row, decisions)?;
            self.pulls.jobs.now(Job::Read(row.id));
        }
        let mut links = self.reread(row)?.decisions.pulls.into_iter();
        Ok(links.find(|link| link.name() == new.name()).unwrap_or(new).pull)
    }

    /// The repository that a conversation's branch is pushed to, and the branch's name there.
    fn pushed_branch(&self, row: &Row) -> Result<(Repository, String)> {
        if row.owner.machine != self.vault.machine() {
            let machine = self.vault.roster().name(row.owner.machine);
            let failure = Failure::new(format!("This conversation's checkout is on {machine}."));
            return Err(failure.hint("Open the pull request there, or continue it here.").into());
        }
        let cwd = row.owner.record.cwd.as_deref();
        let checkout =
            cwd.and_then(|cwd| self.checkout_at(cwd.as_ref())).ok_or_else(no_repository)?;
        let (remote, branch) = checkout
            .push_target()?
            .ok_or_else(|| Failure::new("The checkout has no remote, or is on no branch."))?;
        let remote = checkout.remotes()?.into_iter().find(|known| known.name == remote);
        let repository = remote.and_then(|it| Repository::of(&crate::place::remote_project(&it)));
        Ok((repository.ok_or_else(no_repository)?, branch))
    }
}

pub fn no_repository() -> Failure {
    Failure::new("This project has no remote on GitHub or GitLab.")
}

fn pull_named(text: &str) -> Result<Reference> {
    Ok(Reference::pull(text).ok_or_else(|| {
        Failure::new(format!("{:?} is not a pull request.", headline(text, 60)))
            .hint("Give its URL, #42 or owner/repo#42.")
    })?)
}
