//! The agents' real CLIs, wired to a machine's stand-in model and run as a person would run them.

mod claude;
mod codex;
mod opencode;
mod pi;

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::wait::PATIENCE;
use crate::{Home, Machine, Output, Resumed, Run, Terminal, eventually_some, files_under, tools};

/// Which agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harness {
    ClaudeCode,
    Codex,
    Pi,
    OpenCode,
}

/// An agent on a machine. It may run shell commands and edit files without asking.
pub struct Agent<'a> {
    machine: &'a Machine,
    harness: Harness,
    cli: &'static dyn Cli,
}

/// A finished turn.
#[derive(Clone, Debug)]
pub struct Turn {
    /// The agent's own id for the conversation.
    pub session_id: String,
    /// The agent's last message.
    pub reply: String,
}

/// Makes the tests `NAME::claude_code`, `NAME::codex` and so on of each function that takes a [`Harness`].
///
/// After `generated:`, only for the agents whose transcripts a [`crate::Generator`] writes.
#[macro_export]
macro_rules! for_each_harness {
    ($($test:ident),+ $(,)?) => {$(
        $crate::for_each_harness!(@ $test: claude_code ClaudeCode, codex Codex, pi Pi, opencode OpenCode);
    )+};
    (generated: $($test:ident),+ $(,)?) => {$(
        $crate::for_each_harness!(@ $test: claude_code ClaudeCode, codex Codex);
    )+};
    (@ $test:ident: $($name:ident $harness:ident),+) => {
        mod $test {$(
            #[test]
            fn $name() {
                super::$test($crate::Harness::$harness);
            }
        )+}
    };
}

/// What differs between the agents.
trait Cli {
    fn program(&self) -> &'static str;
    /// The folder of its settings and transcripts.
    fn folder(&self, home: &Home) -> PathBuf;
    /// Points it at the model and answers its first-run dialogs; existing files are kept.
    fn set_up(&self, home: &Home, model_url: &str);
    fn trust(&self, home: &Home, folder: &Path);
    /// Takes back what `set_up` allowed in every mode.
    fn drop_allow_rules(&self, _home: &Home) {}
    /// The environment in which a process of any account uses this account's folders and model.
    fn account(&self, home: &Home) -> Vec<(&'static str, PathBuf)>;
    /// Turns a skill off in its user settings.
    fn disable_skill(&self, home: &Home, name: &str, file: &Path);
    /// Where a skill goes, below the home.
    fn skills(&self) -> &'static str {
        ".agents/skills"
    }
    /// The files of its user settings.
    fn settings(&self, home: &Home) -> Vec<PathBuf>;
    /// A word from the ids of each of two models that see images and have the efforts `low` and `high`.
    fn models(&self) -> [&'static str; 2] {
        ["alpha", "beta"]
    }
    /// The arguments that open a session in the terminal again.
    fn resume(&self, session_id: &str) -> Vec<String>;
    /// Turns the arguments for a terminal into those for one turn with its prompt on stdin.
    fn headless(&self, arguments: &[String], session_id: Option<&str>) -> Vec<String>;
    fn turn(&self, output: &Output) -> Option<Turn>;
    /// Text that shows once its terminal takes a prompt.
    fn ready(&self) -> &'static str;
    /// The command that leaves its terminal.
    fn exit(&self) -> &'static str {
        "/exit"
    }
}

impl Harness {
    /// Every agent that the kit can run.
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::Pi, Self::OpenCode];
}

/// The name that `--harness` takes and `list` prints.
impl fmt::Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::OpenCode => "opencode",
        })
    }
}

impl<'a> Agent<'a> {
    pub(crate) fn new(machine: &'a Machine, harness: Harness) -> Self {
        let cli: &dyn Cli = match harness {
            Harness::ClaudeCode => &claude::Claude,
            Harness::Codex => &codex::Codex,
            Harness::Pi => &pi::Pi,
            Harness::OpenCode => &opencode::OpenCode,
        };
        Self { machine, harness, cli }
    }

    /// Starts a conversation in `folder` and runs one turn, headless.
    #[track_caller]
    pub fn prompt(&self, folder: impl AsRef<Path>, prompt: &str) -> Turn {
        self.run(self.command(folder.as_ref(), &self.cli.headless(&[], None)), prompt)
    }

    /// Runs one more turn of a session that is on this machine, headless.
    #[track_caller]
    pub fn prompt_again(&self, folder: impl AsRef<Path>, session_id: &str, prompt: &str) -> Turn {
        let arguments = self.cli.headless(&self.cli.resume(session_id), Some(session_id));
        self.run(self.command(folder.as_ref(), &arguments), prompt)
    }

    /// Runs the command that `pan vault resume --no-launch` returned for one turn, headless.
    #[track_caller]
    pub fn prompt_resumed(&self, resumed: &Resumed, prompt: &str) -> Turn {
        let (program, arguments) = resumed.command.split_first().expect("pan names a program");
        let mut command = self.machine.home().command(program);
        command.args(self.cli.headless(arguments, Some(&resumed.session_id)));
        command.envs(&resumed.env).current_dir(&resumed.cwd);
        self.run(command, prompt)
    }

