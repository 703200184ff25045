//! Pull requests and issues. A GitLab merge request is a pull request here too.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What a forge says of a pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct PullStatus {
    pub title: String,
    pub author: String,
    /// The branch that it comes from.
    pub branch: String,
    pub state: PullState,
    pub review: Option<PullReview>,
    pub checks: Option<PullChecks>,
}

/// How far a pull request has come. Only `merged` is final.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum PullState {
    Open,
    Draft,
    Merged,
    /// Without being merged.
    Closed,
}

/// Where its review stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum PullReview {
    Required,
    ChangesRequested,
    Approved,
}

/// How the checks of its last commit stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum PullChecks {
    Passing,
    Pending,
    Failing,
}

/// One of a repository's pull requests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Pull {
    pub number: u32,
    /// Always http or https.
    pub url: String,
    #[serde(flatten)]
    pub status: PullStatus,
}

/// A pull request as one conversation has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct PullLink {
    /// As `host/path`, in lower case.
    pub repository: String,
    pub number: u32,
    /// Always http or https.
    pub url: String,
    pub source: LinkSource,
    /// The user took the link away, and only they or their agent can bring it back.
    pub unlinked: bool,
    /// Absent until a forge has answered.
    pub status: Option<PullStatus>,
    /// The forge no longer answers, so `status` is only what was last known.
    pub stale: bool,
}

/// Why a pull request is linked; the strongest reason is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum LinkSource {
    /// It comes from the branch that the conversation works on.
    Branch,
    /// The conversation opened it.
    Created,
    /// An agent ran `pan conv link-pr`.
    Agent,
    Manual,
}

/// An issue that a conversation could be linked to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Issue {
    /// What a conversation stores: an http(s) URL, or an id.
    pub link: String,
    /// As people write it, such as `#4`.
    pub id: String,
    /// Empty for one that is known only from another conversation.
    pub title: String,
    pub closed: bool,
}

/// The issues that match some words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Issues {
    pub issues: Vec<Issue>,
    /// Why the forge's own are not among them.
    pub trouble: Option<String>,
}

impl PullState {
    /// Whether it is neither merged nor closed.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Open | Self::Draft)
    }
}

impl PullLink {
    /// The last state that a forge gave.
    pub fn state(&self) -> Option<PullState> {
        self.status.as_ref().map(|status| status.state)
    }
}
