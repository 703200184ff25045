//! Exclusions: what stays on this machine.
//!
//! The rules never leave it either. They are turned into withheld scopes in the vault, always before
//! the first entry that they cover is written. A scope then stays withheld, whatever becomes of its
//! folders, until the user includes something that names it.

mod audience;
mod projects;
mod rules;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pan_model::api::{Excluded, Exclusion, Failure};
use pan_model::{Checkout, ConversationId, Session};
use pan_vault::Scope;
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use self::audience::{Audience, Reader, kept_back, screen_reply};
use self::rules::{Rule, Rules, shelf};
use crate::Home;
use crate::error::Result;
use crate::node::Node;
use crate::place::{folder_project, text};
use crate::upkeep::Chore;

pub struct Sharing(RwLock<Rules>);

/// This machine's sessions in each scope.
type Scopes = BTreeMap<Scope, Vec<Session>>;

impl Sharing {
    pub fn load(home: &Home) -> Result<Self> {
        Ok(Self(Rules::load(home)?.into()))
    }

    pub fn excludes_anything(&self) -> bool {
        self.rules().any(|_| true)
    }

    /// The rules, which the user cannot change while this is held. Hold it from judging an entry until it is written.
    pub fn rules(&self) -> RwLockReadGuard<'_, Rules> {
        self.0.read_recursive()
    }
}

impl Node {
    /// Withholds a scope if the rules cover a session that is about to write to it.
    pub fn judge_session(&self, rules: &Rules, scope: Scope, session: &Session) -> Result<()> {
        if self.is_covered(rules, scope, std::slice::from_ref(session))? {
            return Ok(self.vault.withhold(scope, true)?);
        }
        if self.vault.is_withheld(scope)? {
            self.indexer.settle_scope(scope);
            let mut known = self.index.read(|view| view.sessions(scope))?;
            known.retain(|known| known.machine == self.vault.machine());
            // It was held back only until it said where it works.
            if !known.is_empty() && known.iter().all(|known| known.record.cwd.is_none()) {
                self.vault.withhold(scope, false)?;
            }
        }
        Ok(())
    }

    /// Withholds a scope that works above the projects, if an excluded one has been cloned there since it was judged.
    pub fn judge_save(&self, rules: &Rules, scope: Scope) -> Result<()> {
        if !rules.name_projects() || self.vault.is_withheld(scope)? {
            return Ok(());
        }
        let known = self.index.read(|view| view.sessions(scope))?.into_iter();
        let own = known.filter(|it| it.machine == self.vault.machine()).map(|it| it.record);
        let above = Vec::from_iter(own.filter(|session| shelf(session).is_some()));
        if !above.is_empty() && self.is_covered(rules, scope, &above)? {
            self.vault.withhold(scope, true)?;
        }
        Ok(())
    }

    /// Withholds a checkout's snapshots unless a shared conversation uses them; `more` are about to.
    pub fn judge_code(
        &self,
        rules: &Rules,
        checkout: &Checkout,
        code: Scope,
        more: &[Scope],
    ) -> Result<()> {
        let mut is_used = false;
        for &user in self.index.read(|view| view.users_of(code))?.iter().chain(more) {
            is_used |= !self.vault.is_withheld(user)?;
        }
        Ok(self.vault.withhold(code, !is_used || rules.reach_into(checkout))?)
    }

    /// Applies the rules to all that is indexed, as is due when the last run may have ended before it had.
    pub fn enforce_exclusions(&self) -> Result<()> {
        let rules = self.sharing.rules();
        if rules.any(|_| true) {
            self.judge_all(&rules, &self.local_scopes(None)?, &[])
        } else {
            Ok(())
        }
    }

    /// Every exclusion, in the form that takes it back.
    pub fn exclusions(&self) -> Vec<Exclusion> {
        let describe = |rule| match rule {
            Rule::Path(folder) => Exclusion::Path(folder),
            Rule::Project(key) => Exclusion::Project(key),
            Rule::Conversation(id) => Exclusion::Session(id.to_string()),
        };
        self.sharing.rules().all().into_iter().map(describe).collect()
    }

