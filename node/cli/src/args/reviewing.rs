//! The commands that show a conversation's changes, and revert, commit and push them.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Review {
    /// List a conversation's turns with the files that each changed
    Turns { id: String },
    /// Print what a conversation's turns changed
    Diff(Diff),
    /// Put the files back as they were before a turn, after saving them as they are
    Revert {
        id: String,
        /// A number from `pan conv turns`
        #[arg(long)]
        turn: u32,
        /// Undo the last revert to before that turn
        #[arg(long)]
        undo: bool,
        /// Only say what would change
        #[arg(long)]
        dry_run: bool,
        /// Go on although another conversation has edited the checkout since
        #[arg(long, short)]
        yes: bool,
    },
    /// Commit the changes in a conversation's checkout
    Commit {
        id: String,
        #[arg(long, short, allow_hyphen_values = true)]
        message: String,
        /// Only what is staged
        #[arg(long)]
        staged: bool,
        #[command(flatten)]
        which: Which,
    },
    /// Push a conversation's branch
    Push {
        id: String,
        #[command(flatten)]
        which: Which,
    },
}

#[derive(clap::Args)]
pub struct Diff {
    pub id: String,
    /// Compare two refs in place of the turns: A..B, or A...B for B's changes since they diverged
    #[arg(group = "comparison")]
    pub range: Option<String>,
    /// Only this turn
    #[arg(long, group = "comparison")]
    pub turn: Option<u32>,
    /// All that differs from the default branch, committed or not
    #[arg(long, group = "comparison")]
    pub branch: bool,
    /// All that is not committed
    #[arg(long, group = "comparison")]
    pub uncommitted: bool,
    /// List the files with their counts, and no lines
    #[arg(long)]
    pub stat: bool,
    #[command(flatten)]
    pub which: Which,
}

#[derive(clap::Args)]
pub struct Which {
    /// The repository's folder, if the conversation works in several
    #[arg(long, value_name = "FOLDER")]
    pub repo: Option<String>,
}
