//! Lending the user's terminal to one of the node's. It is put back however that ends.

use std::io::{self, Read, Write, stdin, stdout};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use pan_core::{RESET_MODES, encode_input};
use pan_model::api::{Size, TerminalInput, TerminalKind};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

const GREETING: &str = "Attached. Ctrl+] detaches, and leaves it running.";
/// How long the greeting stays before the redraw takes the screen.
const READING_TIME: Duration = Duration::from_millis(600);
/// Ctrl+], also as it is sent when a program has asked for exact keys, with or without Num Lock.
const DETACH: &[&[u8]] = &[b"\x1d", b"\x1b[93;5u", b"\x1b[93;133u", b"\x1b[27;5;93~"];
/// A log takes no keys, so Ctrl+C is free to do what is expected of it.
const DETACH_FROM_LOG: &[&[u8]] = &[b"\x1d", b"\x03"];
/// How long the keys before Ctrl+] may wait for a program that does not read.
const LAST_KEYS: Duration = Duration::from_secs(1);
/// For a terminal that does not know its size.
const USUAL_SIZE: Size = Size { cols: 80, rows: 24 };

pub enum Ending {
    Detached,
    /// The node closed the connection.
    Closed,
}

/// The user's terminal, in raw mode and with its title put by.
struct Borrowed(Termios);

pub fn run(node: UnixStream, kind: TerminalKind) -> io::Result<Ending> {
    node.set_nonblocking(true)?;
    let detach = if kind == TerminalKind::Log { DETACH_FROM_LOG } else { DETACH };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (output, input) = tokio::net::UnixStream::from_std(node)?.into_split();
        let resized = signal(SignalKind::window_change())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut hangup = signal(SignalKind::hangup())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut quit = signal(SignalKind::quit())?;

        let _borrowed = Borrowed::take()?;
        let ((keyboard, keys), (left, leaving)) =
            (unbounded_channel(), tokio::sync::oneshot::channel());
        std::thread::Builder::new().spawn(move || {
            read_keys(keyboard, detach);
            std::thread::sleep(LAST_KEYS);
            left.send(())
        })?;
        tokio::select! {
            shown = show(output) => return shown.map(|()| Ending::Closed),
            () = send(input, keys, resized) => {}
            _ = leaving => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
            _ = interrupt.recv() => {}
            _ = quit.recv() => {}
        }
        Ok(Ending::Detached)
    })
}

/// Returns at the detach key, or when the keyboard has gone.
fn read_keys(keyboard: UnboundedSender<Vec<u8>>, detach: &[&[u8]]) {
    let mut buffer = [0; 8 << 10];
    while let Ok(count @ 1..) = stdin().read(&mut buffer) {
        let keys = &buffer[..count];
        let end = (0..count).find(|&at| detach.iter().any(|key| keys[at..].starts_with(key)));
        if keyboard.send(keys[..end.unwrap_or(count)].into()).is_err() || end.is_some() {
            return;
        }
    }
}

/// Returns when the keys end. That the node has gone is for the reading side to find.
async fn send(mut node: OwnedWriteHalf, mut keys: UnboundedReceiver<Vec<u8>>, mut resized: Signal) {
    let mut input = TerminalInput::Size(size());
    loop {
        let _ = node.write_all(&encode_input(&input)).await;
        input = tokio::select! {
            _ = resized.recv() => TerminalInput::Size(size()),
            keys = keys.recv() => match keys {
                Some(keys) => TerminalInput::Keys(keys),
                None => return,
            },
        };
    }
}

async fn show(mut node: OwnedReadHalf) -> io::Result<()> {
    print(format!("{GREETING}\r\n").as_bytes())?;
    tokio::time::sleep(READING_TIME).await;
    // What was on the screen moves into the scrollback rather than being drawn over.
    print(format!("{}\x1b[H", "\n".repeat(size().rows.into())).as_bytes())?;
    let mut buffer = vec![0; 64 << 10];
    while let Ok(count @ 1..) = node.read(&mut buffer).await {
        print(&buffer[..count])?;
        // A flood must leave room for the detach key.
        tokio::task::yield_now().await;
    }
    Ok(())
}

fn print(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush())
}

fn size() -> Size {
    let size = tcgetwinsize(stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
    size.map_or(USUAL_SIZE, |size| Size { cols: size.ws_col, rows: size.ws_row })
}

impl Borrowed {
    fn take() -> io::Result<Self> {
        let borrowed = Self(tcgetattr(stdin())?);
        let mut raw = borrowed.0.clone();
        raw.make_raw();
        tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        print(b"\x1b[22;0t").map(|()| borrowed)
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        // The first byte abandons a sequence that was cut short.
        let _ = print(format!("\x18{RESET_MODES}\x1b[23;0t\r\n\x1b[J").as_bytes());
        let _ = tcsetattr(stdin(), OptionalActions::Flush, &self.0);
    }
}
