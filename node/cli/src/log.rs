//! Where the node logs. Its files take a few megabytes at most, and hold no conversation's text.

use std::sync::Mutex;

use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use pan_core::Home;

const FILE_SIZE: usize = 1 << 20;
const OLDER_FILES: usize = 3;

#[derive(Clone, Copy)]
pub enum Log {
    Terminal,
    Files,
}

impl Log {
    /// Call it once, while holding the home's lock.
    pub fn begin(self, home: &Home) {
        let format = tracing_subscriber::fmt().with_target(false);
        match self {
            Self::Terminal => format.with_writer(std::io::stderr).init(),
            Self::Files => {
                let (older, limit) =
                    (AppendCount::new(OLDER_FILES), ContentLimit::BytesSurpassed(FILE_SIZE));
                let files = FileRotate::new(home.log(), older, limit, Compression::None, None);
                format.with_writer(Mutex::new(files)).init();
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
