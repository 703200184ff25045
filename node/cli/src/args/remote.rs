//! Remote control and moving conversations. The doc comments here are the help text.

use clap::Subcommand;
use pan_model::Harness;
use pan_model::api::Mode;

use super::{Drift, Words, harness, mode};

#[derive(Subcommand)]
pub enum Remote {
    /// Let another machine run agents, commands and terminals on this one
    Allow {
        /// [default: every member, also those that join later]
        machine: Option<String>,
    },
    /// Take that back, and end its terminals
    Deny {
        /// [default: every member]
        machine: Option<String>,
    },
    /// Show which machines may control this one, and which it may control
    Status,
    /// Serve the dashboard behind your own HTTPS proxy too, and show a sign-in code for a phone
    Proxy {
        /// The proxy's name, with its port unless that is 443 [default: the one that is set]
        host: Option<String>,
        /// Answer at localhost only again
        #[arg(long, conflicts_with = "host")]
        off: bool,
    },
}

/// The answer to the question about remote control that pairing asks.
#[derive(clap::Args, Clone, Copy)]
pub struct RemoteOffer {
    /// Let your other machines run agents, commands and terminals on this one
    #[arg(long)]
    pub allow_remote: bool,
    /// Do not ask about that
    #[arg(long, conflicts_with = "allow_remote")]
    pub no_allow_remote: bool,
}

#[derive(clap::Args)]
pub struct Move {
    pub id: String,
    /// A machine on which `pan remote allow` was run
    #[arg(long, value_name = "MACHINE")]
    pub to: String,
    #[command(flatten)]
    pub words: Words,
    /// What the agent may do unasked there [default: that machine's own]
    #[arg(long, value_parser = mode())]
    pub mode: Option<Mode>,
    /// If a turn is running, wait for its end
    #[arg(long)]
    pub wait: bool,
    /// If a turn is running, stop it, and have the agent carry on there
    #[arg(long, conflicts_with = "wait")]
    pub stop: bool,
    /// Continue in this folder of that machine
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<String>,
    /// Clone the project if that machine lacks it
    #[arg(long)]
    pub clone: bool,
    /// Put the code in a new worktree
    #[arg(long, conflicts_with = "no_code")]
    pub worktree: bool,
    /// Leave the code there as it is
    #[arg(long)]
    pub no_code: bool,
    /// What to do if the code there is not what the conversation knew
    #[arg(long)]
    pub on_drift: Option<Drift>,
    /// Continue with another agent, as a child conversation
    #[arg(long, value_parser = harness())]
    pub harness: Option<Harness>,
    /// Clone if need be, and do not ask about what stays behind
    #[arg(long, short)]
    pub yes: bool,
}
