//! The command line. The doc comments here are the help text.

mod branching;
mod handoff;
mod machine;
mod organising;
mod pulls;
mod remote;
mod reviewing;
mod ssh;
mod stores;
mod summaries;
mod supervising;
mod unattended;
mod worktrees;

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand, ValueEnum};
use pan_model::{Harness, ItemId, drives_terminal};

pub use self::branching::*;
pub use self::handoff::*;
pub use self::machine::*;
pub use self::organising::*;
pub use self::pulls::*;
pub use self::remote::*;
pub use self::reviewing::*;
pub use self::ssh::*;
pub use self::stores::*;
pub use self::summaries::*;
pub use self::supervising::*;
pub use self::unattended::*;
pub use self::worktrees::*;
use crate::output::escaped;

const IDS: &str = "ID is a conversation's id or the start of it, an agent's own session id, a part of a title, or `self` inside a conversation.";

/// Continue any coding agent's conversation on any of your machines, with its code.
#[derive(Parser)]
#[command(name = "pan", version, after_help = "With no command, pan runs `pan up`.")]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start this machine's node and open the dashboard
    Up(Up),
    /// Save, send what can be sent, and stop the node
    Down {
        /// Interrupt running turns without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Show this machine, its peers, and what is not yet on any other machine
    Status,
    /// Find words in every machine's conversations
    Search(Search),
    /// List the conversations that want you, the most urgent first
    Inbox {
        /// Also those that are snoozed, settled or archived
        #[arg(long)]
        all: bool,
    },
    /// Move the work to a fresh conversation, which begins with a document about this one
    #[command(after_help = IDS)]
    Handoff(Handoff),
    /// Go on in a new conversation from a summary of this one, or from an exact copy
    #[command(after_help = IDS)]
    Fork(Fork),
    /// Show or set what agents are told, on every machine
    Rules(Rules),
    /// Pair machines, and read, continue and restore conversations
    #[command(subcommand, after_help = IDS)]
    Vault(Vault),
    /// Start, talk to, read and file conversations
    #[command(subcommand, after_help = IDS)]
    Conv(Conv),
    /// Choose who may drive this machine's agents, and reach the dashboard from a phone
    #[command(subcommand)]
    Remote(Remote),
    /// List, add and clone projects, and move conversations among them
    #[command(subcommand)]
    Project(Projects),
    /// List the worktrees that pan has made, and clean them up
    #[command(subcommand)]
    Worktree(Worktrees),
    /// Run a program, and end all that it started when it or the node ends
    #[command(hide = true)]
    Guard(Guard),
    /// List the agents here, or one's models and skills
    Agents {
        /// An agent or an instance from config.toml
        name: Option<String>,
    },
    /// Get exact states from agents that run outside pan
    #[command(subcommand)]
    Hooks(Hooks),
    /// Teach your agents to hand off, wait, and read other conversations
    #[command(subcommand)]
    Skill(Skill),
    /// Show or set whether a model summarises this machine's closed conversations
    Summaries(Summaries),
    /// Check the agents, git, the disk and each peer, and say how to fix what is wrong
    Doctor,
    /// Show or change this machine's settings
    #[command(subcommand)]
    Config(Config),
    /// Keep the node running, with systemd or launchd
    #[command(subcommand)]
    Service(Service),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Man { folder: PathBuf },
    /// Tell the node what an agent's hook was given on standard input
    #[command(hide = true)]
    Hook { harness: String },
    /// Join standard input and output to the node, for another machine's ssh
    #[command(hide = true)]
    Tunnel(Tunnel),
}

#[derive(clap::Args, Default)]
pub struct Up {
    /// This machine's name [default: the host name]
    #[arg(long)]
    pub name: Option<String>,
    /// The dashboard's port; 0 picks a free one [default: 7727]
    #[arg(long)]
    pub port: Option<u16>,
    /// Where other machines connect, over UDP; port 0 picks a free one [default: 0.0.0.0:7726]
    #[arg(long, value_name = "ADDR:PORT")]
    pub listen: Option<SocketAddr>,
    /// Do not look for machines on the local network
    #[arg(long)]
    pub no_mdns: bool,
    /// Look for machines on the local network again
    #[arg(long, conflicts_with = "no_mdns")]
    pub mdns: bool,
    /// Only store and relay for your other machines, without the key; for a server or a NAS
    #[arg(long)]
    pub keeper: bool,
    /// Do not open a browser
    #[arg(long)]
    pub no_open: bool,
    /// Stay in this terminal and log to it
    #[arg(long)]
    pub foreground: bool,
    /// Stay in this process, print nothing and log to pan's files, for a service manager
    #[arg(long, conflicts_with = "foreground")]
    pub service: bool,
    /// Be the node that another `pan` started, with these flags as JSON
    #[arg(long, hide = true)]
    pub detached: Option<String>,
}

