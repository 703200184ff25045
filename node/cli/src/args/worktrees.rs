//! The commands for projects and worktrees. The doc comments here are the help text.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};

#[derive(Subcommand)]
pub enum Projects {
    /// List projects, the most recently active first
    List,
    /// List a folder as a project before any conversation has run there
    Add {
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
    /// Clone a repository and add it
    Clone {
        url: String,
        /// [default: a new folder in ~/Projects]
        #[arg(value_name = "DIR")]
        into: Option<PathBuf>,
    },
    /// Take back adding a project; its folder and conversations stay
    Remove {
        /// Its name, remote or folder
        project: String,
    },
    /// List a conversation under another project; its folder stays the same
    Move {
        id: String,
        /// The project's name, remote or folder
        #[arg(required_unless_present = "undo")]
        project: Option<String>,
        /// Put it back under the project that it runs in
        #[arg(long, conflicts_with = "project")]
        undo: bool,
    },
}

#[derive(Subcommand)]
pub enum Worktrees {
    /// List pan's worktrees, and why cleanup would keep each
    List,
    /// Remove those that no conversation owns and that hold nothing uncommitted; branches stay
    Clean {
        /// Only these, by branch or folder
        #[arg(value_name = "WORKTREE")]
        names: Vec<String>,
        /// Also those with ignored files such as .env, without asking
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(Subcommand)]
pub enum Checkout {
    /// Show a conversation's branch, and whether its worktree has moved
    Branch {
        id: String,
        /// Undo the checkout or reset that moved it
        #[arg(long)]
        switch_back: bool,
        /// Have it belong where it is now
        #[arg(long, conflicts_with = "switch_back")]
        stay: bool,
    },
    /// List what pan has done for a conversation: restores, worktrees, scripts, reverts, cleanups
    Activity { id: String },
}

#[derive(clap::Args)]
pub struct RunTarget {
    /// Work in a new worktree, on a branch of its own
    #[arg(long)]
    pub worktree: bool,
    /// Cut a new worktree from this branch, tag or commit [default: what is checked out]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Cut a new worktree from the base as the remote has it now
    #[arg(long)]
    pub fetch: bool,
    /// Work in a worktree that exists, named by its branch or folder
    #[arg(long, value_name = "WORKTREE", conflicts_with_all = ["worktree", "base", "fetch", "pr"])]
    pub in_worktree: Option<String>,
    /// Work in a new worktree with this pull request
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["base", "fetch"], value_parser = number)]
    pub pr: Option<u32>,
}

/// What to do about a setup script that pan would ask about.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum SetupChoice {
    Run,
    Skip,
}

fn number(text: &str) -> Result<u32, &'static str> {
    let number = text.trim_start_matches(['#', '!']).parse().ok();
    number.filter(|&number| number > 0).ok_or("it must be a pull request's number, such as 42")
}
