//! The commands for pull requests. The doc comments here are the help text.

use clap::{Subcommand, ValueEnum};

#[derive(Subcommand)]
pub enum Pulls {
    /// Link a pull request of the project's own repository
    LinkPr {
        #[command(flatten)]
        which: WhichPull,
        /// Why it is linked [default: agent inside an agent, else manual]
        #[arg(long)]
        source: Option<PullSource>,
    },
    /// Take a link away; it is not found again by its branch
    UnlinkPr(WhichPull),
    /// List a conversation's pull requests, the one that its badge shows first
    Prs {
        id: String,
        /// Ask the forge first
        #[arg(long)]
        refresh: bool,
    },
    /// Open a pull request from a conversation's pushed branch, and link it
    OpenPr {
        id: String,
        title: String,
        /// Its description
        #[arg(long, default_value = "", hide_default_value = true)]
        body: String,
        /// The branch to merge into [default: the repository's default branch]
        #[arg(long, value_name = "BRANCH")]
        base: Option<String>,
        /// Open it as a draft
        #[arg(long)]
        draft: bool,
    },
    /// Show or set whether a merge archives a pull request's conversations
    AutoArchiveOnMerge { setting: Option<OnOff> },
}

#[derive(clap::Args)]
pub struct WhichPull {
    pub id: String,
    /// A URL, 42, '#42' or owner/repo#42
    pub pr: String,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PullSource {
    Manual,
    Agent,
    Created,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum OnOff {
    On,
    Off,
}
