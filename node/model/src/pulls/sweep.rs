//! One round of asking forges, as a state machine: conversations and answers go in, and questions
//! and decisions come out. Times are in milliseconds.

use std::collections::{BTreeMap, BTreeSet};

use super::{Flavour, Link, Reading, Repository, link};
use crate::api::{LinkSource, PullState, PullStatus};
use crate::{Decision, Decisions};

/// How long after its start a node first sweeps.
pub const FIRST_SWEEP: i64 = 30_000;
/// The least time between two sweeps.
pub const SWEEP_EVERY: i64 = 60_000;
/// How long a conversation counts as recent after its last change.
pub const RECENT: i64 = 7 * 24 * 3_600_000;
/// How long a closed pull request, or a repository that keeps failing, is left alone.
const REST: i64 = 15 * 60_000;
const MAX_FAILURES: u32 = 3;

/// A conversation, as far as the rules need it.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// This machine owns it.
    pub is_own: bool,
    /// Some agent's process has it open.
    pub is_live: bool,
    pub updated_at: i64,
    /// Its project's own, the main one first.
    pub repositories: Vec<Repository>,
    pub workplaces: Vec<Workplace>,
    pub decisions: Decisions,
    /// The links and issues that were decided on this machine, or that the user took up here. It
    /// asks about no others, so nothing that arrives from a peer makes it run a tool.
    pub adopted: BTreeSet<String>,
}

/// What a machine adopts by making a decision itself: a link by its name, or an issue.
pub fn adopted_by(decision: &Decision) -> Option<String> {
    match decision {
        Decision::Linked(link) => Some(link.name()),
        Decision::Read(name, _) => Some(name.clone()),
        Decision::Issue(issue) => issue.clone(),
        _ => None,
    }
}

/// A checkout that a conversation works in.
#[derive(Clone, Debug)]
pub enum Workplace {
    OnBranch {
        repository: Repository,
        branch: String,
        is_default: bool,
        /// It is the main checkout, which conversations share.
        is_shared: bool,
    },
    Unreadable(Repository),
}

/// Something to ask a forge.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    /// Its 100 most recently changed pull requests.
    List(Repository),
    One(Repository, u32),
}

/// What came of a question.
#[derive(Clone, Debug)]
pub enum Answer {
    /// Empty if there is no such pull request.
    Found(Flavour, Vec<Found>),
    Failed,
    /// No tool is signed in to that forge, so nothing was sent.
    SignedOut,
}

/// A pull request in an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub number: u32,
    pub status: PullStatus,
    /// Its branch is in another repository, where the same name means nothing.
    pub is_from_fork: bool,
    /// Its checks are told only when it is read on its own.
    pub is_partial: bool,
}

/// What a machine keeps from one sweep to the next.
#[derive(Debug, Default)]
pub struct Memory {
    /// How many in a row each repository that was asked has had.
    failures: BTreeMap<String, u32>,
    /// Until when a repository, by its key, or a pull request, by its name, is left alone.
    resting: BTreeMap<String, i64>,
}

impl Memory {
    /// Forgets the failures of the repositories that have answered `other`, and says whether there were any.
    pub fn heed(&mut self, other: &Self) -> bool {
        let mut had_failed = false;
        for (key, _) in other.failures.iter().filter(|(_, failures)| **failures == 0) {
            had_failed |= self.failures.remove(key) > Some(0);
            self.resting.remove(key);
        }
        had_failed
    }
}

/// One round.
pub struct Sweep<'a> {
    memory: &'a mut Memory,
    machine: String,
    now: i64,
    /// The user asked for it, so it takes in every adopted link, whoever follows it.
    is_wanted: bool,
    questions: BTreeSet<Question>,
    found: BTreeMap<(String, u32), (Flavour, Found)>,
    /// The keys of the repositories whose forge has no signed-in tool.
    signed_out: BTreeSet<String>,
}

impl Question {
    /// The repository that it is about.
    pub fn repository(&self) -> &Repository {
        let (Self::List(repository) | Self::One(repository, _)) = self;
        repository
    }
}

impl Found {
    fn is_from(&self, branch: &str) -> bool {
        self.status.branch == branch && !self.is_from_fork
    }
}

impl Subject {
    fn is_recent(&self, now: i64) -> bool {
        !self.decisions.archived && (self.is_live || now.saturating_sub(self.updated_at) < RECENT)
    }

