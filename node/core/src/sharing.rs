//! Exclusions: what stays on this machine.
//!
//! The rules never leave it either. They are turned into withheld scopes in the vault, always
//! before the first entry that they cover is written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pan_model::api::{Excluded, Exclusion, Failure};
use pan_model::{Checkout, ConversationId, Session};
use pan_vault::Scope;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use serde::{Deserialize, Serialize};

use crate::Home;
use crate::error::Result;
use crate::node::Node;
use crate::place::{folder_project, text};
use crate::upkeep::Chore;

const FILE: &str = "exclusions.json";

pub struct Sharing(RwLock<Rules>);

/// Judging can add a rule, but only one that covers nothing new.
pub struct Rules(Mutex<BTreeSet<Rule>>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rule {
    Path(String),
    Project(String),
    /// By the id that its scope began with.
    Conversation(ConversationId),
}

impl Sharing {
    pub fn load(home: &Home) -> Result<Self> {
        let rules =
            home.read(FILE)?.map_or(Ok(BTreeSet::new()), |text| serde_json::from_str(&text));
        let unreadable = |error| {
            Failure::new(format!("Cannot read {}: {error}.", home.join(FILE).display()))
                .hint("Correct it, or delete it and exclude those projects again.")
        };
        Ok(Self(Rules(rules.map_err(unreadable)?.into()).into()))
    }

    /// The rules, which cannot change while this is held. Hold it from judging an entry until it is written.
    pub fn rules(&self) -> RwLockReadGuard<'_, Rules> {
        self.0.read_recursive()
    }
}

impl Rule {
    fn names(&self, scope: Scope, session: &Session) -> bool {
        match self {
            Self::Path(folder) => {
                let main_roots = session.checkouts.iter().map(|checkout| &checkout.main_root);
                session.cwd.iter().chain(main_roots).any(|path| Path::new(path).starts_with(folder))
            }
            // A plain folder that has become a repository is still the folder that was excluded.
            Self::Project(key) => {
                let is_folder =
                    |path: &str| folder_project(path.as_ref(), session.home.as_ref()).key == *key;
                let is_checkout = |checkout: &Checkout| {
                    checkout.project.key == *key || is_folder(&checkout.main_root)
                };
                session.project.key == *key || session.checkouts.iter().any(is_checkout)
            }
            Self::Conversation(id) => *id == ConversationId::root(scope.0),
        }
    }
}

impl Rules {
    fn cover(&self, scope: Scope, session: &Session) -> bool {
        // A session that has not said where it works might be in any excluded place.
        let unplaced =
            |rule: &Rule| session.cwd.is_none() && !matches!(rule, Rule::Conversation(_));
        self.0.lock().iter().any(|rule| rule.names(scope, session) || unplaced(rule))
    }

    /// A snapshot holds the whole checkout, so one excluded folder within keeps it all here.
    fn reach_into(&self, root: &Path) -> bool {
        self.0
            .lock()
            .iter()
            .any(|rule| matches!(rule, Rule::Path(folder) if Path::new(folder).starts_with(root)))
    }
}

impl Node {
    /// Withholds a scope if the rules cover a session that is about to write to it.
    pub fn judge_session(&self, rules: &Rules, scope: Scope, session: &Session) -> Result<()> {
        if rules.0.lock().is_empty() {
            return Ok(());
        }
        let mut sessions = vec![session.clone()];
        if self.vault.is_withheld(scope)? {
            self.indexer.settle_scope(scope);
            let known = self.index.read(|view| view.sessions(scope))?;
            sessions.extend(
                known
                    .into_iter()
                    .filter(|known| known.machine == self.vault.machine())
                    .map(|known| known.record),
            );
        }
        Ok(self.vault.withhold(scope, self.is_covered(rules, scope, &sessions)?)?)
    }

    /// Withholds a checkout's snapshots unless a shared conversation uses them; `more` are about to.
    pub fn judge_code(&self, rules: &Rules, root: &Path, more: &[Scope]) -> Result<()> {
        let code = self.code_scope(root);
        let mut is_used = false;
        for &user in self.index.read(|view| view.users_of(code))?.iter().chain(more) {
            is_used |= !self.vault.is_withheld(user)?;
        }
        Ok(self.vault.withhold(code, !is_used || rules.reach_into(root))?)
    }

