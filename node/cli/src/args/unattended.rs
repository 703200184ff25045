//! The commands for run modes and deferred resumes. The doc comments here are the help text.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Unattended {
    /// After each turn, have a hidden review decide whether to go on
    Nudge {
        id: String,
        /// A first message [default: your next one]
        prompt: Vec<String>,
        /// Pause after this many turns without you [default: 20]
        #[arg(long, value_name = "N")]
        turns: Option<u32>,
    },
    /// Have the agent keep a task list, and go on until it is done
    #[command(visible_alias = "goal")]
    Mission {
        id: String,
        #[arg(required = true)]
        goal: Vec<String>,
        /// Pause after this many turns [default: 20]
        #[arg(long, value_name = "N")]
        turns: Option<u32>,
    },
    /// Send one prompt a number of times, each after the last turn has ended
    Loop {
        id: String,
        times: u32,
        #[arg(required = true)]
        prompt: Vec<String>,
    },
    /// Show a nudge, mission or loop with its tasks, or pause, resume or end it
    RunMode(Steering),
    /// Have a prompt sent later, once
    Defer {
        id: String,
        /// A span such as 30m, a time such as 2030-01-31T09:00, `tomorrow`, or `reopen`
        when: String,
        /// [default: to go on]
        prompt: Vec<String>,
    },
    /// List the deferred resumes, or fire or cancel one
    Resumes(Resumes),
}

#[derive(clap::Args)]
pub struct Steering {
    pub id: String,
    /// Let the turn end, and begin no other
    #[arg(long, group = "change")]
    pub pause: bool,
    /// Go on after a pause
    #[arg(long, group = "change")]
    pub resume: bool,
    /// Mark it as done
    #[arg(long, group = "change")]
    pub complete: bool,
    /// Drop it, and go back to Manual
    #[arg(long, group = "change")]
    pub manual: bool,
}

#[derive(clap::Args)]
pub struct Resumes {
    pub id: String,
    /// Send it now
    #[arg(long, value_name = "KEY", group = "change")]
    pub fire: Option<String>,
    /// Drop it unsent
    #[arg(long, value_name = "KEY", group = "change")]
    pub cancel: Option<String>,
    /// Send it when the conversation is next opened in the dashboard, or restarted
    #[arg(long, value_name = "KEY", group = "change")]
    pub on_reopen: Option<String>,
    /// Send it at its time
    #[arg(long, value_name = "KEY", group = "change")]
    pub on_time: Option<String>,
}
