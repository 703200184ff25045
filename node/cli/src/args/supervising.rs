//! The commands that run agents. The doc comments here are the help text.

use std::path::PathBuf;
use std::time::Duration;

use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pan_model::Harness;
use pan_model::api::{ContextChange, Mode, Tuning};

use super::harness;

/// Each mode as it is typed.
pub const MODES: [(&str, Mode); 4] =
    [("ask", Mode::Ask), ("edits", Mode::Edits), ("plan", Mode::Plan), ("full", Mode::Full)];

#[derive(Subcommand)]
pub enum Supervise {
    /// Start an agent on a new conversation
    New(New),
    /// Say something; during a turn it is queued
    Send {
        id: String,
        #[command(flatten)]
        words: Words,
        /// Join the running turn rather than wait for its end
        #[arg(long)]
        steer: bool,
    },
    /// Wait until no turn is running or queued, or the agent needs you
    Wait {
        id: String,
        /// Fail after this many seconds
        #[arg(long, value_name = "S", value_parser = seconds)]
        timeout: Option<Duration>,
    },
    /// Allow a tool call or a setup script, or have a plan implemented
    Approve {
        #[command(flatten)]
        card: WhichCard,
        /// Allow its like too, until the agent's process ends
        #[arg(long)]
        session: bool,
    },
    /// Refuse a tool call or a setup script, or dismiss a question or a plan
    Deny(WhichCard),
    /// Answer a question, or say what to change in a plan
    Answer {
        #[command(flatten)]
        card: WhichCard,
        /// One for each step; a number picks that option, and 1,3 picks two
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// List or change the messages that wait for their turn
    Queue(Queue),
    /// Show or change what the next turn will use
    Set {
        id: String,
        /// Another instance of the same agent, from `pan agents`
        #[arg(long, value_name = "INSTANCE")]
        agent: Option<String>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Run a shell command in the conversation's folder, and tell the agent with the next message
    Run {
        id: String,
        #[arg(required_unless_present = "cancel")]
        command: Vec<String>,
        /// End the commands that are running there
        #[arg(long, conflicts_with_all = ["command", "private"])]
        cancel: bool,
        /// Do not tell the agent
        #[arg(long)]
        private: bool,
    },
    /// End the turn, hold what is queued, and pause a nudge, mission or loop
    Stop { id: String },
    /// End the agent's process and the conversation's terminals
    Close { id: String },
    /// Start the agent's process afresh
    Restart { id: String },
}

#[derive(Subcommand)]
pub enum Hooks {
    /// Add pan's hooks to each agent's settings
    Install,
    /// Take them out again
    Uninstall,
}

#[derive(clap::Args)]
pub struct New {
    #[command(flatten)]
    pub words: Words,
    /// The agent [default: the project's last, then `agent` in config.toml]
    #[arg(long, value_parser = harness())]
    pub harness: Option<Harness>,
    /// An instance from `pan agents`, such as a second account
    #[arg(long, value_name = "INSTANCE", conflicts_with = "harness")]
    pub agent: Option<String>,
    /// The agent's folder [default: this one, or with --machine this project's there]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Start it on a machine on which `pan remote allow` was run
    #[arg(long)]
    pub machine: Option<String>,
    #[command(flatten)]
    pub target: super::RunTarget,
    /// The id or URL of an issue to link
    #[arg(long)]
    pub issue: Option<String>,
    #[command(flatten)]
    pub settings: Settings,
    /// Make these choices the project's own for next time
    #[arg(long)]
    pub remember: bool,
}

#[derive(clap::Args)]
pub struct Words {
    /// What to say; - reads it from standard input
    pub message: Vec<String>,
    /// An image or a file to send along; may be repeated
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Settings {
    /// One of those that `pan agents NAME` lists
    #[arg(long)]
    model: Option<String>,
    /// One of the model's levels
    #[arg(long)]
    effort: Option<String>,
    /// Where the agent can turn it off apart from the effort
    #[arg(long, value_parser = PossibleValuesParser::new(["on", "off"]).map(|word| word == "on"))]
    thinking: Option<bool>,
    /// What the agent may do unasked: nothing, edit files, only plan, or everything
    #[arg(long, value_parser = mode())]
    mode: Option<Mode>,
    /// Leave out pan's briefing and your rules
    #[arg(long)]
    no_context: bool,
    /// Undo --no-context
    #[arg(long, conflicts_with = "no_context")]
    with_context: bool,
    /// Leave out CLAUDE.md, AGENTS.md and the agent's own memory
    #[arg(long)]
    skip_claude_md: bool,
    /// Undo --skip-claude-md
    #[arg(long, conflicts_with = "skip_claude_md")]
    with_claude_md: bool,
    /// Choose a skill for this conversation; may be repeated
    #[arg(long, value_name = "NAME=on|off|inherit", value_parser = skill)]
    skill: Vec<(String, Option<bool>)>,
}

#[derive(clap::Args)]
pub struct WhichCard {
    pub id: String,
    /// The card's number, from `pan conv wait` [default: the oldest]
    #[arg(long, value_name = "N")]
    pub card: Option<u32>,
}

#[derive(clap::Args)]
pub struct Queue {
    pub id: String,
    /// Replace a message's text
    #[arg(long, num_args = 2, value_names = ["KEY", "TEXT"], action = clap::ArgAction::Set, group = "change")]
    pub edit: Option<Vec<String>>,
    /// Take a message back
    #[arg(long, value_name = "KEY", group = "change")]
    pub remove: Option<u32>,
    /// Let the held messages go, or one of them
    #[arg(long, value_name = "KEY", group = "change")]
    pub send: Option<Option<u32>>,
}

impl Settings {
    /// What was given of each kind.
    pub fn split(self) -> (Option<Tuning>, Option<ContextChange>) {
        let Self { model, effort, thinking, mode, .. } = self;
        let tuning = Tuning { model, effort, thinking, mode };
        let context = ContextChange {
            no_context: (self.no_context || self.with_context).then_some(self.no_context),
            skip_memory: (self.skip_claude_md || self.with_claude_md)
                .then_some(self.skip_claude_md),
            skills: (!self.skill.is_empty()).then(|| self.skill.into_iter().collect()),
        };
        (
            Some(tuning).filter(|tuning| *tuning != Tuning::default()),
            Some(context).filter(|context| *context != ContextChange::default()),
        )
    }
}

pub fn mode() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(MODES.map(|(word, _)| word)).try_map(|word: String| {
        MODES
            .into_iter()
            .find(|&(name, _)| name == word)
            .map(|(_, mode)| mode)
            .ok_or("no such mode")
    })
}

fn skill(text: &str) -> Result<(String, Option<bool>), &'static str> {
    match text.rsplit_once('=').filter(|(name, _)| !name.is_empty()) {
        Some((name, "on")) => Ok((name.into(), Some(true))),
        Some((name, "off")) => Ok((name.into(), Some(false))),
        Some((name, "inherit")) => Ok((name.into(), None)),
        _ => Err("write it as NAME=on, NAME=off or NAME=inherit"),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.parse::<f64>().ok().filter(|&number| number >= 0.0);
    let number = number.ok_or("it must be a number of seconds, 0 or more")?;
    Duration::try_from_secs_f64(number).map_err(|_| "it is too long; leave it out to wait for ever")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_timeout_names_its_cause() {
        assert_eq!(seconds("0.5"), Ok(Duration::from_millis(500)));
        for (text, cause) in
            [("", "a number"), ("-1", "a number"), ("nan", "a number"), ("1e300", "too long")]
        {
            assert!(seconds(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