    /// Starts a conversation in the agent's terminal interface, and waits until it takes a prompt.
    #[track_caller]
    pub fn open(&self, folder: impl AsRef<Path>) -> Terminal {
        self.open_with(folder.as_ref(), &[])
    }

    /// Like [`Agent::open`], for a session that is on this machine.
    #[track_caller]
    pub fn open_again(&self, folder: impl AsRef<Path>, session_id: &str) -> Terminal {
        self.open_with(folder.as_ref(), &self.cli.resume(session_id))
    }

    /// Waits until the agent in `terminal`, which pan may have started, takes a prompt.
    #[track_caller]
    pub fn wait_until_ready(&self, terminal: &Terminal) {
        terminal.wait_for(self.cli.ready());
    }

    /// Leaves the agent's terminal interface as a person would.
    #[track_caller]
    pub fn quit(&self, mut terminal: Terminal) {
        terminal.submit(self.cli.exit());
        assert_eq!(terminal.wait_for_exit(), 0, "{}", terminal.screen());
    }

    /// The folder of the agent's settings and transcripts.
    pub fn folder(&self) -> PathBuf {
        self.cli.folder(self.machine.home())
    }

    /// Waits until a session has a transcript, and returns its path. OpenCode writes none.
    #[track_caller]
    pub fn transcript(&self, session_id: &str) -> PathBuf {
        let ending = format!("{session_id}.jsonl");
        eventually_some(&format!("session {session_id} has a transcript"), || {
            let mut files = files_under(self.folder()).into_iter();
            files.find(|file| file.to_string_lossy().ends_with(&ending))
        })
    }

    /// Answers the agent's question whether `folder` is trusted.
    pub fn trust(&self, folder: &Path) {
        self.cli.trust(self.machine.home(), folder);
    }

    /// The name of the agent's program.
    pub fn program(&self) -> &'static str {
        self.cli.program()
    }

    /// The command that leaves its terminal interface.
    pub fn exit(&self) -> &'static str {
        self.cli.exit()
    }

    /// A word from the ids of each of two models that see images and have the efforts `low` and `high`.
    pub fn models(&self) -> [&'static str; 2] {
        self.cli.models()
    }

    /// The text of the agent's user settings, file by file.
    pub fn settings(&self) -> Vec<String> {
        let files = self.cli.settings(self.machine.home());
        files.iter().map(|file| std::fs::read_to_string(file).expect("read the settings")).collect()
    }

    /// Gives the user a skill, described as `All about NAME`, which the agent's settings may turn off.
    pub fn add_skill(&self, name: &str, is_enabled: bool) {
        let home = self.machine.home();
        let file = home.path().join(self.cli.skills()).join(name).join("SKILL.md");
        crate::write(
            &file,
            format!("---\nname: {name}\ndescription: All about {name}\n---\nDo it.\n"),
        );
        if !is_enabled {
            self.cli.disable_skill(home, name, &file);
        }
    }

    /// A table for another machine's `config.toml`: an instance that uses this agent's folders and model.
    pub fn as_instance(&self, name: &str) -> String {
        let env = self.cli.account(self.machine.home());
        let pairs: Vec<_> = env.iter().map(|(name, value)| format!("{name} = {value:?}")).collect();
        format!(
            "[agents.{name}]\nharness = \"{}\"\nenv = {{ {} }}\n",
            self.harness,
            pairs.join(", ")
        )
    }

    /// Puts a shell script in the place of the agent's program, where `$real` is the real one.
    pub fn replace_with(&self, script: &str) {
        let script = format!("real={:?}\n{script}", tools::pinned(self.program()));
        self.machine.home().install_script(self.program(), &script);
    }

    /// Puts the real program back.
    pub fn reinstall(&self) {
        let (home, program) = (self.machine.home(), self.cli.program());
        home.uninstall(program);
        home.install(program, &tools::pinned(program));
    }

    /// Takes the agent's program off the machine.
    pub fn uninstall(&self) {
        self.machine.home().uninstall(self.cli.program());
    }

    pub(crate) fn drop_allow_rules(&self) {
        self.cli.drop_allow_rules(self.machine.home());
    }

    pub(crate) fn set_up(&self) {
        self.cli.set_up(self.machine.home(), self.machine.model().url());
    }

    fn command(&self, folder: &Path, arguments: &[String]) -> Command {
        let mut command = self.machine.home().command(self.cli.program());
        command.args(arguments).current_dir(folder);
        command
    }

    #[track_caller]
    fn open_with(&self, folder: &Path, arguments: &[String]) -> Terminal {
        self.trust(folder);
        let terminal = Terminal::start(&self.command(folder, arguments));
        self.wait_until_ready(&terminal);
        terminal
    }

    #[track_caller]
    fn run(&self, mut command: Command, prompt: &str) -> Turn {
        let output = command.run_with(prompt, *PATIENCE).success();
        let Some(turn) = self.cli.turn(&output) else { panic!("no finished turn in {output}") };
        turn
    }
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

/// Changes a file of JSON.
fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) {
    let text = std::fs::read_to_string(path).expect("read an agent's file");
    let mut value = serde_json::from_str(&text).expect("parse an agent's file");
    edit(&mut value);
    crate::write(path, value.to_string());
}

fn write_if_missing(path: &Path, content: &str) {
    if !path.exists() {
        crate::write(path, content);
    }
}
