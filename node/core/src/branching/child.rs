//! Fork, rewind and clone: a new conversation under one that stays as it is.

use pan_index::{Cut, Row};
use pan_model::Decision;
use pan_model::api::{Branched, Branching, ChildKind, Origin};

use crate::continuing::Subject;
use crate::error::Result;
use crate::node::Node;
use crate::organising::checked_issue;
use crate::requests::{Named, one_line};

/// How much of the parent's title a child's default holds.
const TITLE_CHARS: usize = 100;
const PREFIXES: [&str; 3] = ["Fork: ", "Rewind: ", "Copy: "];

impl Node {
    /// Makes a child of a conversation's own history. What is wrong with the request is found before anything is made.
    pub fn branch(&self, named: &Named, branching: Branching) -> Result<Branched> {
        let Branching { at, rewind, code, cwd, agent, model, project, issue, title } = branching;
        let rewind = rewind.unwrap_or(false);
        if named.row.owner.machine == self.vault.machine() && code != Some(true) {
            self.save_conversation(named.row.scope)?;
        } else {
            self.hear_from_owner(&named.row)?;
        }
        let row = &self.reread(&named.row)?;
        let cut = self.cut(named, at, rewind)?;
        let (instance, setup) = self.child_setup(row, agent.as_deref(), model)?;
        let kind = match at {
            _ if rewind => ChildKind::Rewind,
            Some(_) => ChildKind::Fork,
            None => ChildKind::Clone,
        };
        let title = one_line("title", title.as_deref().unwrap_or_default())?;
        let title =
            Some(title).filter(|it| !it.is_empty()).unwrap_or_else(|| default_title(row, kind));
        let project = project.map(|name| self.destination(row, &name)).transpose()?;
        let issue = issue.as_deref().map(checked_issue).transpose()?;
        let decisions = vec![
            Decision::Origin(Origin { kind, item: source(at, &cut, kind) }),
            Decision::Title(Some(title)),
            Decision::Setup(setup),
            Decision::Project(project.or_else(|| row.decisions.project.clone())),
            Decision::Issue(issue.or_else(|| row.decisions.issue.clone())),
        ];

        let _one_at_a_time = self.restoring.lock();
        let site = self.site(row, &cut, cwd.as_deref(), code)?;
        let mut subject = Subject::at(self, row, cut.history.clone())?;
        (subject.is_fork, subject.decisions) = (true, decisions);
        (subject.tail, subject.restored) = (cut.tail.clone(), site.restored);
        let script = subject.script(self, &*instance.agent)?;
        let restored =
            self.restore_session(&*instance.agent, &subject, script.as_ref(), &site.cwd)?;
        let child = self.row_of(restored.id)?;
        self.copy_mode(row.id, child.id)?;
        self.report("pulls", "Pull requests are not being followed.", self.adopt_pulls(&child));
        let left_out = script.map(|script| script.left_out).unwrap_or_default();
        Ok(Branched {
            conversation: self.describe(child)?,
            draft: self.draft(row, &cut),
            code: site.code,
            notes: [site.notes, left_out, restored.notes].concat(),
        })
    }
}

/// The parent's item that a child's landmark follows.
fn source(at: Option<pan_model::ItemId>, cut: &Cut, kind: ChildKind) -> Option<pan_model::ItemId> {
    let prompt = cut.prompt.as_ref().map(|prompt| prompt.id);
    if kind == ChildKind::Clone { cut.last } else { at.or(prompt) }
}

fn default_title(parent: &Row, kind: ChildKind) -> String {
    let [fork, rewind, copy] = PREFIXES;
    let prefix = match kind {
        ChildKind::Rewind => rewind,
        ChildKind::Clone => copy,
        _ => fork,
    };
    let bare = PREFIXES.iter().find_map(|prefix| parent.title.strip_prefix(prefix));
    format!("{prefix}{}", pan_index::headline(bare.unwrap_or(&parent.title), TITLE_CHARS))
}
