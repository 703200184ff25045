//! One of a person's computers: a home, the four agents, a stand-in model and a node.

use std::ffi::OsStr;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use rustix::process::Signal;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::process::{is_alive, kill_tree, signal};
use crate::runtime::RUNTIME;
use crate::{
    Agent, Checkout, Harness, Home, Invite, Item, Lines, Model, Namespace, Output, Process, Remote,
    Resumed, Row, Run, Status, Terminal, eventually, eventually_some, files_under, tools,
};

/// A machine under test. Its node ends when it is dropped, however the node was started.
pub struct Machine {
    name: String,
    listen: Mutex<Option<SocketAddr>>,
    _janitor: Process,
    model: Model,
    home: Arc<Home>,
}

/// Making a machine, and its folders and programs.
impl Machine {
    /// A machine on loopback, whose node is not running yet.
    pub fn new(name: &str) -> Self {
        Self::with_home(name, Home::new(name, None))
    }

    /// A machine whose every command runs in a network namespace.
    pub fn on(name: &str, namespace: &Namespace) -> Self {
        Self::with_home(name, Home::new(name, Some(namespace)))
    }

    /// A machine whose agents have no rule that allows commands, so that pan's modes alone decide.
    pub fn asking(name: &str) -> Self {
        let machine = Self::new(name);
        Harness::ALL.into_iter().for_each(|harness| machine.agent(harness).drop_allow_rules());
        machine
    }

    /// Sets an environment variable; the agents follow `CLAUDE_CONFIG_DIR` and `CODEX_HOME`.
    pub fn set_env(&self, name: &str, value: impl AsRef<OsStr>) {
        self.home.set_env(name, value);
        for harness in Harness::ALL {
            self.agent(harness).set_up();
        }
    }

    /// The name that its node goes by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its user's account.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The folder that holds all of pan's state.
    pub fn pan_home(&self) -> PathBuf {
        self.home.env("PAN_HOME").map_or_else(|| self.home.path().join(".pan"), PathBuf::from)
    }

    /// Adds lines to the top of `config.toml`, or a table to its end.
    pub fn configure(&self, toml: &str) {
        let file = self.pan_home().join("config.toml");
        let old = fs::read_to_string(&file).unwrap_or_default();
        let parts = if toml.starts_with('[') { [&old, toml] } else { [toml, &old] };
        crate::write(file, parts.join("\n"));
    }

    /// The model server that its agents talk to.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// One of its agents.
    pub fn agent(&self, harness: Harness) -> Agent<'_> {
        Agent::new(self, harness)
    }

    /// Makes a folder below the home, which every agent trusts.
    pub fn folder(&self, relative: &str) -> PathBuf {
        let folder = self.home.path().join(relative);
        fs::create_dir_all(&folder).expect("make a folder");
        for harness in Harness::ALL {
            self.agent(harness).trust(&folder);
        }
        folder
    }

    /// Clones a remote into a folder below the home.
    pub fn clone_of(&self, remote: &Remote, relative: &str) -> Checkout {
        let checkout = self.checkout(self.folder(relative));
        checkout.git(&["clone", &remote.url(), "."]);
        checkout
    }

    /// The checkout in a folder, such as a worktree that pan made.
    pub fn checkout(&self, folder: impl AsRef<Path>) -> Checkout {
        Checkout::at(self.home.clone(), folder.as_ref().to_owned())
    }

    /// A command line that runs on this machine, in the home folder.
    pub fn command(&self, words: &[impl AsRef<OsStr>]) -> Command {
        let (program, arguments) = words.split_first().expect("a command names a program");
        let mut command = self.home.command(program);
        command.args(arguments);
        command
    }

    /// Runs a command line in a terminal, in `folder`.
    pub fn terminal(&self, folder: impl AsRef<Path>, words: &[&str]) -> Terminal {
        Terminal::start(self.command(words).current_dir(folder))
    }

    fn with_home(name: &str, home: Home) -> Self {
        home.install("pan", tools::pan_binary());
        for program in ["node", "claude", "codex", "pi", "opencode"] {
            home.install(program, &tools::pinned(program));
        }
        let model = Model::start(&home);
        // A killed test drops nothing, but it does close this process's stdin.
        let mut janitor = home.command("sh");
        janitor.args([
            "-c",
            r#"read -r _; pan down --yes; rm -rf "$0""#,
            &home.root().to_string_lossy(),
        ]);
        let janitor = janitor.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).start();
        let machine = Self {
            name: name.to_owned(),
            listen: Mutex::default(),
            _janitor: janitor,
            model,
            home: Arc::new(home),
        };
        // Whatever an agent would fetch from elsewhere goes to the stand-in, which refuses it.
        for proxy in ["HTTP_PROXY", "HTTPS_PROXY"] {
            machine.home.set_env(proxy, machine.model.url());
        }
        machine.set_env("NO_PROXY", "127.0.0.1,localhost");
        machine
    }
}