    /// Adds or takes back an exclusion.
    pub fn exclude(&self, what: Exclusion, excluded: bool) -> Result<Excluded> {
        let mut named_scope = None;
        let rule = match what {
            Exclusion::Path(path) => Rule::Path(self.resolved(&path)?),
            Exclusion::Origin(url) => Rule::Project(pan_git::normalise_remote(&url)),
            Exclusion::Project(key) => Rule::Project(key),
            Exclusion::Session(id) => Rule::Conversation(ConversationId::root(
                named_scope.insert(self.find(&id)?.row.scope).0,
            )),
        };
        let rules = self.sharing.0.write();
        let lifted = rules.change(&self.home, |all| {
            if excluded {
                all.insert(rule.clone());
                return Vec::new();
            }
            let same: Vec<_> =
                all.iter().filter(|other| self.are_the_same(other, &rule)).cloned().collect();
            let lifted =
                all.extract_if(.., |other| same.iter().any(|same| self.are_the_same(other, same)));
            lifted.chain([rule.clone()]).collect()
        })?;
        let rules = RwLockWriteGuard::downgrade(rules);
        // Sending stops for what is known at once, and for the rest once the index has it.
        if excluded {
            self.judge_all(&rules, &self.local_scopes(named_scope)?, &[])?;
        }
        self.indexer.settle();
        let scopes = self.local_scopes(named_scope)?;
        self.judge_all(&rules, &scopes, &lifted)?;
        self.vault.sync_log()?;
        [Chore::Viewers, Chore::Presence, Chore::Tell, Chore::Relist, Chore::Status]
            .into_iter()
            .for_each(|chore| self.schedule(chore));

        let within = match &rule {
            Rule::Path(folder) if excluded => self
                .checkout_at(folder.as_ref())
                .map(|checkout| text(&checkout.root))
                .filter(|root| root != folder),
            _ => None,
        };
        let mut outcome = Excluded { conversations: 0, already_sent: 0, kept_back: 0, within };
        let mut same = rules.all();
        same.retain(|other| self.are_the_same(other, &rule));
        same.extend(lifted);
        for (&scope, sessions) in &scopes {
            if !self.is_named(&same, scope, sessions)? {
                continue;
            }
            outcome.conversations += 1;
            outcome.already_sent += u32::from(self.vault.was_sent(scope)?);
            outcome.kept_back += u32::from(self.vault.is_withheld(scope)?);
        }
        Ok(outcome)
    }

    /// The scopes that have sessions here, and one more that may have none.
    fn local_scopes(&self, more: Option<Scope>) -> Result<Scopes> {
        let mut scopes: Scopes = more.map(|scope| (scope, Vec::new())).into_iter().collect();
        for (scope, session) in self.index.read(|view| view.local_sessions(None))? {
            scopes.entry(scope).or_default().push(session);
        }
        Ok(scopes)
    }

    /// Withholds what the rules cover, and releases what only the `lifted` ones did.
    fn judge_all(&self, rules: &Rules, scopes: &Scopes, lifted: &[Rule]) -> Result<()> {
        let mut released = BTreeSet::new();
        // A fork follows its parent, so this goes round until nothing moves.
        let (mut moved, mut judged_by) = (true, None::<Vec<Rule>>);
        while std::mem::take(&mut moved) {
            // Judging can add a rule. Under the same ones, only a fork can come out otherwise.
            let only_forks = judged_by.replace(rules.all()) == judged_by;
            for (&scope, sessions) in scopes {
                if only_forks && sessions.iter().all(|session| session.parent.is_none()) {
                    continue;
                }
                let is_withheld = self.vault.is_withheld(scope)?;
                // Lifting rules covers nothing that was shared before.
                if !lifted.is_empty() && !is_withheld && !released.contains(&scope) {
                    continue;
                }
                let covered = self.is_covered(rules, scope, sessions)?;
                if covered == is_withheld {
                    continue;
                }
                let is_unplaced =
                    !lifted.is_empty() && sessions.iter().all(|session| session.cwd.is_none());
                let follows =
                    self.parents(scope, sessions)?.iter().any(|parent| released.contains(parent));
                if covered || is_unplaced || follows || self.is_named(lifted, scope, sessions)? {
                    self.vault.withhold(scope, covered)?;
                    released.extend((!covered).then_some(scope));
                    moved = true;
                }
            }
        }
        for key in self.preferences()?.project_rules.keys() {
            self.judge_project_rules(rules, key)?;
        }
        let checkouts: BTreeMap<_, _> = scopes
            .values()
            .flatten()
            .flat_map(|session| &session.checkouts)
            .map(|checkout| (&checkout.root, checkout))
            .collect();
        for (root, checkout) in checkouts {
            for private in [false, true] {
                for code in self.code_scopes(root.as_ref(), private)? {
                    self.judge_code(rules, checkout, code, &[])?;
                }
            }
        }
        Ok(())
    }

