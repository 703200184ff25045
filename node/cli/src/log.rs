//! Where the node logs. Its files take a few megabytes at most, and hold no conversation's text.

use std::io::{self, Write};
use std::sync::Mutex;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use pan_core::Home;

use crate::output::escaped;

const FILE_SIZE: usize = 1 << 20;
const OLDER_FILES: usize = 3;

#[derive(Clone, Copy)]
pub enum Log {
    Terminal,
    Files,
}

/// Escapes each event, since an error in one of its fields may quote any name.
struct Escaping<W>(W);

impl Log {
    /// Call it once, while holding the home's lock.
    pub fn begin(self, home: &Home) {
        let format = tracing_subscriber::fmt().with_target(false);
        match self {
            Self::Terminal => format.with_writer(|| Escaping(io::stderr())).init(),
            Self::Files => {
                let (older, limit) =
                    (AppendCount::new(OLDER_FILES), ContentLimit::BytesSurpassed(FILE_SIZE));
                let files = FileRotate::new(home.log(), older, limit, Compression::None, None);
                format.with_writer(Mutex::new(Escaping(files))).init();
                // A formatted message can quote the text that was being handled.
                std::panic::set_hook(Box::new(|panic| {
                    let message = panic.payload().downcast_ref::<&str>().unwrap_or(&"");
                    let at = panic.location().map(ToString::to_string).unwrap_or_default();
                    tracing::error!("panicked at {at} {message}");
                }));
            }
        }
    }
}

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        self.0.write_all(escaped(&String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_cannot_drive_the_terminal() {
        let mut log = Escaping(Vec::<u8>::new());
        log.write_all("error=a\x1b[2J\r\u{202e}\n".as_bytes()).unwrap();
        assert_eq!(log.0, b"error=a\\u001b[2J\\u000d\\u202e\n");
    }
}
