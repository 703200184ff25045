//! The commands that go on in a new conversation. The doc comments here are the help text.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use pan_model::{Harness, ItemId};

use super::harness;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Handoff {
    #[command(subcommand)]
    pub command: Option<HandoffCommand>,
    /// The conversation to hand off; say `self` before a focus
    #[arg(default_value = "self")]
    pub id: String,
    /// What the author should concentrate on, in up to 10,000 characters
    pub focus: Vec<String>,
    #[command(flatten)]
    pub successor: SuccessorFlags,
    /// Who writes the document
    #[arg(long, default_value = "external")]
    pub author: Author,
    #[command(flatten)]
    pub authoring: Authoring,
}

#[derive(Subcommand)]
pub enum HandoffCommand {
    /// Send the kickoff that --hold kept back
    Start { id: String },
    /// Print the document or summary that a conversation began with
    Show { id: String },
}

#[derive(clap::Args)]
pub struct Fork {
    /// The conversation to fork
    #[arg(default_value = "self", value_name = "ID[@VERSION]")]
    pub id: String,
    /// Copy the agent's own history, in place of a summary
    #[arg(long, conflicts_with_all = ["fast", "hold", "author_model", "author_harness"])]
    pub exact: bool,
    /// List prompts, changed files and tools, and ask no model for the summary
    #[arg(long, conflicts_with_all = ["author_model", "author_harness"])]
    pub fast: bool,
    /// Cut before this prompt or after this reply, by an id from `pan conv show --ids`. Exact, unless a summary or its author is asked for
    #[arg(long, value_name = "ITEM")]
    pub at: Option<ItemId>,
    /// Have a model summarise what comes before --at
    #[arg(long, conflicts_with_all = ["exact", "fast"])]
    pub summary: bool,
    #[command(flatten)]
    pub successor: SuccessorFlags,
    #[command(flatten)]
    pub authoring: Authoring,
}

#[derive(clap::Args)]
pub struct SuccessorFlags {
    /// The new conversation's model [default: the source's]
    #[arg(long)]
    pub model: Option<String>,
    /// Its agent [default: the source's]
    #[arg(long, value_parser = harness())]
    pub harness: Option<Harness>,
    /// Its agent, as an instance from `pan agents`
    #[arg(long, value_name = "INSTANCE", conflicts_with = "harness")]
    pub agent: Option<String>,
    /// Its folder [default: the source's]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// The project to list it under, by its name, remote or folder [default: the source's]
    #[arg(long)]
    pub project: Option<String>,
    /// Its issue, as an id or a URL [default: the source's]
    #[arg(long)]
    pub issue: Option<String>,
    /// Its title [default: from the focus, or the source's]
    #[arg(long)]
    pub title: Option<String>,
    /// Start its agent, and send nothing until `pan handoff start` or a message
    #[arg(long)]
    pub hold: bool,
}

#[derive(clap::Args)]
pub struct Authoring {
    /// The model of the external author
    #[arg(long, value_name = "MODEL")]
    pub author_model: Option<String>,
    /// The agent of the external author [default: the source's]
    #[arg(long, value_name = "HARNESS", value_parser = harness())]
    pub author_harness: Option<Harness>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Author {
    /// A model that reads the transcript, and leaves the source as it is
    External,
    /// The source's own agent, in a turn of its conversation
    Source,
}
