//! A stand-in for GitHub or GitLab with one repository, `acme/shop`, which the real `gh` and `glab` talk to.
//!
//! Its replies follow each API's documentation. git reaches the repository through a script in the place of `ssh`.

mod github;
mod gitlab;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::handler::Handler;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::runtime::Task;
use crate::{Checkout, Home, Machine, Remote, Run, tools, write};

const PATH: &str = "acme/shop";
const TOKEN: &str = "stand-in-token";

/// A running forge.
pub struct Forge {
    records: Arc<Mutex<Records>>,
    remote: Remote,
    home: Home,
    /// GitLab's. `gh` takes no port, so it is given a socket file.
    port: Option<u16>,
    _server: Task,
}

/// A pull request, in GitHub's words.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ForgePull {
    pub title: String,
    pub body: String,
    pub branch: String,
    pub base: String,
    /// `OPEN`, `CLOSED` or `MERGED`.
    pub state: &'static str,
    pub draft: bool,
    pub needs_review: bool,
    pub checks_fail: bool,
    pub from_fork: bool,
}

/// Pull requests and issues are numbered from 1 and from 101.
#[derive(Default)]
struct Records {
    is_gitlab: bool,
    is_down: bool,
    pulls: Vec<ForgePull>,
    issues: Vec<String>,
    requests: Vec<String>,
}

type Reply = (StatusCode, Value);

impl Forge {
    /// A GitHub at `github.localhost`.
    pub fn github() -> Self {
        Self::start(false)
    }

    /// A GitLab at `gitlab.localhost`.
    pub fn gitlab() -> Self {
        Self::start(true)
    }

    /// Installs the real `gh` or `glab` on a machine, and signs it in.
    pub fn sign_in(&self, machine: &Machine) {
        let (home, host) = (machine.home(), self.host());
        let settle = |file: &str, text: String| {
            let file = home.path().join(".config").join(file);
            write(&file, text);
            fs::set_permissions(file, fs::Permissions::from_mode(0o600)).expect("hide a token");
        };
        if let Some(port) = self.port {
            home.install("glab", &tools::pinned("glab"));
            let own = format!("token: {TOKEN}, api_host: '127.0.0.1:{port}', api_protocol: http");
            let quiet = "check_update: false\ntelemetry: false";
            settle("glab-cli/config.yml", format!("{quiet}\nhosts:\n  {host}: {{ {own} }}\n"));
        } else {
            home.install("gh", &tools::system("gh"));
            let socket = self.home.temp().join("forge.sock");
            settle("gh/config.yml", format!("http_unix_socket: {}\n", socket.display()));
            settle("gh/hosts.yml", format!("{host}:\n  oauth_token: {TOKEN}\n  user: user\n"));
        }
    }

    /// Clones the repository into a folder below a machine's home. Fetching and pushing work there.
    pub fn clone_to(&self, machine: &Machine, relative: &str) -> Checkout {
        let checkout = machine.checkout(machine.folder(relative));
        let ssh = format!("core.sshCommand={}", self.home.root().join("bin/ssh").display());
        let url = format!("git@{}:{PATH}.git", self.host());
        checkout.git(&["clone", "-c", &ssh, "-c", "ssh.variant=simple", &url, "."]);
        checkout
    }

    /// Opens a pull request from a branch, and gives its number. If the branch was pushed, its head can be fetched.
    pub fn open(&self, branch: &str, title: &str) -> u32 {
        let pull = ForgePull { title: title.into(), branch: branch.into(), ..ForgePull::default() };
        let number = self.records.lock().add(ForgePull { base: "main".into(), ..pull });
        let kind = if self.port.is_some() { "merge-requests" } else { "pull" };
        let mut git = self.home.command("git");
        git.args([
            "-C",
            &self.folder(),
            "update-ref",
            &format!("refs/{kind}/{number}/head"),
            branch,
        ]);
        git.run();
        number
    }

    /// Opens an issue, and gives its number.
    pub fn open_issue(&self, title: &str) -> u32 {
        let issues = &mut self.records.lock().issues;
        issues.push(title.into());
        100 + issues.len() as u32
    }

    /// A pull request as it is now.
    #[track_caller]
    pub fn pull(&self, number: u32) -> ForgePull {
        self.records.lock().pulls[number as usize - 1].clone()
    }

    /// Changes a pull request, as its reviewers and checks would.
    #[track_caller]
    pub fn change(&self, number: u32, change: impl FnOnce(&mut ForgePull)) {
        change(&mut self.records.lock().pulls[number as usize - 1]);
    }

    /// A pull request's page.
    pub fn url(&self, number: u32) -> String {
        self.records.lock().url(number)
    }

    /// Has every request fail, or work again.
    pub fn set_down(&self, is_down: bool) {
        self.records.lock().is_down = is_down;
    }

    /// The method, address and body of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.records.lock().requests.clone()
    }

    fn start(is_gitlab: bool) -> Self {
        let records = Arc::new(Mutex::new(Records { is_gitlab, ..Records::default() }));
        let home = Home::new("forge", None);
        let routes = axum::Router::new().fallback_service(answer.with_state(records.clone()));
        let (server, port) = if is_gitlab {
            let (server, port) = Task::serve_on_loopback(routes);
            (server, Some(port))
        } else {
            (Task::serve_at(&home.temp().join("forge.sock"), routes), None)
        };
        let forge = Self { records, remote: Remote::new("shop"), home, port, _server: server };
        let verb = r#"verb=${2%% *}; exec git "${verb#git-}""#;
        forge.home.install_script("ssh", &format!("{verb} '{}'", forge.folder()));
        forge
    }

    fn host(&self) -> &'static str {
        self.records.lock().host()
    }

    fn folder(&self) -> String {
        self.remote.url().replace("file://", "")
    }
}

impl Records {
    fn host(&self) -> &'static str {
        if self.is_gitlab { "gitlab.localhost" } else { "github.localhost" }
    }

    fn url(&self, number: u32) -> String {
        let kind = if self.is_gitlab { "-/merge_requests" } else { "pull" };
        format!("https://{}/{PATH}/{kind}/{number}", self.host())
    }

    fn add(&mut self, pull: ForgePull) -> u32 {
        self.pulls.push(ForgePull { state: "OPEN", ..pull });
        self.pulls.len() as u32
    }

    /// The newest first.
    fn numbered(&self) -> impl Iterator<Item = (u32, &ForgePull)> {
        self.pulls.iter().enumerate().rev().map(|(at, pull)| (at as u32 + 1, pull))
    }

    fn numbered_issues(&self) -> impl Iterator<Item = (u32, &String)> {
        (101..).zip(&self.issues)
    }

    fn has_open(&self, branch: &str) -> bool {
        self.pulls.iter().any(|pull| pull.branch == branch && pull.state == "OPEN")
    }
}

async fn answer(
    State(records): State<Arc<Mutex<Records>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, Json<Value>) {
    let mut records = records.lock();
    records.requests.push(format!("{method} {uri} {}", String::from_utf8_lossy(&body)));
    let has_token = headers.values().any(|value| value.as_bytes().ends_with(TOKEN.as_bytes()));
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let (status, reply) = match () {
        () if records.is_down => (StatusCode::BAD_REQUEST, json!({ "message": "Out of order" })),
        () if !has_token => (StatusCode::UNAUTHORIZED, json!({ "message": "Bad credentials" })),
        () if records.is_gitlab => gitlab::answer(&mut records, &method, &uri, &body),
        () => github::answer(&mut records, uri.path(), &body),
    };
    (status, Json(reply))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
