//! Running `gh` or `glab` for one host, with prompts, update checks and telemetry turned off.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Seek, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use pan_model::pulls::Flavour;
use serde_json::Value;

use super::{ForgeError, Result, one_line};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_REPLY: u64 = 32 << 20;

const QUIET: [(&str, &str); 8] = [
    ("NO_COLOR", "1"),
    ("DO_NOT_TRACK", "1"),
    ("GH_PROMPT_DISABLED", "1"),
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("GH_TELEMETRY", "false"),
    ("GLAB_NO_PROMPT", "1"),
    ("GLAB_CHECK_UPDATE", "false"),
    ("GLAB_SEND_TELEMETRY", "false"),
];
/// These change what the tools print.
const NOISY: [&str; 6] =
    ["CLICOLOR_FORCE", "DEBUG", "GH_DEBUG", "GH_FORCE_TTY", "GLAB_DEBUG", "GLAB_DEBUG_HTTP"];

#[derive(Clone)]
pub struct Tool<'a> {
    pub flavour: Flavour,
    host: String,
    environment: &'a BTreeMap<OsString, OsString>,
}

impl<'a> Tool<'a> {
    /// The tool, if it has a token for the host.
    pub fn signed_in(
        flavour: Flavour,
        host: &str,
        environment: &'a BTreeMap<OsString, OsString>,
    ) -> Result<Self> {
        let this = Self { flavour, host: host.into(), environment };
        let asking = match flavour {
            Flavour::GitHub => &["auth", "token", "--hostname", host][..],
            Flavour::GitLab => &["config", "get", "token", "--host", host],
        };
        let (tool, host) = (this.name(), host.into());
        match this.run(asking, b"") {
            Ok(said) if said.status.success() && !said.stdout.trim_ascii().is_empty() => Ok(this),
            Ok(_) => Err(ForgeError::SignedOut { tool, host }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(ForgeError::NotInstalled { tool, host })
            }
            Err(source) => Err(ForgeError::Run { tool, source }),
        }
    }

    /// Gets an endpoint of the forge's API, or posts to it.
    pub fn api(&self, endpoint: &str, body: Option<Value>) -> Result<Value> {
        let mut arguments = vec!["api", "--hostname", &self.host, endpoint];
        if body.is_some() {
            arguments.extend([
                "-X",
                "POST",
                "-H",
                "Content-Type: application/json",
                "--input",
                "-",
            ]);
        }
        let (tool, input) = (self.name(), body.map(|body| body.to_string()).unwrap_or_default());
        let said = self
            .run(&arguments, input.as_bytes())
            .map_err(|source| ForgeError::Run { tool, source })?;
        let reply = serde_json::from_slice::<Value>(&said.stdout);
        if said.status.success() {
            return Ok(reply?);
        }
        let (reply, complaint) = (reply.unwrap_or_default(), String::from_utf8_lossy(&said.stderr));
        let is_not_found =
            reply["errors"][0]["type"] == "NOT_FOUND" || complaint.contains("HTTP 404");
        let reason = ["/errors/0/message", "/message/0", "/message"]
            .into_iter()
            .find_map(|place| reply.pointer(place)?.as_str());
        let message = one_line(reason.unwrap_or(complaint.trim().trim_start_matches("ERROR")));
        Err(ForgeError::Failed { tool, message, is_not_found })
    }

    fn name(&self) -> &'static str {
        if self.flavour == Flavour::GitHub { "gh" } else { "glab" }
    }

    /// The variables that hold a token which the tool would send to any host, unless it is meant for this one.
    fn foreign_tokens(&self) -> &'static [&'static str] {
        let (hosts, usual, tokens): (&[_], _, &[_]) = match self.flavour {
            Flavour::GitHub => {
                (&["GH_HOST"], "", &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"])
            }
            Flavour::GitLab => (
                &["GITLAB_HOST", "GITLAB_URI", "GL_HOST"],
                "gitlab.com",
                &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN"],
            ),
        };
        let named = hosts.iter().find_map(|name| self.environment.get(OsStr::new(name))?.to_str());
        let meant = named.unwrap_or(usual).rsplit("://").next().unwrap_or_default();
        let meant = meant.split([':', '/']).next().unwrap_or_default();
        if meant.eq_ignore_ascii_case(&self.host) { &[] } else { tokens }
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> io::Result<Output> {
        let (mut given, mut complaints) = (tempfile::tempfile()?, tempfile::tempfile()?);
        given.write_all(input)?;
        given.rewind()?;
        let mut command = Command::new(self.name());
        // Inside a checkout, the tools would read its remotes and settings.
        command.args(arguments).current_dir("/").env_clear().envs(self.environment).envs(QUIET);
        for variable in NOISY.iter().chain(self.foreign_tokens()) {
            command.env_remove(variable);
        }
        let mut child =
            command.stdin(given).stdout(Stdio::piped()).stderr(complaints.try_clone()?).spawn()?;
        let mut printed = child.stdout.take().expect("stdout is piped").take(MAX_REPLY);
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            sender.send(printed.read_to_end(&mut bytes).map(|_| bytes))
        });
        let stdout = receiver.recv_timeout(PATIENCE).unwrap_or_else(|_| {
            child.kill()?;
            Err(io::ErrorKind::TimedOut.into())
        });
        let (status, mut stderr) = (child.wait()?, Vec::new());
        complaints.rewind()?;
        complaints.take(MAX_REPLY).read_to_end(&mut stderr)?;
        Ok(Output { status, stdout: stdout?, stderr })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_in_the_environment_counts_only_for_the_host_that_it_is_meant_for() {
        let counts = |flavour, host: &str, variables: &[(&str, &str)]| {
            let environment = variables.iter().map(|(name, it)| (name.into(), it.into())).collect();
            Tool { flavour, host: host.into(), environment: &environment }
                .foreign_tokens()
                .is_empty()
        };
        assert!(!counts(Flavour::GitHub, "code.example", &[]));
        assert!(counts(Flavour::GitHub, "code.example", &[("GH_HOST", "code.example")]));
        assert!(counts(Flavour::GitLab, "gitlab.com", &[]));
        let own = [("GITLAB_HOST", "https://Code.example:8443/")];
        assert!(counts(Flavour::GitLab, "code.example", &own));
        assert!(!counts(Flavour::GitLab, "gitlab.com", &own));
    }
}