    /// Whether any of some rules names a scope, by where it works or by where it was moved to.
    fn is_named(&self, rules: &[Rule], scope: Scope, sessions: &[Session]) -> Result<bool> {
        Ok(rules.iter().any(|rule| rule.names(scope, sessions))
            || rules.iter().any(self.excludes_destination(scope)?))
    }

    fn is_covered(&self, rules: &Rules, scope: Scope, sessions: &[Session]) -> Result<bool> {
        let is_placed = sessions.iter().any(|session| session.cwd.is_some());
        let mut covered = rules.any(|rule| rule.names(scope, &[]));
        for session in sessions.iter().filter(|session| session.cwd.is_some() == is_placed) {
            covered |= rules.cover(scope, session);
            let shelf = shelf(session).filter(|_| rules.name_projects() && !covered);
            let below = shelf.map(|shelf| self.recent_checkouts_in(shelf)).unwrap_or_default();
            let own =
                session.checkouts.iter().map(|it| (it.project.key.clone(), it.main_root.clone()));
            // A project's key changes with its remote, so each checkout of an excluded one is excluded by its folder too.
            for (project, folder) in own.chain(below) {
                if rules.any(|rule| matches!(rule, Rule::Project(key) if *key == project)) {
                    rules.change(&self.home, |all| all.insert(Rule::Path(folder)))?;
                    covered = true;
                }
            }
        }
        if !covered && rules.any(|_| true) {
            covered = rules.any(self.excludes_destination(scope)?);
        }
        for parent in self.parents(scope, sessions)? {
            covered |= self.vault.is_withheld(parent)?;
        }
        Ok(covered)
    }

    /// The other scopes that some sessions were forked from.
    fn parents(&self, scope: Scope, sessions: &[Session]) -> Result<Vec<Scope>> {
        let mut parents = Vec::new();
        for parent in sessions.iter().filter_map(|session| session.parent) {
            parents.extend(
                self.index
                    .read(|view| view.conversation(parent))?
                    .map(|row| row.scope)
                    .filter(|&parent| parent != scope),
            );
        }
        Ok(parents)
    }

    /// A project can be named by its key or by its top folder, and taking back either takes back both.
    fn are_the_same(&self, one: &Rule, other: &Rule) -> bool {
        match (one, other) {
            (Rule::Path(folder), Rule::Project(key)) | (Rule::Project(key), Rule::Path(folder)) => {
                let checkout = self
                    .checkout_at(folder.as_ref())
                    .filter(|checkout| checkout.main_root == Path::new(folder));
                folder_project(folder.as_ref(), self.home.user()).key == *key
                    || checkout.is_some_and(|checkout| {
                        self.describe_checkout(&checkout, String::new()).project.key == *key
                    })
            }
            _ => one == other,
        }
    }

    /// A mistyped folder would exclude nothing, so one that is gone must at least be known.
    fn resolved(&self, path: &str) -> Result<String> {
        if let Ok(resolved) = Path::new(path).canonicalize() {
            return Ok(text(&resolved));
        }
        let rule = Rule::Path(path.into());
        let is_known =
            self.local_scopes(None)?.iter().any(|(&scope, sessions)| rule.names(scope, sessions));
        if is_known || self.sharing.rules().any(|other| *other == rule) {
            return Ok(path.into());
        }
        Err(Failure::new(format!("There is no folder {path}, and no conversation ran there."))
            .hint("Check the path.")
            .into())
    }
}
