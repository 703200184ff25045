//! The variables that each agent leaves in the environment of the commands that it runs.

use std::ffi::OsStr;

use pan_model::Harness;

use crate::Environment;
use crate::drive::{CONVERSATION_VARIABLE, SUPERVISED, TERMINAL_VARIABLE};

/// Codex sets one of these for a command in its sandbox.
pub const CODEX_SANDBOX: [&str; 2] = ["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"];

const SHARED: [&str; 4] = [CONVERSATION_VARIABLE, TERMINAL_VARIABLE, SUPERVISED, "AI_AGENT"];

pub struct Traces {
    /// Names the session.
    pub session: &'static str,
    /// Shows that the agent is there even if it names no session, and differs between its processes.
    pub process: Option<&'static str>,
    /// Never the user's own. A name that ends in `_` stands for all that begin so.
    others: &'static [&'static str],
    /// Not the user's own if the agent is there and the value is this one, or any.
    overrides: &'static [(&'static str, Option<&'static str>)],
}

/// Removes what an agent or a conversation of pan's left in an environment, so that programs started
/// with it do not take themselves for a part of that session. The user's own settings stay.
pub fn remove_traces(environment: &mut Environment) {
    for traces in Harness::ALL.map(Traces::of) {
        let is_there = traces.names().any(|name| environment.contains_key(OsStr::new(name)));
        environment.retain(|name, value| {
            let name = name.to_string_lossy();
            let is_named =
                |known: &str| name == known || known.ends_with('_') && name.starts_with(known);
            let is_override = |&(known, set): &(_, Option<&str>)| {
                is_named(known) && set.is_none_or(|set| value == set)
            };
            !(traces.names().chain(traces.others.iter().copied()).chain(SHARED).any(is_named)
                || is_there && traces.overrides.iter().any(is_override))
        });
    }
}

impl Traces {
    pub fn of(harness: Harness) -> Self {
        match harness {
            Harness::ClaudeCode => Self {
                session: "CLAUDE_CODE_SESSION_ID",
                process: Some("CLAUDE_PID"),
                others: &[
                    "CLAUDECODE",
                    "CLAUDE_CODE_CHILD_",
                    "CLAUDE_CODE_ENTRYPOINT",
                    "CLAUDE_CODE_EXECPATH",
                    "CLAUDE_CODE_MESSAGING_",
                    "CLAUDE_CODE_PERSONS_",
                    "CLAUDE_CODE_SESSION_ATTENDED",
                    "CLAUDE_CODE_SSE_PORT",
                    "CLAUDE_CODE_STARTER_",
                    "CLAUDE_EFFORT",
                    "CLAUDE_ENV_FILE",
                    "CLAUDE_PROJECT_DIR",
                ],
                overrides: &[("GIT_EDITOR", Some("true")), ("SANDBOX_RUNTIME", None)],
            },
            Harness::Codex => Self {
                session: "CODEX_SESSION_ID",
                process: Some("CODEX_THREAD_ID"),
                others: &[
                    "CODEX_CI",
                    "CODEX_MANAGED_",
                    CODEX_SANDBOX[0],
                    CODEX_SANDBOX[1],
                    "CODEX_TOOL_CALL_ID",
                    "CODEX_VERSION",
                ],
                overrides: &[
                    ("COLORTERM", Some("")),
                    ("GH_PAGER", Some("cat")),
                    ("GIT_PAGER", Some("cat")),
                    ("NO_COLOR", Some("1")),
                    ("PAGER", Some("cat")),
                ],
            },
            Harness::Pi => Self {
                session: "PI_SESSION_ID",
                process: None,
                others: &["PI_CODING_AGENT", "PI_SESSION_FILE", "PAN_PI_"],
                overrides: &[
                    ("PI_MODEL", None),
                    ("PI_PROVIDER", None),
                    ("PI_REASONING_LEVEL", None),
                ],
            },
            Harness::OpenCode => Self {
                // Set by pan's plugin.
                session: "OPENCODE_SESSION_ID",
                process: Some("OPENCODE_PID"),
                others: &["OPENCODE", "PAN_OPENCODE_"],
                overrides: &[("AGENT", Some("1")), ("OPENCODE_SERVER_", None)],
            },
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.session].into_iter().chain(self.process)
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::environment;
    use super::*;

    #[test]
    fn traces_go_and_settings_stay() {
        let own = "CLAUDE_CONFIG_DIR=c PI_CODING_AGENT_DIR=p OPENCODE_DB=o PAGER=cat PI_MODEL=m";
        let left =
            "CLAUDE_PID=1 CLAUDE_CODE_MESSAGING_TOKEN=t GIT_EDITOR=true PI_CODING_AGENT=true";
        let mut all = environment(&format!("{own} {left} PAN_TERMINAL=1 PAN_SUPERVISED=1"));
        remove_traces(&mut all);
        assert_eq!(all, environment(own));
    }
}
