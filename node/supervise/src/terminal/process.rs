//! A terminal's program: its output to the screen, keys and answers to its input, and its end.

use std::io;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use pan_agents::drive::{Command, ask_to_end};
use pan_model::api::{Size, TerminalKind};
use tokio::process::Child;
use tokio::sync::{Notify, mpsc};
use tokio::time::{sleep, timeout};

use super::Pty;
use super::device::Device;
use super::screen::FIRST_SIZE;

/// How many pieces of input may wait for a program that does not read.
const MAX_WAITING: usize = 64;
const MAX_PIECE: usize = 16 << 10;
/// After drawing for this long a terminal rests as long, so a flood slows only its own program.
const STINT: Duration = Duration::from_millis(5);
/// How long the last output may take once the guard has ended.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

pub struct Process {
    guard: Child,
    device: Arc<Device>,
    answers: mpsc::Sender<Vec<u8>>,
    input: mpsc::Receiver<Vec<u8>>,
    end: Arc<Notify>,
}

/// What others can do to a running program.
pub struct Controls {
    device: Weak<Device>,
    keys: mpsc::Sender<Vec<u8>>,
    end: Arc<Notify>,
}

impl Process {
    /// Starts a command that is already under the guard.
    pub fn start(command: Command) -> io::Result<(Self, Controls)> {
        let (device, theirs) = Device::open(FIRST_SIZE)?;
        let guard = tokio::process::Command::new(command.program)
            .args(command.arguments)
            .env_clear()
            .envs(command.env)
            .current_dir(command.cwd)
            .stdin(theirs.try_clone()?)
            .stdout(theirs.try_clone()?)
            .stderr(theirs)
            .spawn()?;
        let (device, end) = (Arc::new(device), Arc::new(Notify::new()));
        let (answers, input) = mpsc::channel(MAX_WAITING);
        let controls =
            Controls { device: Arc::downgrade(&device), keys: answers.clone(), end: end.clone() };
        Ok((Self { guard, device, answers, input, end }, controls))
    }

    /// Serves the program until it and all that it started have ended.
    pub async fn run(self, pty: Pty) {
        let Self { mut guard, device, answers, input, end } = self;
        let shown = pty.clone();
        let mut carrying = tokio::spawn(async move {
            tokio::select! {
                () = carry_output(&device, &shown, &answers) => {}
                () = carry_input(&device, input) => {}
            }
            device
        });
        tokio::select! {
            _ = guard.wait() => {}
            () = end.notified() => {
                ask_to_end(&guard);
                // A shell ignores that signal, and leaves in good order when it is hung up on.
                if pty.describe().kind == TerminalKind::Shell {
                    carrying.abort();
                }
                let _ = guard.wait().await;
            }
        }
        let _ = timeout(LAST_OUTPUT, &mut carrying).await;
        carrying.abort();
        pty.unlist();
    }
}

impl Controls {
    /// Waits while the program is behind with its input, so that nothing typed is lost.
    pub async fn press(&self, keys: Vec<u8>) {
        for piece in keys.chunks(MAX_PIECE) {
            let _ = self.keys.send(piece.into()).await;
        }
    }

    pub fn resize(&self, size: Size) {
        if let Some(device) = self.device.upgrade() {
            device.resize(size);
        }
    }

    pub fn end(&self) {
        self.end.notify_one();
    }
}

async fn carry_output(device: &Device, pty: &Pty, answers: &mpsc::Sender<Vec<u8>>) {
    let (mut buffer, mut busy) = (vec![0; 4 << 10], Duration::ZERO);
    while let Ok(count @ 1..) = device.read(&mut buffer).await {
        let began = Instant::now();
        let answer = pty.show(&buffer[..count]);
        if !answer.is_empty() {
            // A program that asks and never reads loses its answers.
            let _ = answers.try_send(answer);
        }
        busy += began.elapsed();
        if busy >= STINT {
            sleep(std::mem::take(&mut busy).min(STINT * 10)).await;
        }
    }
}

async fn carry_input(device: &Device, mut input: mpsc::Receiver<Vec<u8>>) {
    while let Some(bytes) = input.recv().await {
        let mut rest = &bytes[..];
        while !rest.is_empty()
            && let Ok(count @ 1..) = device.write(rest).await
        {
            rest = &rest[count..];
        }
    }
}
