//! The rules of exclusion, and which sessions and checkouts each one names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pan_model::api::Failure;
use pan_model::{Checkout, ConversationId, Session};
use pan_vault::Scope;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::Home;
use crate::error::Result;
use crate::place::folder_project;

const FILE: &str = "exclusions.json";

pub struct Rules(Mutex<BTreeSet<Rule>>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Path(String),
    Project(String),
    /// By the id that its scope began with.
    Conversation(ConversationId),
}

impl Rules {
    pub fn load(home: &Home) -> Result<Self> {
        let rules =
            home.read(FILE)?.map_or(Ok(BTreeSet::new()), |text| serde_json::from_str(&text));
        let unreadable = |error| {
            Failure::new(format!("Cannot read {}: {error}.", home.join(FILE).display()))
                .hint("Correct it, or delete it and exclude those projects again.")
        };
        Ok(Self(rules.map_err(unreadable)?.into()))
    }

    /// Changes the rules, on disk first.
    pub fn change<T>(
        &self,
        home: &Home,
        change: impl FnOnce(&mut BTreeSet<Rule>) -> T,
    ) -> Result<T> {
        let mut rules = self.0.lock();
        let mut changed = rules.clone();
        let outcome = change(&mut changed);
        if changed != *rules {
            home.write(FILE, &crate::requests::json(&changed))?;
            *rules = changed;
        }
        Ok(outcome)
    }

    pub fn all(&self) -> Vec<Rule> {
        self.0.lock().iter().cloned().collect()
    }

    pub fn name_projects(&self) -> bool {
        self.any(|rule| matches!(rule, Rule::Project(_)))
    }

    pub fn any(&self, holds: impl FnMut(&Rule) -> bool) -> bool {
        self.0.lock().iter().any(holds)
    }

    /// Whether a session's conversation must stay here.
    pub fn cover(&self, scope: Scope, session: &Session) -> bool {
        // A session that has not said where it works might be in any excluded place.
        let might_name =
            |rule: &Rule| session.cwd.is_none() && !matches!(rule, Rule::Conversation(_));
        self.any(|rule| rule.names(scope, std::slice::from_ref(session)) || might_name(rule))
    }

    /// A snapshot holds the whole checkout, so one excluded folder within it, or within its main checkout, keeps it all here.
    pub fn reach_into(&self, checkout: &Checkout) -> bool {
        let is_within = |folder: &String| {
            [&checkout.root, &checkout.main_root]
                .iter()
                .any(|root| Path::new(folder).starts_with(root))
        };
        self.any(|rule| matches!(rule, Rule::Path(folder) if is_within(folder)))
    }
}

impl Rule {
    /// Whether it names a scope, given this machine's sessions in it.
    pub fn names(&self, scope: Scope, sessions: &[Session]) -> bool {
        match self {
            Self::Path(folder) => {
                let mut above = sessions.iter().filter_map(shelf);
                sessions.iter().flat_map(places).any(|place| place.starts_with(folder))
                    || above.any(|shelf| Path::new(folder).starts_with(shelf))
            }
            Self::Project(key) => sessions.iter().any(|session| {
                // A plain folder that has become a repository is still the folder that was excluded.
                let as_folder = |checkout: &Checkout| {
                    folder_project(checkout.main_root.as_ref(), session.home.as_ref())
                };
                let is_checkout = |checkout: &Checkout| {
                    checkout.project.key == *key || as_folder(checkout).key == *key
                };
                let is_below = |shelf| {
                    let folder = key.strip_prefix("folder:~/");
                    folder.is_some_and(|it| Path::new(&session.home).join(it).starts_with(shelf))
                };
                session.project.key == *key
                    || shelf(session).is_some_and(is_below)
                    || session.project.clone().listed().key == *key
                    || session.checkouts.iter().any(is_checkout)
            }),
            Self::Conversation(id) => {
                *id == ConversationId::root(scope.0)
                    || sessions.iter().any(|session| session.parent == Some(*id))
            }
        }
    }
}

/// A session's folder if that holds projects without being one, as `~/Projects` does. It works on any of them.
pub fn shelf(session: &Session) -> Option<&Path> {
    let is_no_project = session.project.clone().listed() != session.project;
    let cwd = Path::new(session.cwd.as_ref()?);
    (is_no_project && cwd != Path::new(&session.home)).then_some(cwd)
}

/// Where a session works, and where that is in the main checkout if it is in a worktree.
fn places(session: &Session) -> Vec<PathBuf> {
    let cwd = session.cwd.as_ref().map(Path::new);
    let mut places = Vec::from_iter(cwd.map(PathBuf::from));
    for Checkout { root, main_root, .. } in &session.checkouts {
        let below = cwd.and_then(|cwd| cwd.strip_prefix(root).ok()).unwrap_or(Path::new(""));
        places.extend([root.into(), Path::new(main_root).join(below)]);
    }
    places
}