/// Running `pan`.
impl Machine {
    /// A `pan` command, to adjust before running it.
    pub fn pan_command(&self, arguments: &[&str]) -> Command {
        let pan = tools::pan_binary();
        assert!(pan.exists(), "{} is missing: run `cargo build`", pan.display());
        let mut command = self.home.command(pan);
        command.args(arguments);
        command
    }

    /// Runs `pan`, whatever its exit code.
    #[track_caller]
    pub fn try_pan(&self, arguments: &[&str]) -> Output {
        self.pan_command(arguments).run()
    }

    /// Runs `pan`, expects success and returns its stdout.
    #[track_caller]
    pub fn pan(&self, arguments: &[&str]) -> String {
        self.try_pan(arguments).success().stdout
    }

    /// Runs `pan`, expects it to exit with `code` and returns its stderr.
    #[track_caller]
    pub fn pan_fails(&self, code: i32, arguments: &[&str]) -> String {
        self.try_pan(arguments).exits(code).stderr
    }

    /// Runs `pan --json`, expects success and parses the reply.
    #[track_caller]
    pub fn pan_json<T: DeserializeOwned>(&self, arguments: &[&str]) -> T {
        self.pan_command(arguments).arg("--json").run().success().json()
    }

    /// Starts the node: on loopback, or with the default port and mDNS on a [`Namespace::lan`].
    #[track_caller]
    pub fn up(&self) -> Status {
        let listen = self.listen_address().to_string();
        let mut arguments = vec!["up", "--name", &self.name, "--port", "0", "--no-open"];
        if self.home.namespace().and_then(Namespace::address).is_none() {
            arguments.extend(["--listen", &listen, "--no-mdns"]);
        }
        let status: Status = self.pan_json(&arguments);
        *self.listen.lock() = Some(status.listen);
        status
    }

    /// Stops the node cleanly.
    #[track_caller]
    pub fn down(&self) {
        let pid = self.status().pid;
        self.pan(&["down", "--yes"]);
        eventually("the node has stopped", || !is_alive(pid));
    }

    /// Ends the node with SIGKILL.
    #[track_caller]
    pub fn kill(&self) {
        let pid = self.status().pid;
        signal(pid, Signal::KILL);
        eventually("the node is dead", || !is_alive(pid));
    }

    /// `pan status`.
    #[track_caller]
    pub fn status(&self) -> Status {
        self.pan_json(&["status"])
    }

    /// `pan vault invite`.
    #[track_caller]
    pub fn invite(&self) -> Invite {
        self.pan_json(&["vault", "invite", "--yes"])
    }

    /// Invites `other`, which joins by this machine's address, and waits until they are connected.
    #[track_caller]
    pub fn pair(&self, other: &Self) {
        let mut address = self.status().listen;
        if let Some(on_cable) = self.home.namespace().and_then(Namespace::address) {
            address.set_ip(on_cable.into());
        }
        self.pair_through(other, address);
    }

