//! The commands for summaries and the skill. The doc comments here are the help text.

use clap::Subcommand;

use super::OnOff;

#[derive(Subcommand)]
pub enum Summarise {
    /// Print a conversation's stored summaries; no model is asked
    Summary {
        #[arg(value_name = "ID[@VERSION]")]
        id: String,
    },
    /// Have a model read a whole conversation now, and store its summary
    #[command(alias = "summarize")]
    Summarise { id: String },
}

#[derive(clap::Args)]
pub struct Summaries {
    /// On spends your quota: one small request for each conversation, old ones included
    pub setting: Option<OnOff>,
    /// The agent or instance that writes them [default: the last chosen, or each conversation's own]
    #[arg(long, value_name = "NAME", requires = "setting")]
    pub harness: Option<String>,
    /// One of that agent's models [default: its own default]
    #[arg(long, requires = "harness")]
    pub model: Option<String>,
}

#[derive(Subcommand)]
pub enum Skill {
    /// Add the skill to every agent that is installed, or bring it up to date
    Install,
    /// Take the skill away again
    Uninstall,
}
