//! Each rule, on real catalogs and a clock that the test moves.

mod naming;
mod rules;

use super::*;
use crate::api::{LinkSource, PullChecks, PullLink, PullState, PullStatus};
use crate::{Catalog, Content, ConversationId, Decision, Edit, Kind, Project};

use LinkSource::{Agent, Branch, Created, Manual};
use PullState::{Closed, Draft, Merged, Open};

const MINUTE: i64 = SWEEP_EVERY;

/// One machine's view of one conversation, and the forge.
struct World {
    machine: u64,
    now: i64,
    subject: Subject,
    changes: Vec<Vec<u8>>,
    memory: Memory,
    archives: bool,
    forge: Vec<Found>,
    /// The listing leaves out these numbers.
    old: Vec<u32>,
    trouble: Option<Answer>,
    wait: Option<i64>,
}

fn id() -> ConversationId {
    ConversationId::root([1; 16])
}

fn repository(key: &str) -> Repository {
    Repository::of(&Project { key: key.into(), name: String::new(), url: None }).unwrap()
}

fn shop() -> Repository {
    repository("github.com/acme/shop")
}

fn on(branch: &str, is_shared: bool) -> Vec<Workplace> {
    let is_default = branch == "main";
    vec![Workplace::OnBranch { repository: shop(), branch: branch.into(), is_default, is_shared }]
}

fn pull(number: u32, branch: &str, state: PullState) -> Found {
    let (title, author, branch) = ("A title".into(), "user".into(), branch.into());
    let status = PullStatus { title, author, branch, state, review: None, checks: None };
    Found { number, status, is_from_fork: false, is_partial: false }
}

impl World {
    /// A conversation in a worktree on `branch`, and pull request 1 open from `cart`.
    fn on(branch: &str) -> Self {
        let (repositories, workplaces) = (vec![shop()], on(branch, false));
        Self {
            machine: 1,
            now: 0,
            subject: Subject { is_own: true, repositories, workplaces, ..Subject::default() },
            changes: Vec::new(),
            memory: Memory::default(),
            archives: false,
            forge: vec![pull(1, "cart", Open)],
            old: Vec::new(),
            trouble: None,
            wait: None,
        }
    }

    /// A conversation on the default branch, with pull request 1 linked by hand and read.
    fn linked() -> Self {
        let mut world = Self::on("main");
        world.link(1, Manual);
        world.sweep();
        world
    }

    fn peer(&self) -> Self {
        let mut peer = Self { machine: 2, forge: self.forge.clone(), ..Self::on("main") };
        peer.subject.is_own = false;
        peer.receive(self);
        peer
    }

    fn receive(&mut self, other: &Self) {
        self.changes.extend(other.changes.iter().cloned());
        self.decide(Vec::new());
    }

    fn decide(&mut self, decisions: Vec<Decision>) {
        self.subject.adopted.extend(decisions.iter().filter_map(adopted_by));
        let mut catalog = Catalog::load(self.changes.clone()).unwrap();
        let edits = decisions.iter().map(|decision| decision.edit(id())).collect();
        self.changes.extend(catalog.edit(self.machine, edits).unwrap());
        self.subject.decisions = catalog.facts().decisions(id());
    }

    fn link(&mut self, number: u32, source: LinkSource) {
        self.now += 1;
        let new = Link::new(&shop(), Flavour::GitHub, number, source, self.now);
        self.decide(link(&self.subject.decisions.pulls, new));
    }

    fn unlink(&mut self, number: u32) {
        self.decide(vec![Decision::Unlinked(format!("github.com/acme/shop#{number}"), true)]);
    }

    fn set(&mut self, number: u32, state: PullState) {
        self.forge.iter_mut().find(|it| it.number == number).unwrap().status.state = state;
    }

    /// Sweeps a minute later, and gives the numbers asked about; 0 is the listing.
    fn sweep(&mut self) -> Vec<u32> {
        self.round(false)
    }

    fn refresh(&mut self) -> Vec<u32> {
        self.subject.adopted.extend(self.subject.decisions.pulls.iter().map(Link::name));
        self.round(true)
    }

    fn round(&mut self, is_wanted: bool) -> Vec<u32> {
        self.now += MINUTE;
        let mut memory =
            if is_wanted { Memory::default() } else { std::mem::take(&mut self.memory) };
        let subjects = [self.subject.clone()];
        let mut sweep =
            Sweep::begin(&mut memory, self.machine.to_string(), self.now, is_wanted, &subjects);
        let mut asked = Vec::new();
        while let Some(question) = sweep.question() {
            let mut found = self.forge.clone();
            if let Question::One(_, number) = question {
                asked.push(number);
                found.retain(|it| it.number == number);
                found.iter_mut().for_each(|it| it.is_partial = false);
            } else {
                asked.push(0);
                found.retain(|it| !self.old.contains(&it.number));
                found.iter_mut().filter(|it| it.is_partial).for_each(|it| it.status.checks = None);
            }
            let answer = self.trouble.clone().unwrap_or(Answer::Found(Flavour::GitHub, found));
            sweep.hear(&question, answer);
        }
        let (decisions, before) =
            (sweep.decisions(&self.subject, self.archives), self.changes.len());
        let has_news = !decisions.is_empty();
        self.decide(decisions);
        assert_eq!(has_news, self.changes.len() > before, "a decision changed nothing");
        self.wait = sweep.wait(std::slice::from_ref(&self.subject));
        if !is_wanted {
            self.memory = memory;
        }
        asked
    }

    fn links(&self) -> Vec<(u32, LinkSource)> {
        let pulls = self.subject.decisions.pulls.iter().map(|link| &link.pull);
        pulls.filter(|pull| !pull.unlinked).map(|pull| (pull.number, pull.source)).collect()
    }

    fn shown(&self) -> &PullLink {
        &self.subject.decisions.pulls[0].pull
    }

    fn is_quiet(&mut self) -> bool {
        self.sweep().is_empty() && self.wait.is_none()
    }

    fn merge_archives(&mut self, number: u32) -> bool {
        self.set(number, Merged);
        self.sweep();
        self.subject.decisions.archived
    }
}
