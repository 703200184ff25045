//! The commands that file, export and delete conversations, and the filters of a search.

use clap::Subcommand;
use pan_model::Harness;

use super::harness;

#[derive(Subcommand)]
pub enum Organise {
    /// Close a conversation and move it to the Inbox's Archived fold
    Archive(Undoable),
    /// Keep a conversation from being closed, archived or deleted
    Lock(Undoable),
    /// Move a conversation to the Inbox's Settled fold
    Settle(Undoable),
    /// Set a conversation aside until a time, or until it needs you
    Snooze {
        #[command(flatten)]
        which: Undoable,
        /// hour, evening, tomorrow, week, a span such as 90m, or a time such as 2030-01-31T09:00
        #[arg(default_value = "hour", conflicts_with = "undo")]
        until: String,
    },
    /// Print a whole conversation as Markdown
    Export {
        #[arg(value_name = "ID[@VERSION]")]
        id: String,
    },
}

#[derive(clap::Args)]
pub struct Undoable {
    pub id: String,
    /// Take that back
    #[arg(long)]
    pub undo: bool,
}

#[derive(clap::Args)]
pub struct Forget {
    #[arg(required_unless_present = "project")]
    pub id: Option<String>,
    /// Every conversation of a project, by its name, remote or folder
    #[arg(long, conflicts_with = "id")]
    pub project: Option<String>,
    /// Bring it back, until it is erased
    #[arg(long)]
    pub undo: bool,
}

#[derive(clap::Args)]
pub struct Search {
    /// An item must hold them all; the last may be unfinished
    #[arg(required = true)]
    pub words: Vec<String>,
    /// The most hits to show, up to 1000
    #[arg(long, default_value_t = 20)]
    pub limit: u32,
    /// Only in the conversations that this machine owns
    #[arg(long)]
    pub machine: Option<String>,
    /// Only in a project, by its name, remote or folder
    #[arg(long)]
    pub project: Option<String>,
    /// Only in one agent's conversations
    #[arg(long, value_parser = harness())]
    pub harness: Option<Harness>,
    /// Only from this date or time on, or from a span such as 3d ago
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// Only up to then; a date counts to its end
    #[arg(long, value_name = "WHEN")]
    pub until: Option<String>,
}

#[derive(clap::Args)]
pub struct Rules {
    /// Those of one project, by its name, remote or folder
    #[arg(long)]
    pub project: Option<String>,
    /// Replaces them; `-` reads standard input, and an empty text removes them
    pub text: Option<String>,
}
