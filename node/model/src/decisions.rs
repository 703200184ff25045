//! What a catalog says of one conversation: a key for each field, so that different fields never conflict.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::api::{Origin, Resume, Run, Setup, Usage};
use crate::pulls::{Link, Reading};
use crate::{ConversationId, Edit, Facts, ItemId, Position, Project};

/// All that has been decided about a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decisions {
    pub title: Option<String>,
    pub setup: Option<Setup>,
    pub usage: Option<Usage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    pub archived: bool,
    pub locked: bool,
    pub settled: bool,
    pub snoozed_until: Option<Timestamp>,
    pub woke: bool,
    /// The last item of the turn that the user last saw; several if they looked on machines that were apart.
    pub seen: Vec<ItemId>,
    /// The project that it was moved to.
    pub project: Option<Project>,
    pub issue: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gist: Option<crate::Gist>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pulls: Vec<Link>,
    /// A merge has archived it, which happens only once.
    #[serde(default)]
    pub auto_archived: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resumes: Vec<Resume>,
    /// pan has run it, or the user has put it somewhere in the Inbox.
    pub taken_up: bool,
}

/// A change to one of the [`Decisions`].
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a decision is stored as soon as it is made")]
pub enum Decision {
    Title(Option<String>),
    Setup(Setup),
    Usage(Usage),
    Origin(Origin),
    Archived(bool),
    Locked(bool),
    Settled(bool),
    Snoozed(Option<Timestamp>),
    Woke(bool),
    Seen(ItemId),
    Project(Option<Project>),
    Issue(Option<String>),
    Linked(Link),
    /// By the link's [name](Link::name).
    Unlinked(String, bool),
    Read(String, Reading),
    AutoArchived,
    Run(Option<Run>),
    /// By its key.
    Resume(String, Option<Resume>),
}

/// The deleting of a conversation as far as it had come. It names none, since a fork can move an id to another side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deletion {
    /// Random. An undo names it, and so holds against a copy that comes later or in a forget.
    pub id: u64,
    pub tip: Position,
    /// The timeline's last item; a later one is new work, and cancels the deletion.
    pub item: Option<ItemId>,
    /// The owner's claim generation; a later claim cancels it too.
    pub generation: u32,
}

impl Decision {
    /// The edit that makes it.
    pub fn edit(&self, id: ConversationId) -> Edit {
        let named = |field, name: &str, value| Edit { key: format!("{field}/{id}/{name}"), value };
        let (field, value) = match self {
            Self::Title(title) => ("title", title.clone()),
            Self::Setup(setup) => ("setup", json(setup)),
            Self::Usage(usage) => ("usage", json(usage)),
            Self::Origin(origin) => ("origin", json(origin)),
            Self::Archived(is) => ("archived", json(is)),
            Self::Locked(is) => ("locked", is.then(|| is.to_string())),
            Self::Settled(is) => ("settled", json(is)),
            Self::Snoozed(until) => ("snoozed", json(until)),
            Self::Woke(is) => ("woke", is.then(|| is.to_string())),
            Self::Seen(item) => ("seen", json(item)),
            Self::Project(project) => ("project", project.as_ref().and_then(json)),
            Self::Issue(issue) => ("issue", issue.clone()),
            Self::AutoArchived => ("auto-archived", json(&true)),
            Self::Run(run) => ("run", run.as_ref().and_then(json)),
            Self::Resume(key, resume) => {
                return named("resume", key, resume.as_ref().and_then(json));
            }
            Self::Linked(link) => return named("pull", &link.name(), link.stored()),
            Self::Unlinked(name, is) => {
                return named("unlinked", name, is.then(|| is.to_string()));
            }
            Self::Read(name, reading) => return named("pull-state", name, json(reading)),
        };
        Edit { key: format!("{field}/{id}"), value }
    }
}

impl Deletion {
    /// The edit that makes it.
    pub fn edit(&self) -> Edit {
        Edit { key: format!("deleted/{:016x}", self.id), value: json(self) }
    }

    /// The edit that takes it back.
    pub fn undo(&self) -> Edit {
        Edit { key: format!("undone/{:016x}", self.id), value: json(&true) }
    }
}

impl Facts {
    /// What has been decided about one conversation. A value that cannot be read counts as absent.
    pub fn decisions(&self, id: ConversationId) -> Decisions {
        let field = |name: &str| self.values(&format!("{name}/{id}"));
        Decisions {
            title: field("title").last().cloned(),
            setup: parsed(field("setup")).pop(),
            usage: parsed(field("usage")).pop(),
            origin: parsed(field("origin")).pop(),
            archived: parsed(field("archived")).pop().unwrap_or(false),
            locked: !field("locked").is_empty(),
            settled: parsed(field("settled")).pop().unwrap_or(false),
            snoozed_until: parsed(field("snoozed")).pop().flatten(),
            woke: !field("woke").is_empty(),
            seen: parsed(field("seen")),
            project: parsed(field("project")).pop(),
            issue: field("issue").last().cloned(),
            gist: self.summary(id).map(crate::api::WrittenSummary::gist),
            pulls: self.links(id),
            auto_archived: !field("auto-archived").is_empty(),
            run: parsed(field("run")).pop(),
            resumes: Vec::from_iter(
                self.under(&format!("resume/{id}/"))
                    .filter_map(|(_, text)| serde_json::from_str(text).ok()),
            ),
            taken_up: ["setup", "archived", "settled", "snoozed"]
                .into_iter()
                .any(|name| !field(name).is_empty()),
        }
    }

    /// The deletions on every side, those that were undone or that new work has cancelled included.
    pub fn deletions(&self) -> Vec<Deletion> {
        self.under("deleted/").filter_map(|(_, text)| serde_json::from_str(text).ok()).collect()
    }

    /// Whether the user has taken back a deletion.
    pub fn is_undone(&self, deletion: &Deletion) -> bool {
        !self.values(&deletion.undo().key).is_empty()
    }
}

pub(crate) fn json(value: &impl Serialize) -> Option<String> {
    serde_json::to_string(value).ok()
}

pub(crate) fn parsed<T: DeserializeOwned>(values: &[String]) -> Vec<T> {
    values.iter().filter_map(|text| serde_json::from_str(text).ok()).collect()
}
