//! One conversation's `opencode serve`, which only pan and its terminal can call.

use std::time::Duration;

use pan_model::Harness;
use pan_model::api::{Cause, Trouble};
use serde_json::json;
use tokio::time::timeout;
use uuid::Uuid;

use super::api::{Api, USER};
use super::failure::lost;
use super::plugin;
use crate::drive::{Child, Command, Runner, Start, support};
use crate::installation::Installation;
use crate::json::Json;

/// The oldest version whose protocol and permission rules pan is known to fit.
const OLDEST: [u32; 3] = [1, 19, 0];
/// How many other lines may come before the one that names the port.
const PREAMBLE: usize = 1000;
/// How long a server has to stop its tools, or to finish dying.
const GRACE: Duration = Duration::from_secs(3);

/// A running server. Dropping it ends the process.
pub struct Server {
    pub api: Api,
    child: Child,
    /// `opencode attach`, but for its session.
    attach: Command,
}

impl Server {
    pub async fn start(
        installation: &Installation,
        start: &Start,
        runner: &Runner,
    ) -> Result<Self, Trouble> {
        let password = Uuid::new_v4().simple().to_string();
        let command = |arguments: &[&str]| {
            let mut command = installation.command(arguments, start)?;
            command.env.extend([
                ("PWD".into(), start.cwd.clone().into()),
                ("OPENCODE_SERVER_USERNAME".into(), USER.into()),
                ("OPENCODE_SERVER_PASSWORD".into(), password.clone().into()),
            ]);
            Ok::<_, Trouble>(command)
        };
        let mut serve = command(&["serve", "--hostname", "127.0.0.1", "--port", "0"])?;
        plugin::prepare(start, &mut serve.env)?;
        let mut child = runner.spawn(Harness::OpenCode, serve)?;
        let port = port(&mut child, runner).await?;
        let attach = command(&["attach", &format!("http://127.0.0.1:{port}")])?;
        Ok(Self { api: Api::new(port, &password), child, attach })
    }

    /// Fails for a version that is too old.
    pub async fn check_version(&self) -> Result<(), Trouble> {
        let health = self.api.get("/global/health").await?;
        let version = Json::parse(&health).unwrap_or_default().get("version").text();
        // A preview has no release's number.
        if version.starts_with("0.0.0") {
            return Ok(());
        }
        support::check_version(Harness::OpenCode, &version, OLDEST)
    }

    /// OpenCode's own terminal on a session of this server.
    pub fn attach(&self, session: &str) -> Command {
        let mut command = self.attach.clone();
        let directory = self.api.directory.iter().flat_map(|directory| ["--dir", directory]);
        command.arguments.extend(directory.chain(["--session", session]).map(Into::into));
        command
    }

    /// Waits for the process to end, and says how it did. Safe to cancel.
    pub async fn ended(&mut self) -> Trouble {
        loop {
            if let Err(trouble) = self.child.object().await {
                return trouble;
            }
        }
    }

    /// The process's own end says more than a connection that broke with it.
    pub async fn explain(&mut self, trouble: Trouble) -> Trouble {
        if trouble.cause != Cause::Crashed {
            return trouble;
        }
        timeout(GRACE, self.ended()).await.unwrap_or(trouble)
    }

    /// Aborts every turn, the terminal's too: a tool that is cut off would be recorded as running for good.
    pub async fn finish(self) {
        let abort = async {
            let busy = self.api.get("/session/status").await?;
            for (session, _) in Json::parse(&busy).unwrap_or_default().entries() {
                self.api.post(&format!("/session/{}/abort", session.word()), &json!({})).await?;
            }
            Ok::<_, Trouble>(())
        };
        // A server that cannot do that is ended all the same.
        let _ = timeout(GRACE, abort).await;
    }
}

async fn port(child: &mut Child, runner: &Runner) -> Result<u16, Trouble> {
    for _ in 0..PREAMBLE {
        let line = child.line().await?;
        runner.log(&line[..line.floor_char_boundary(PREAMBLE)]);
        let port = line.split_once("listening on http://127.0.0.1:");
        if let Some(port) = port.and_then(|(_, port)| port.trim().parse().ok()) {
            return Ok(port);
        }
    }
    Err(lost("it never said where it listens"))
}
