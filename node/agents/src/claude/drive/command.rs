//! The commands that start Claude Code, with all that pan chooses given for that one process.

use std::ffi::OsStr;
use std::path::Path;

use pan_model::api::Mode;
use serde_json::{Map, Value, json};

use super::{hooks, tuning};
use crate::Error;
use crate::drive::support::UNASKED;
use crate::drive::{Command, Session, Start};
use crate::installation::Installation;
use crate::json::Document;
use crate::text::is_name;

#[rustfmt::skip]
const PROTOCOL: [&str; 11] = [
    "--print", "--verbose", "--include-partial-messages",
    "--input-format", "stream-json", "--output-format", "stream-json",
    "--permission-prompt-tool", "stdio", "--thinking-display", "summarized",
];
/// Each of these outranks the flag for the same thing.
const EFFORT_VARIABLE: &str = "CLAUDE_CODE_EFFORT_LEVEL";
const THINKING_VARIABLES: [&str; 2] = ["MAX_THINKING_TOKENS", "CLAUDE_CODE_DISABLE_THINKING"];

/// The person's and the project's settings, strongest first.
pub struct Settings<'a> {
    installation: &'a Installation,
    pub files: [Document; 3],
}

impl<'a> Settings<'a> {
    pub fn read(installation: &'a Installation, cwd: &Path) -> Self {
        let paths = [
            cwd.join(".claude/settings.local.json"),
            cwd.join(".claude/settings.json"),
            installation.home.join("settings.json"),
        ];
        Self { installation, files: paths.map(|path| Document::read(&path)) }
    }

    /// The model of a new session.
    pub fn model(&self) -> String {
        let set = || self.files.iter().find_map(|file| file.json().get("model").some_text());
        self.variable("ANTHROPIC_MODEL").or_else(set).unwrap_or_else(|| "default".into())
    }

    /// The effort that a variable asks for. Claude Code applies any other default by itself.
    pub fn effort(&self) -> Option<String> {
        self.variable(EFFORT_VARIABLE).filter(|level| !matches!(&**level, "auto" | "unset"))
    }

    /// Whether thinking is left on.
    pub fn thinking(&self) -> bool {
        let [budget, disabled] = THINKING_VARIABLES.map(|name| self.variable(name));
        let mut set = self.files.iter().map(|file| file.json().get("alwaysThinkingEnabled"));
        budget.is_none_or(|budget| budget != "0")
            && !matches!(disabled.as_deref(), Some("1" | "true"))
            && set.find(|value| value.exists()).is_none_or(|value| value.is_true())
    }

    fn variable(&self, name: &str) -> Option<String> {
        let set = self.files.iter().find_map(|file| file.json().get("env").get(name).some_text());
        set.or_else(|| self.installation.text(name).map(str::to_owned))
    }
}

/// Claude Code speaking stream-json.
pub fn supervised(installation: &Installation, start: &Start) -> Result<Command, Error> {
    let mut settings = settings(installation, start);
    settings["env"]["CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS"] = "1".into();
    // Otherwise a turn's result may come before its last records are on disk.
    settings["env"]["CLAUDE_CODE_EAGER_FLUSH"] = "1".into();
    let mut arguments = PROTOCOL.to_vec();
    arguments.extend(["--permission-mode", tuning::native(start.tuning.mode.unwrap_or_default())]);
    if start.session == Session::None {
        settings["disableAllHooks"] = true.into();
        arguments.extend(["--no-session-persistence", "--strict-mcp-config"]);
    }
    command(installation, start, &arguments, &settings)
}

/// Claude Code's own interface.
pub fn terminal(installation: &Installation, start: &Start) -> Result<Command, Error> {
    let mut settings = settings(installation, start);
    settings["hooks"] = hooks::calling(&start.hook).into();
    // Claude Code refuses to skip permissions as root, unless it has been told that it is in a sandbox.
    let may_bypass =
        !rustix::process::getuid().is_root() || installation.text("IS_SANDBOX") == Some("1");
    let mode = match start.tuning.mode.unwrap_or_default() {
        Mode::Full if may_bypass => {
            settings["skipDangerousModePermissionPrompt"] = true.into();
            tuning::BYPASS
        }
        mode => tuning::native(mode),
    };
    command(installation, start, &["--permission-mode", mode], &settings)
}

/// The permission rule's content for all that is below a folder.
fn all_below(folder: &Path) -> String {
    let mut pattern = String::from("/");
    for c in folder.to_string_lossy().trim_end_matches('/').chars() {
        if "\\[]*?".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern + "/**"
}

fn command(
    installation: &Installation,
    start: &Start,
    first: &[&str],
    settings: &Value,
) -> Result<Command, Error> {
    start.check_session()?;
    let mut command = installation.command(first, start)?;
    let mut add = |flag: &str, value: &OsStr| command.arguments.extend([flag.into(), value.into()]);
    match &start.session {
        Session::None => {}
        Session::New(id) => add("--session-id", id.as_ref()),
        Session::Resume { id, .. } => add("--resume", id.as_ref()),
    }
    let own = Settings::read(installation, &start.cwd);
    // Either may come from another machine, in a transcript or in a project's settings.
    let first_name =
        |names: [Option<String>; 2]| names.into_iter().flatten().find(|it| is_name(it));
    let model = first_name([start.tuning.model.clone(), Some(own.model())]);
    add("--model", model.as_deref().unwrap_or("default").as_ref());
    if let Some(effort) = first_name([start.tuning.effort.clone(), own.effort()]) {
        add("--effort", effort.as_ref());
    }
    let thinking = if settings["alwaysThinkingEnabled"] == true { "enabled" } else { "disabled" };
    add("--thinking", thinking.as_ref());
    add("--system-prompt-snapshot", "off".as_ref());
    add("--settings", start.write("settings.json", &settings.to_string())?.as_ref());
    if let Some(briefing) = &start.briefing {
        add("--append-system-prompt-file", start.write("briefing.md", briefing)?.as_ref());
    }
    // Some variables are read before the settings are.
    let variables = settings["env"].as_object().into_iter().flatten();
    command.env.extend(variables.filter_map(|(name, to)| Some((name.into(), to.as_str()?.into()))));
    Ok(command)
}

fn settings(installation: &Installation, start: &Start) -> Value {
    let blank = THINKING_VARIABLES.into_iter().chain([EFFORT_VARIABLE]).map(|name| (name, ""));
    let memory = ["CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_DISABLE_AUTO_MEMORY"];
    let memory = memory.into_iter().filter(|_| start.skip_memory).map(|name| (name, "1"));
    let switch = |is_on: bool| Value::from(if is_on { "on" } else { "off" });
    let skills = start.skills.iter().map(|(name, &is_on)| (name.clone(), switch(is_on)));
    let mut allow = UNASKED.map(|command| format!("Bash({command} *)")).to_vec();
    // A path through a link must be allowed under both its names.
    for folder in start.attachments.canonicalize().iter().chain([&start.attachments]) {
        // A rule is unescaped once before its pattern is read.
        let below = all_below(folder).replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)");
        allow.push(format!("Read({below})"));
    }
    let thinking = || Settings::read(installation, &start.cwd).thinking();
    json!({
        "env": Value::from_iter(blank.chain(memory)),
        "permissions": { "allow": allow },
        "skillOverrides": Map::from_iter(skills),
        "alwaysThinkingEnabled": start.tuning.thinking.unwrap_or_else(thinking),
        "showThinkingSummaries": true,
        // Otherwise a model decides which commands run during planning, and nobody is asked.
        "useAutoModeDuringPlan": false,
    })
}