    /// Like [`Machine::pair`], with `other` dialling `address`, such as a relay's.
    #[track_caller]
    pub fn pair_through(&self, other: &Self, address: SocketAddr) {
        let code = self.invite().code;
        other.pan(&["vault", "join", &code, "--peer", &address.to_string(), "--yes"]);
        self.wait_until_connected(other);
    }

    /// Waits until each of the two machines shows the other as online.
    #[track_caller]
    pub fn wait_until_connected(&self, other: &Self) {
        for (here, there) in [(self, other), (other, self)] {
            eventually(&format!("{} sees {}", here.name, there.name), || {
                here.status().peers.iter().any(|peer| peer.name == there.name && peer.online)
            });
        }
    }

    /// `pan vault sync`.
    #[track_caller]
    pub fn sync(&self) {
        self.pan(&["vault", "sync"]);
    }

    /// `pan vault list`.
    #[track_caller]
    pub fn list(&self) -> Vec<Row> {
        self.pan_json(&["vault", "list"])
    }

    /// Waits until the list has the conversation with this id or session id, and returns its row.
    #[track_caller]
    pub fn conversation(&self, id: &str) -> Row {
        eventually_some(&format!("{} lists {id}", self.name), || {
            self.list().into_iter().find(|row| row.id == id || row.session_id == id)
        })
    }

    /// `pan vault show`.
    #[track_caller]
    pub fn show(&self, id: &str) -> Vec<Item> {
        self.try_pan(&["vault", "show", id, "--json"]).success().json_lines()
    }

    /// `pan vault show --follow`, from the last item on.
    pub fn follow(&self, id: &str) -> Lines {
        self.pan_command(&["vault", "show", id, "--last", "1", "--follow", "--json"]).lines()
    }

    /// `pan vault resume --no-launch`, with more flags if given.
    #[track_caller]
    pub fn resume(&self, id: &str, flags: &[&str]) -> Resumed {
        self.pan_json(&[&["vault", "resume", id, "--no-launch"], flags].concat())
    }

    /// A restarted node keeps its port if it can, as one on the fixed default port does.
    fn listen_address(&self) -> SocketAddr {
        let earlier = *self.listen.lock();
        let running = self.node_pid().is_some();
        earlier
            .filter(|address| running || UdpSocket::bind(address).is_ok())
            .unwrap_or((Ipv4Addr::LOCALHOST, 0).into())
    }

    /// Whoever listens on the socket in pan's home, which finds a hung node too and starts none.
    fn node_pid(&self) -> Option<u32> {
        let _runtime = RUNTIME.enter();
        let entries = WalkDir::new(self.pan_home()).max_depth(2).into_iter().flatten();
        let is_socket = |path: &Path| path.metadata().is_ok_and(|it| it.file_type().is_socket());
        entries.filter(|entry| is_socket(entry.path())).find_map(|socket| {
            let stream = UnixStream::connect(socket.path()).ok()?;
            stream.set_nonblocking(true).ok()?;
            let listener = tokio::net::UnixStream::from_std(stream).ok()?.peer_cred().ok()?;
            listener.pid()?.try_into().ok()
        })
    }

    fn print_logs(&self) {
        let requests = self.model.requests();
        for request in &requests[requests.len().saturating_sub(4)..] {
            eprintln!(
                "--- {}'s model was sent {:?}",
                self.name,
                request.prompt.as_ref().map(|prompt| format!("{prompt:.100}"))
            );
        }
        let files = files_under(self.pan_home());
        for file in files.iter().filter(|file| file.extension().is_some_and(|end| end == "log")) {
            let log = fs::read_to_string(file).unwrap_or_default();
            let lines: Vec<_> = log.lines().collect();
            let tail = lines[lines.len().saturating_sub(60)..].join("\n");
            eprintln!("--- {}: {}\n{tail}", self.name, file.display());
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        if let Some(pid) = self.node_pid() {
            kill_tree(pid);
        }
        if thread::panicking() {
            self.print_logs();
        }
    }
}