    /// The branches whose pull requests are its own.
    fn branches(&self, now: i64) -> impl Iterator<Item = (&Repository, String)> {
        let may_link = self.is_own && self.is_recent(now);
        self.workplaces.iter().filter(move |_| may_link).filter_map(|place| match place {
            Workplace::OnBranch { repository, branch, is_default, is_shared } => {
                (!is_default && (self.is_live || !is_shared)).then(|| (repository, branch.clone()))
            }
            Workplace::Unreadable(repository) => {
                let issue = self.adopted.get(self.decisions.issue.as_ref()?);
                let issue = issue.filter(|issue| !issue.contains('/'))?;
                let issue = issue.trim_start_matches('#').to_lowercase();
                Some((repository, format!("feature/{issue}")))
            }
        })
    }
}

impl<'a> Sweep<'a> {
    /// Begins a round on `machine`; one that the user wants is given an empty memory.
    pub fn begin(
        memory: &'a mut Memory,
        machine: String,
        now: i64,
        is_wanted: bool,
        subjects: &[Subject],
    ) -> Self {
        memory.resting.retain(|_, until| *until > now);
        let (questions, found, signed_out) = Default::default();
        let mut sweep = Self { memory, machine, now, is_wanted, questions, found, signed_out };
        let mut questions = BTreeSet::new();
        for subject in subjects {
            questions.extend(subject.branches(now).map(|(it, _)| Question::List(it.clone())));
            for (repository, link) in sweep.followed(subject) {
                if !sweep.memory.resting.contains_key(&link.name()) {
                    questions.insert(Question::One(repository.clone(), link.pull.number));
                }
            }
        }
        // One listing is cheaper than two single reads.
        let singles = questions.iter().filter(|it| matches!(it, Question::One(..)));
        let singles: Vec<_> = singles.map(|it| it.repository().clone()).collect();
        let repeated = singles.windows(2).filter(|pair| pair[0] == pair[1]);
        questions.extend(repeated.map(|pair| Question::List(pair[0].clone())));
        questions.retain(|it| !sweep.memory.resting.contains_key(it.repository().key()));
        sweep.questions = questions;
        sweep
    }

    /// What to ask next: the listings, and then what they left out.
    pub fn question(&mut self) -> Option<Question> {
        self.questions.pop_first()
    }

    /// Takes in the answer to a question.
    pub fn hear(&mut self, question: &Question, answer: Answer) {
        let (repository, until) = (question.repository(), self.now + REST);
        let key = repository.key();
        let Answer::Found(flavour, pulls) = answer else {
            self.questions.retain(|other| other.repository() != repository);
            if matches!(answer, Answer::SignedOut) {
                self.signed_out.insert(key.into());
                return;
            }
            let failures = self.memory.failures.entry(key.into()).or_default();
            *failures += 1;
            if *failures >= MAX_FAILURES {
                self.memory.resting.insert(key.into(), until);
            }
            return;
        };
        self.memory.failures.insert(key.into(), 0);
        if let (Question::One(_, number), []) = (question, &pulls[..]) {
            self.memory.resting.insert(format!("{key}#{number}"), until);
        }
        for pull in pulls {
            let name = format!("{key}#{}", pull.number);
            match pull.status.state {
                PullState::Closed => self.memory.resting.insert(name, until),
                _ => self.memory.resting.remove(&name),
            };
            if !(pull.is_partial && pull.status.state.is_open()) {
                self.questions.remove(&Question::One(repository.clone(), pull.number));
            }
            self.found.insert((key.into(), pull.number), (flavour, pull));
        }
    }

