//! The commands that branch a conversation.

use std::path::PathBuf;

use clap::Subcommand;
use pan_model::ItemId;

#[derive(Subcommand)]
pub enum Branch {
    /// Make a child that remembers up to an item: before a prompt, or through a reply
    Fork {
        id: String,
        /// An id from `pan conv tree` or `pan conv show --ids`
        item: ItemId,
        #[command(flatten)]
        child: Child,
    },
    /// Make a child that remembers up to the start of a turn, by default the last
    Rewind {
        id: String,
        /// Any item of that turn
        item: Option<ItemId>,
        /// A number from `pan vault versions`, in place of an item
        #[arg(long, conflicts_with = "item")]
        turn: Option<u32>,
        #[command(flatten)]
        child: Child,
    },
    /// Make a child that remembers everything
    Clone {
        id: String,
        #[command(flatten)]
        child: Child,
    },
    /// Show a conversation's branches, or go on from one of their items
    #[command(mut_group("Site", |group| group.requires("item")))]
    Tree {
        id: String,
        /// Go on from before this prompt, or after this reply, in the same conversation
        item: Option<ItemId>,
        #[command(flatten)]
        site: Site,
    },
}

#[derive(clap::Args)]
pub struct Child {
    #[arg(long)]
    pub title: Option<String>,
    #[command(flatten)]
    pub site: Site,
}

#[derive(clap::Args)]
pub struct Site {
    /// Bring the code as it was then, in a new worktree if the checkout has changed since
    #[arg(long)]
    pub code: bool,
    /// Leave the code here as it is, also for a conversation of another machine
    #[arg(long, conflicts_with = "code")]
    pub no_code: bool,
    /// The folder to work in
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
}