#[derive(Subcommand)]
pub enum Vault {
    /// Show what will be shared, then a one-use code for another machine
    Invite {
        /// Make the code for a keeper, which never gets the key
        #[arg(long)]
        keeper: bool,
        /// Share every project that is not excluded, without asking
        #[arg(long, short)]
        yes: bool,
        #[command(flatten)]
        remote: RemoteOffer,
    },
    /// Show what will be shared, then join the machine that made CODE
    Join {
        /// What `pan vault invite` showed on the other machine
        #[arg(required = true, num_args = 1..)]
        code: Vec<String>,
        /// The other machine's address, or that of its keeper, where mDNS does not reach
        #[arg(long, value_name = "HOST:PORT")]
        peer: Option<String>,
        /// Go on only if the other machine is a keeper
        #[arg(long)]
        keeper: bool,
        /// Share every project that is not excluded, without asking
        #[arg(long, short)]
        yes: bool,
        #[command(flatten)]
        remote: RemoteOffer,
    },
    /// Pair with a machine through your ssh, and sync through it where UDP is blocked
    Add(Add),
    /// Save now, and wait until every reachable machine and this one have each other's data
    #[command(visible_alias = "save")]
    Sync,
    /// List conversations, newest first
    List(List),
    /// Print a conversation's timeline
    Show(Show),
    /// List the ends of a conversation's turns
    Versions { id: String },
    /// Continue a conversation here with its code, and start the agent
    Resume(Resume),
    /// Write the agent's files into a folder, and claim nothing
    Restore {
        #[arg(value_name = "ID[@VERSION]")]
        id: String,
        /// The folder to write into
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
    },
    #[command(flatten)]
    Members(Members),
    #[command(flatten)]
    Stores(Stores),
    /// Make a copied pan home a machine of its own, still paired
    NewIdentity {
        /// Its name from now on
        name: String,
    },
    /// Verify every entry and object, and repair from peers
    Check,
    /// List or change the ignored files, such as .env, that travel with this folder's project
    Carry {
        /// Patterns, written as in .gitignore
        patterns: Vec<String>,
        /// Stop carrying them
        #[arg(long, requires = "patterns")]
        remove: bool,
    },
    /// Keep a folder, a repository or a conversation on this machine only
    Exclude(Exclusion),
    /// Share it again
    Include(Exclusion),
    /// Hide a conversation or a project on every machine; each erases it after 30 days
    Forget(Forget),
    /// Erase what is forgotten and due, here and in this machine's stores
    Gc {
        /// Erase all that is forgotten, without waiting out its 30 days
        #[arg(long)]
        now: bool,
    },
    /// Show the machines, disk use by project, exclusions and what is forgotten
    Status,
    /// List what is only here, then part from the other machines and stores
    Leave {
        /// Also delete all that pan keeps on this machine, except worktrees with work in them
        #[arg(long)]
        wipe: bool,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(Subcommand)]
pub enum Conv {
    #[command(flatten)]
    Supervise(Supervise),
    /// List conversations, newest first
    List(List),
    /// Print a conversation's timeline
    Show(Show),
    /// Show the conversation that this command runs inside
    #[command(visible_alias = "whoami")]
    Current,
    /// Open the agent's own terminal on a conversation; Ctrl+] detaches and leaves it running
    Attach(Attach),
    /// Continue a conversation on another machine with its code, and set it working there
    Move(Move),
    #[command(flatten)]
    Unattended(Unattended),
    #[command(flatten)]
    Organise(Organise),
    #[command(flatten)]
    Summarise(Summarise),
    #[command(flatten)]
    Review(Review),
    #[command(flatten)]
    Branch(Branch),
    #[command(flatten)]
    Pulls(Pulls),
    #[command(flatten)]
    Checkout(Checkout),
    /// Give a conversation a title
    Rename {
        id: String,
        #[arg(required_unless_present = "undo")]
        title: Vec<String>,
        /// Go back to the default title
        #[arg(long, conflicts_with = "title")]
        undo: bool,
    },
    /// Mark an item of a conversation
    Bookmark {
        id: String,
        /// An id from `pan conv show --ids` or `pan search`
        item: ItemId,
        /// [default: the start of the item's text]
        label: Vec<String>,
        /// Take the bookmark away
        #[arg(long, conflicts_with = "label")]
        remove: bool,
    },
    /// List a conversation's bookmarks
    Bookmarks { id: String },
}

#[derive(clap::Args)]
pub struct List {
    /// The most rows to show [default: 30, or all with --json]
    #[arg(long)]
    pub limit: Option<u32>,
    /// Only those that this machine owns
    #[arg(long)]
    pub machine: Option<String>,
    /// Only those of a project, by its name, remote or folder
    #[arg(long)]
    pub project: Option<String>,
    /// Only those linked to a pull request, by its URL, 42 or owner/repo#42
    #[arg(long)]
    pub pr: Option<String>,
    /// Only those linked to an issue, by its id or URL
    #[arg(long)]
    pub issue: Option<String>,
    /// Only those that an agent has open, on any machine in reach
    #[arg(long, conflicts_with = "deleted")]
    pub live: bool,
    /// Only those in a turn, also while it waits for an approval or an answer
    #[arg(long, conflicts_with = "deleted")]
    pub running: bool,
    /// Those that were deleted and can still be brought back
    #[arg(long)]
    pub deleted: bool,
}

#[derive(clap::Args)]
pub struct Show {
    #[arg(value_name = "ID[@VERSION]")]
    pub id: String,
    /// Only the last N items
    #[arg(long, value_name = "N")]
    pub last: Option<u32>,
    /// Keep printing items as they land
    #[arg(long, short)]
    pub follow: bool,
    /// Print JSON, with lines for the text that is still being written
    #[arg(long, requires = "follow", conflicts_with = "subagent")]
    pub drafts: bool,
    /// Show each item's id
    #[arg(long)]
    pub ids: bool,
    /// Show reasoning, and the whole of each tool's input and output
    #[arg(long)]
    pub full: bool,
    /// Show this subagent's timeline
    #[arg(long, value_name = "NAME")]
    pub subagent: Option<String>,
}

#[derive(clap::Args)]
pub struct Resume {
    /// An earlier version continues as a fork [default: pick from a list]
    #[arg(value_name = "ID[@VERSION]")]
    pub id: Option<String>,
    /// Continue in this folder
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Print the agent's command rather than run it
    #[arg(long)]
    pub no_launch: bool,
    /// Leave the code here as it is
    #[arg(long)]
    pub no_code: bool,
    /// Put the code in a new worktree
    #[arg(long, conflicts_with = "no_code")]
    pub worktree: bool,
    /// Clone the project if this machine lacks it
    #[arg(long)]
    pub clone: bool,
    /// If a turn is running, go on as a fork rather than wait
    #[arg(long)]
    pub fork: bool,
    /// What to do if the code here is not what the conversation knew
    #[arg(long)]
    pub on_drift: Option<Drift>,
    /// Continue with another agent, as a child conversation
    #[arg(long, value_parser = harness())]
    pub harness: Option<Harness>,
    /// Answer the question about a new worktree's setup script
    #[arg(long)]
    pub setup: Option<SetupChoice>,
    /// Do not ask about what stays behind
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Drift {
    Continue,
    /// Continue, and tell the agent the differences
    Note,
    Cancel,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Exclusion {
    /// A folder, with all below it and its repositories' worktrees
    pub path: Option<PathBuf>,
    /// A repository, by its remote
    #[arg(long, value_name = "URL")]
    pub origin: Option<String>,
    /// One conversation and its forks
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
}

#[derive(clap::Args)]
pub struct Attach {
    pub id: String,
    /// Its runtime log instead
    #[arg(long)]
    pub log: bool,
    /// A shell in its folder instead: the newest that is open, or a new one
    #[arg(long, conflicts_with = "log")]
    pub shell: bool,
    /// End that terminal, and leave the conversation open
    #[arg(long)]
    pub close: bool,
}

#[derive(clap::Args)]
pub struct Guard {
    /// The inherited pipe that closes when the node ends
    #[arg(long)]
    pub lifeline: i32,
    /// A file to keep a shared lock on
    #[arg(long)]
    pub lock: Option<PathBuf>,
    /// Make standard input the controlling terminal of a new session
    #[arg(long)]
    pub terminal: bool,
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

/// Reads a command line. An error quotes the word at fault, and so is made from escaped words.
pub fn parse<T: Parser>(words: &[OsString]) -> Result<T, clap::Error> {
    T::try_parse_from(words).map_err(|error| {
        if !words.iter().any(|word| word.to_string_lossy().contains(drives_terminal)) {
            return error;
        }
        let words = words.iter().map(|word| escaped(&word.to_string_lossy()));
        T::try_parse_from(words).err().unwrap_or_else(|| clap::Error::new(error.kind()))
    })
}

fn harness() -> impl TypedValueParser<Value = Harness> {
    PossibleValuesParser::new(Harness::ALL.map(Harness::flag))
        .try_map(|flag| flag.parse::<Harness>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_word_is_quoted_with_its_controls_escaped() {
        #[derive(Debug, Parser)]
        struct Line {
            title: String,
        }
        let odd = "a\x1b[2J\r\u{9b}\u{202e}";
        let words = ["pan", odd, odd].map(OsString::from);
        assert_eq!(parse::<Line>(&words[..2]).unwrap().title, odd);
        let error = parse::<Line>(&words).unwrap_err().to_string();
        assert!(error.contains(r"'a\u001b[2J\u000d\u009b\u202e'"), "{error:?}");
    }
}
