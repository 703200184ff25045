//! Finding issues: the forge's own, and those that conversations are linked to.

use pan_index::{Row, headline};
use pan_model::Project;
use pan_model::api::{Failure, Issue, Issues};
use pan_model::pulls::Reference;

use super::linking::no_repository;
use super::subjects::Survey;
use crate::error::Result;
use crate::node::Node;
use crate::organising::checked_issue;

const MAX_ISSUES: usize = 20;
const MAX_QUERY: usize = 100;

impl Node {
    /// The issues that a conversation, or a new one in `cwd`, could mean by an id or by words of a title.
    pub fn issues(&self, row: Option<&Row>, cwd: Option<&str>, query: &str) -> Result<Issues> {
        let query = headline(query, MAX_QUERY);
        let (repository, project) = match (row, cwd) {
            (Some(row), _) => {
                let own = self.pull_subject(row, &mut Survey::default())?.repositories;
                (own.into_iter().next(), row.project())
            }
            (None, Some(cwd)) => {
                (self.repository_at(cwd), self.place(&self.expanded(cwd)).project.listed())
            }
            (None, None) => (None, Project::none()),
        };
        let ask = || -> Result<_> {
            Ok(self.forge(repository.as_ref().ok_or_else(no_repository)?)?.issues(&query)?)
        };
        let (mut issues, trouble) = match ask() {
            Ok(issues) => (issues, None),
            Err(error) => (Vec::new(), Some(Failure::from(error).message)),
        };

        for row in self.index.read(|view| view.linked())? {
            let link = row.decisions.issue.as_deref().and_then(|it| checked_issue(it).ok());
            let Some(link) = link.filter(|it| it.to_lowercase().contains(&query.to_lowercase()))
            else {
                continue;
            };
            let is_near = project.key == row.project().key;
            if is_near && !issues.iter().any(|issue| has_issue(&row, &issue.link)) {
                issues.push(Issue { id: link.clone(), link, title: String::new(), closed: false });
            }
        }
        issues.truncate(MAX_ISSUES);
        Ok(Issues { issues, trouble })
    }
}

/// Whether a conversation's issue is the one that some text names, however each is spelled.
pub fn has_issue(row: &Row, text: &str) -> bool {
    row.decisions.issue.as_deref().is_some_and(|own| {
        match Reference::issue(own).zip(Reference::issue(text)) {
            Some((own, named)) => own.agrees_with(&row.project().key, &named),
            None => own.eq_ignore_ascii_case(text.trim()),
        }
    })
}
