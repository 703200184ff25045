//! Child processes. No wait is endless, and only a child and its descendants are ever signalled.

use std::fmt;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde::de::DeserializeOwned;

use crate::wait::{PATIENCE, poll};

/// Ways to run a command under test.
pub trait Run {
    /// Runs to the end with `input` on stdin, and fails the test if that takes over `limit`.
    fn run_with(&mut self, input: &str, limit: Duration) -> Output;

    /// Starts it in the background, with a stdin that stays open.
    fn start(&mut self) -> Process;

    /// Starts it in the background and follows its stdout.
    fn lines(&mut self) -> Lines;

    /// Runs to the end, whatever the exit code.
    #[track_caller]
    fn run(&mut self) -> Output {
        self.run_with("", *PATIENCE)
    }
}

/// What a finished command left.
pub struct Output {
    command: String,
    /// The exit code, unless a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A background process, which ends with all its descendants when dropped.
pub struct Process(Child);

/// A background process and the lines it prints.
pub struct Lines {
    command: String,
    lines: Receiver<(Instant, String)>,
    process: Process,
}

/// Whether a process still runs. One that only waits to be reaped does not.
pub fn is_alive(pid: u32) -> bool {
    match fs::read_to_string(format!("/proc/{pid}/status")) {
        Ok(status) => {
            // The first thread turns zombie before the others have let go of files and locks.
            let last_thread = status.contains("Threads:\t1\n") || status.contains("Threads:\t0\n");
            !(last_thread && (status.contains("State:\tZ") || status.contains("State:\tX")))
        }
        Err(_) => test_kill_process(as_pid(pid)).is_ok(),
    }
}

impl Run for Command {
    #[track_caller]
    fn run_with(&mut self, input: &str, limit: Duration) -> Output {
        let command = describe(self);
        let mut child = spawn(self.stdout(Stdio::piped()).stderr(Stdio::piped()));
        let pid = child.id();
        let mut stdin = child.stdin.take().expect("stdin is piped");
        let input = input.to_owned();
        thread::spawn(move || stdin.write_all(input.as_bytes()));
        let (done, finished) = mpsc::channel();
        thread::spawn(move || done.send(child.wait_with_output()));

        let in_time = finished.recv_timeout(limit).ok();
        let Some(output) = in_time else {
            kill_tree(pid);
            let printed = finished.recv_timeout(Duration::from_secs(5));
            panic!("`{command}` did not finish, or left its output open: {printed:?}");
        };
        let output = output.expect("read a child's output");
        Output {
            command,
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    fn start(&mut self) -> Process {
        Process(spawn(self))
    }

    fn lines(&mut self) -> Lines {
        let mut process = self.stdout(Stdio::piped()).start();
        let stdout = BufReader::new(process.0.stdout.take().expect("stdout is piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut printed = stdout.lines().map_while(Result::ok);
            printed.try_for_each(|line| sender.send((Instant::now(), line)))
        });
        Lines { command: describe(self), lines, process }
    }
}

impl Output {
    /// Fails the test unless the command succeeded.
    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    /// Fails the test unless the command exited with `code`.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit code {code} of {self}");
        self
    }

    /// Stdout as one JSON value.
    #[track_caller]
    pub fn json<T: DeserializeOwned>(&self) -> T {
        self.parse(&self.stdout)
    }

    /// Stdout as one JSON value per line.
    pub fn json_lines<T: DeserializeOwned>(&self) -> Vec<T> {
        self.stdout.lines().map(|line| self.parse(line)).collect()
    }

    #[track_caller]
    fn parse<T: DeserializeOwned>(&self, text: &str) -> T {
        match serde_json::from_str(text) {
            Ok(value) => value,
            Err(error) => panic!("unexpected JSON ({error}) from {self}"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(f, "`{command}`\nexit: {code:?}\nstdout:\n{stdout}\nstderr:\n{stderr}")
    }
}

impl Process {
    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        kill_tree(self.pid());
        let _ = self.0.wait();
    }
}

impl Lines {
    /// Writes a line to its stdin.
    pub fn send(&mut self, line: &str) {
        let stdin = self.process.0.stdin.as_mut().expect("stdin is piped");
        writeln!(stdin, "{line}").expect("write to a child");
    }

    /// Skips to the next line that contains `text`, and returns it with the time it was printed.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> (Instant, String) {
        let deadline = Instant::now() + *PATIENCE;
        loop {
            match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok((at, line)) if line.contains(text) => return (at, line),
                Ok(_) => {}
                Err(error) => panic!("`{}` never printed {text:?}: {error}", self.command),
            }
        }
    }
}

/// Sends a signal to a process that may have ended already.
pub fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(as_pid(pid), signal);
}

/// Ends a process and its descendants, and waits until they are gone.
pub fn kill_tree(pid: u32) {
    // All are stopped first: one that ran could start a child, or end and orphan its own.
    let mut tree = Vec::new();
    let mut found = vec![pid];
    while let Some(pid) = found.pop() {
        signal(pid, Signal::STOP);
        found.extend(children(pid));
        tree.push(pid);
    }
    tree.iter().rev().for_each(|&pid| signal(pid, Signal::KILL));
    poll(|| (!tree.iter().any(|&pid| is_alive(pid))).then_some(()));
}

/// Every process below one, each before its own children.
pub fn descendants(pid: u32) -> Vec<u32> {
    children(pid).into_iter().flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

fn as_pid(pid: u32) -> Pid {
    i32::try_from(pid).ok().and_then(Pid::from_raw).expect("a process id is positive")
}

#[track_caller]
fn spawn(command: &mut Command) -> Child {
    match command.stdin(Stdio::piped()).spawn() {
        Ok(child) => child,
        Err(error) => panic!("cannot start `{}`: {error}", describe(command)),
    }
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