    /// Adds or takes back an exclusion.
    pub fn exclude(&self, what: Exclusion, excluded: bool) -> Result<Excluded> {
        let rule = match what {
            Exclusion::Path(path) => Rule::Path(self.resolved(&path)?),
            Exclusion::Origin(url) => Rule::Project(pan_git::normalise_remote(&url)),
            Exclusion::Project(key) => Rule::Project(key),
            Exclusion::Session(id) => {
                Rule::Conversation(ConversationId::root(self.find(&id)?.row.scope.0))
            }
        };
        let rules = self.sharing.0.write();
        self.change_rules(&rules, |all| {
            if excluded {
                all.insert(rule.clone());
            } else {
                let same: Vec<_> =
                    all.iter().filter(|other| self.are_the_same(other, &rule)).cloned().collect();
                all.retain(|other| !same.iter().any(|same| self.are_the_same(other, same)));
            }
        })?;
        let rules = parking_lot::RwLockWriteGuard::downgrade(rules);

        self.indexer.settle();
        let mut scopes: BTreeMap<Scope, Vec<Session>> = BTreeMap::new();
        for (scope, session) in self.index.read(|view| view.local_sessions(None))? {
            scopes.entry(scope).or_default().push(session);
        }
        self.judge_all(&rules, &scopes)?;
        [Chore::Presence, Chore::Relist, Chore::Status]
            .into_iter()
            .for_each(|chore| self.schedule(chore));

        let mut outcome = Excluded { conversations: 0, already_sent: 0, kept_back: 0 };
        for (&scope, _) in scopes
            .iter()
            .filter(|(scope, sessions)| sessions.iter().any(|s| rule.names(**scope, s)))
        {
            outcome.conversations += 1;
            outcome.already_sent += u32::from(self.vault.was_sent(scope)?);
            outcome.kept_back += u32::from(self.vault.is_withheld(scope)?);
        }
        Ok(outcome)
    }

    fn change_rules(&self, rules: &Rules, change: impl FnOnce(&mut BTreeSet<Rule>)) -> Result<()> {
        let mut rules = rules.0.lock();
        let mut changed = rules.clone();
        change(&mut changed);
        if changed != *rules {
            self.home.write(FILE, &crate::requests::json(&changed))?;
            *rules = changed;
        }
        Ok(())
    }

    /// A project's key changes with its remote, so each checkout of an excluded one is excluded by its folder too.
    fn pin_checkouts(&self, rules: &Rules, session: &Session) -> Result<()> {
        self.change_rules(rules, |all| {
            for checkout in &session.checkouts {
                if all.contains(&Rule::Project(checkout.project.key.clone())) {
                    all.insert(Rule::Path(checkout.main_root.clone()));
                }
            }
        })
    }

    fn judge_all(&self, rules: &Rules, scopes: &BTreeMap<Scope, Vec<Session>>) -> Result<()> {
        // A fork follows its parent, so this goes round until nothing moves.
        let mut moved = true;
        while std::mem::take(&mut moved) {
            for (&scope, sessions) in scopes {
                let withheld = self.is_covered(rules, scope, sessions)?;
                moved |= self.vault.is_withheld(scope)? != withheld;
                self.vault.withhold(scope, withheld)?;
            }
        }
        let roots: BTreeSet<_> = scopes
            .values()
            .flatten()
            .flat_map(|session| &session.checkouts)
            .map(|checkout| &checkout.root)
            .collect();
        roots.into_iter().try_for_each(|root| self.judge_code(rules, Path::new(root), &[]))
    }

    fn is_covered(&self, rules: &Rules, scope: Scope, sessions: &[Session]) -> Result<bool> {
        let is_placed = sessions.iter().any(|session| session.cwd.is_some());
        for session in sessions.iter().filter(|session| session.cwd.is_some() == is_placed) {
            self.pin_checkouts(rules, session)?;
            let parent = session
                .parent
                .map_or(Ok(None), |parent| self.index.read(|view| view.conversation(parent)))?;
            let parent = parent.map(|parent| parent.scope).filter(|&parent| parent != scope);
            if rules.cover(scope, session)
                || parent.map_or(Ok(false), |parent| self.vault.is_withheld(parent))?
            {
                return Ok(true);
            }
        }
        Ok(false)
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
        let sessions = self.index.read(|view| view.local_sessions(None))?;
        if self.sharing.rules().0.lock().contains(&rule)
            || sessions.iter().any(|(scope, session)| rule.names(*scope, session))
        {
            return Ok(path.into());
        }
        Err(Failure::new(format!("There is no folder {path}, and no conversation ran there."))
            .hint("Check the path.")
            .into())
    }
}
