//! Asking GitHub and GitLab, through the user's own `gh` and `glab`.
//!
//! Nothing is sent to a host that neither is signed in to, and pan never holds a token. What people
//! wrote travels in a request's body or percent-encoded, and so is never taken for an option.

mod github;
mod gitlab;
mod tool;

use std::collections::BTreeMap;
use std::ffi::OsString;

use pan_model::api::Issue;
use pan_model::pulls::{Flavour, Found, Reference, Repository};

use self::tool::Tool;
use crate::program::on_one_line;

/// How many characters are kept of a title, a name or a complaint.
const MAX_TEXT: usize = 300;

/// One repository on a forge that the user is signed in to.
pub struct Forge<'a> {
    tool: Tool<'a>,
    repository: Repository,
}

/// A pull request to open.
pub struct Proposal<'a> {
    pub title: &'a str,
    pub body: &'a str,
    pub branch: &'a str,
    /// By default, the repository's default branch.
    pub base: Option<&'a str>,
    pub draft: bool,
}

/// Why a forge gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
    /// The tool that the host's name suggests is missing, and the other is not signed in.
    #[error("{tool} is not installed, so pan cannot ask {host}")]
    NotInstalled { tool: &'static str, host: String },
    /// Neither tool is signed in to the host.
    #[error("{tool} is not signed in to {host}")]
    SignedOut { tool: &'static str, host: String },
    /// The tool could not be started, or took too long.
    #[error("cannot run {tool}")]
    Run { tool: &'static str, source: std::io::Error },
    /// The forge refused, or is out of reach.
    #[error("{tool} failed: {message}")]
    Failed { tool: &'static str, message: String, is_not_found: bool },
    /// The reply is not what the API documents.
    #[error("cannot understand the forge's reply")]
    Malformed(#[from] serde_json::Error),
}

type Result<T> = std::result::Result<T, ForgeError>;

impl<'a> Forge<'a> {
    /// Finds the tool that is signed in to a repository's host, without using the network.
    pub fn of(
        repository: &Repository,
        environment: &'a BTreeMap<OsString, OsString>,
    ) -> Result<Self> {
        let sign_in = |flavour| Tool::signed_in(flavour, repository.host(), environment);
        let likely = repository.likely_flavour();
        let other = if likely == Flavour::GitHub { Flavour::GitLab } else { Flavour::GitHub };
        let tool = sign_in(likely).or_else(|error| sign_in(other).map_err(|_| error))?;
        Ok(Self { tool, repository: repository.clone() })
    }

    /// Another repository of the same host.
    pub fn beside(&self, repository: &Repository) -> Self {
        Self { tool: self.tool.clone(), repository: repository.clone() }
    }

    /// Which kind of forge it is.
    pub fn flavour(&self) -> Flavour {
        self.tool.flavour
    }

    /// The 100 pull requests that changed last, or those of the open ones.
    pub fn pulls(&self, only_open: bool) -> Result<Vec<Found>> {
        match self.flavour() {
            Flavour::GitHub => github::pulls(self, only_open),
            Flavour::GitLab => gitlab::pulls(self, only_open),
        }
    }

    /// One pull request, if there is such a one.
    pub fn pull(&self, number: u32) -> Result<Option<Found>> {
        if_found(match self.flavour() {
            Flavour::GitHub => github::pull(self, number),
            Flavour::GitLab => gitlab::pull(self, number),
        })
    }

    /// Opens a pull request from a branch that has been pushed, and gives its number.
    pub fn open(&self, proposal: &Proposal<'_>) -> Result<u32> {
        match self.flavour() {
            Flavour::GitHub => github::open(self, proposal),
            Flavour::GitLab => gitlab::open(self, proposal),
        }
    }

    /// The issue that some text names, then those with its words in their titles.
    pub fn issues(&self, text: &str) -> Result<Vec<Issue>> {
        let named = Reference::issue(text).filter(|named| named.fits(self.repository.key()));
        let (one, titled) = match self.flavour() {
            Flavour::GitHub => {
                (named.map(|it| github::issue(self, it.number)), github::issues(self, text)?)
            }
            Flavour::GitLab => {
                (named.map(|it| gitlab::issue(self, it.number)), gitlab::issues(self, text)?)
            }
        };
        let mut issues = Vec::from_iter(one.map_or(Ok(None), if_found)?);
        for issue in titled {
            if !issues.contains(&issue) {
                issues.push(issue);
            }
        }
        Ok(issues)
    }

    fn describe_issue(&self, number: u32, title: &str, closed: bool) -> Issue {
        let link = self.repository.issue_url(self.flavour(), number);
        Issue { link, id: format!("#{number}"), title: one_line(title), closed }
    }
}

impl ForgeError {
    /// Whether nothing was sent, for want of a signed-in tool.
    pub fn is_signed_out(&self) -> bool {
        matches!(self, Self::NotInstalled { .. } | Self::SignedOut { .. })
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<String> {
        let (first, tool, host) = match self {
            Self::NotInstalled { tool, host } => ("Install it, and run", tool, host),
            Self::SignedOut { tool, host } => ("Run", tool, host),
            _ => return None,
        };
        Some(format!("{first} `{tool} auth login --hostname {host}`."))
    }
}

fn if_found<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(ForgeError::Failed { is_not_found: true, .. }) => Ok(None),
        other => other.map(Some),
    }
}

fn one_line(text: &str) -> String {
    on_one_line(text).chars().take(MAX_TEXT).collect()
}
