//! A command in a real pseudo-terminal, seen as a person sees it: by what is on the screen.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Command;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use vt100::{Callbacks, Parser, Screen};

use crate::process::kill_tree;
use crate::wait::poll;

/// A terminal of 50 rows and 160 columns. Its command ends, with all descendants, when dropped.
pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    parser: Arc<Mutex<Parser<Answers>>>,
    keyboard: Keyboard,
    reader: JoinHandle<()>,
    _master: Box<dyn MasterPty + Send>,
}

/// A key that types no text.
#[derive(Clone, Copy, Debug)]
pub enum Key {
    Enter,
    Escape,
    Tab,
    Up,
    /// A letter with Ctrl held.
    Ctrl(char),
}

type Keyboard = Arc<Mutex<Box<dyn Write + Send>>>;

const ROWS: NonZeroU16 = NonZeroU16::new(50).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(160).unwrap();

impl Terminal {
    /// Starts a command with only the environment that was set on it.
    pub fn start(command: &Command) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        for (name, value) in command.get_envs().filter_map(|(name, value)| Some((name, value?))) {
            builder.env(name, value);
        }
        if let Some(folder) = command.get_current_dir() {
            builder.cwd(folder);
        }

        let size = PtySize { rows: ROWS.get(), cols: COLUMNS.get(), ..PtySize::default() };
        let pty = native_pty_system().openpty(size).expect("open a pseudo-terminal");
        let child = pty.slave.spawn_command(builder).expect("start a command in a terminal");
        let keyboard = Arc::new(Mutex::new(pty.master.take_writer().expect("write to a terminal")));
        let parser = Parser::new_with_callbacks(ROWS, COLUMNS, 0, Answers(keyboard.clone()));
        let parser = Arc::new(Mutex::new(parser));

        let mut output = pty.master.try_clone_reader().expect("read from a terminal");
        let screen = parser.clone();
        let reader = thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                screen.lock().process(&buffer[..length]);
            }
        });
        Self { child, parser, keyboard, reader, _master: pty.master }
    }

    /// The text on the screen.
    pub fn screen(&self) -> String {
        self.parser.lock().screen().contents()
    }

    /// Waits until `text` is on the screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let shown = poll(|| {
            let closed = self.reader.is_finished();
            let shown = self.screen().contains(text);
            (shown || closed).then_some(shown)
        });
        assert!(shown == Some(true), "{text:?} never appeared on this screen:\n{}", self.screen());
    }

    /// Types text.
    pub fn type_text(&self, text: &str) {
        send(&self.keyboard, text);
    }

    /// Presses a key.
    pub fn press(&self, key: Key) {
        match key {
            Key::Enter => self.type_text("\r"),
            Key::Escape => self.type_text("\x1b"),
            Key::Tab => self.type_text("\t"),
            Key::Up => self.type_text("\x1b[A"),
            Key::Ctrl(letter) => self.type_text(&char::from(letter as u8 & 0x1f).to_string()),
        }
    }

    /// Enters one line: puts it in, waits until it shows, and presses Enter.
    #[track_caller]
    pub fn submit(&self, line: &str) {
        // The agents take a quick run of keys for a paste, and an Enter in it for a line break.
        if self.parser.lock().screen().bracketed_paste() {
            self.type_text(&format!("\x1b[200~{line}\x1b[201~"));
        } else {
            self.type_text(line);
        }
        self.wait_for(line);
        self.press(Key::Enter);
    }

    /// Waits for the command to end and its last output to show, and returns the exit code.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> u32 {
        let status = poll(|| self.child.try_wait().ok()?.filter(|_| self.reader.is_finished()));
        let Some(status) = status else {
            panic!("still running on this screen:\n{}", self.screen())
        };
        status.exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("--- a terminal\n{}", self.screen());
        }
        if let (Ok(None), Some(pid)) = (self.child.try_wait(), self.child.process_id()) {
            kill_tree(pid);
            let _ = self.child.wait();
        }
    }
}

/// Answers the questions that a program asks a terminal and waits on.
struct Answers(Keyboard);

impl Callbacks for Answers {
    fn unhandled_csi(
        &mut self,
        screen: &mut Screen,
        prefix: Option<u8>,
        _: Option<u8>,
        parameters: &[&[u16]],
        action: char,
    ) {
        match (prefix, parameters, action) {
            (None, [[6]], 'n') => {
                let (row, column) = screen.cursor_position();
                send(&self.0, &format!("\x1b[{};{}R", row + 1, column + 1));
            }
            (None, _, 'c') => send(&self.0, "\x1b[?1;2c"),
            _ => {}
        }
    }
}

/// Keys for a command that has ended go nowhere, as in any terminal.
fn send(keyboard: &Keyboard, keys: &str) {
    let _ = keyboard.lock().write_all(keys.as_bytes());
}