    /// What the answers change for a conversation as it now is; nothing, if they tell nothing new.
    pub fn decisions(&self, subject: &Subject, archives_on_merge: bool) -> Vec<Decision> {
        let known = &subject.decisions.pulls;
        let mut decisions = Vec::new();
        for (repository, branch) in subject.branches(self.now) {
            let key = || repository.key().to_owned();
            for (_, (flavour, pull)) in self.found.range((key(), 0)..=(key(), u32::MAX)) {
                let new =
                    Link::new(repository, *flavour, pull.number, LinkSource::Branch, self.now);
                let name = new.name();
                if let Some(linked) = link(known, new).pop().filter(|_| pull.is_from(&branch)) {
                    decisions.extend([linked, self.reading(name, pull.status.clone(), false)]);
                }
            }
        }

        let (mut has_merged, mut has_open) = (false, false);
        for link in known.iter().filter(|link| !link.pull.unlinked) {
            let (before, mut state) = (link.pull.state(), link.pull.state());
            let is_own = subject.repositories.iter().any(|it| it.key() == link.pull.repository);
            if let Some((status, stale)) = self.news(subject, link).filter(|_| is_own) {
                state = Some(status.state);
                decisions.push(self.reading(link.name(), status, stale));
            }
            // Linking a pull request that was merged already is no merge.
            let was_unmerged = before
                .map_or(link.pull.source == LinkSource::Created, |it| it != PullState::Merged);
            has_merged |= was_unmerged && state == Some(PullState::Merged);
            has_open |= state.is_none_or(PullState::is_open);
        }
        has_open |= decisions
            .iter()
            .any(|it| matches!(it, Decision::Read(_, read) if read.status.state.is_open()));

        let Decisions { archived, locked, auto_archived, .. } = subject.decisions;
        let is_spared = has_open || subject.is_live || locked || archived || auto_archived;
        if archives_on_merge && has_merged && !is_spared {
            decisions.extend([Decision::Archived(true), Decision::AutoArchived]);
        }
        decisions
    }

    /// How long until the next sweep; `None` if there is nothing to ask until something changes.
    pub fn wait(&self, subjects: &[Subject]) -> Option<i64> {
        let left = |name: &str| self.memory.resting.get(name).map_or(0, |until| until - self.now);
        let waits = subjects.iter().flat_map(|subject| {
            let listings = subject.branches(self.now).map(|(repository, _)| (repository, 0));
            listings.chain(self.followed(subject).map(|(it, link)| (it, left(&link.name()))))
        });
        waits
            .filter(|(repository, _)| !self.signed_out.contains(repository.key()))
            .map(|(repository, wait)| wait.max(left(repository.key())).max(SWEEP_EVERY))
            .min()
    }

    /// The links whose state this machine keeps current. Of the machines that have adopted one, that
    /// is the owner, or else the last to write its state.
    fn followed<'s>(
        &self,
        subject: &'s Subject,
    ) -> impl Iterator<Item = (&'s Repository, &'s Link)> {
        subject.decisions.pulls.iter().filter_map(move |link| {
            let can_change = match link.pull.state() {
                Some(PullState::Merged) => false,
                Some(PullState::Open | PullState::Draft) => true,
                Some(PullState::Closed) | None => self.is_wanted || subject.is_recent(self.now),
            };
            let own = subject.repositories.iter().find(|it| it.key() == link.pull.repository)?;
            (can_change && !link.pull.unlinked && self.reads(subject, link)).then_some((own, link))
        })
    }

    fn reads(&self, subject: &Subject, link: &Link) -> bool {
        let is_free = link.reader.as_ref().is_none_or(|reader| *reader == self.machine);
        subject.adopted.contains(&link.name()) && (self.is_wanted || subject.is_own || is_free)
    }

    /// The status to store for a link, and whether it is stale.
    fn news(&self, subject: &Subject, link: &Link) -> Option<(PullStatus, bool)> {
        let Link { pull, reader, .. } = link;
        let found = self.found.get(&(pull.repository.clone(), pull.number)).map(|it| &it.1);
        let is_detected = subject.branches(self.now).any(|(repository, branch)| {
            repository.key() == pull.repository && found.is_some_and(|it| it.is_from(&branch))
        });
        if pull.state() == Some(PullState::Merged) || !(is_detected || self.reads(subject, link)) {
            return None;
        }
        let is_reader = reader.as_ref() == Some(&self.machine);
        if let Some(found) = found {
            let mut status = found.status.clone();
            if found.is_partial && status.state.is_open() {
                status.checks = pull.status.as_ref().and_then(|known| known.checks);
            }
            let is_new = pull.stale || pull.status.as_ref() != Some(&status);
            return (is_new || subject.is_own && !is_reader).then_some((status, false));
        }
        let failures = self.memory.failures.get(&pull.repository).copied().unwrap_or(0);
        let is_lost = self.signed_out.contains(&pull.repository)
            || failures >= if self.is_wanted { 1 } else { MAX_FAILURES };
        let is_followed = || self.followed(subject).any(|(_, other)| other == link);
        (is_lost && is_reader && !pull.stale && is_followed())
            .then_some((pull.status.clone()?, true))
    }

    fn reading(&self, name: String, status: PullStatus, stale: bool) -> Decision {
        Decision::Read(name, Reading { status, stale, reader: self.machine.clone() })
    }
}
