//! A terminal's output, which each viewer reads at its own pace.
//!
//! Only the latest bytes are kept. A viewer that is new, or has fallen behind them, gets a redraw.

use std::collections::VecDeque;

use pan_model::api::Size;

use super::log::PlainText;
use super::screen::Screen;

/// How far a viewer of a program may fall behind.
const MAX_BACKLOG: usize = 512 << 10;
/// How much of its end a log keeps.
const MAX_LOG: usize = 128 << 10;

pub struct Feed {
    source: Source,
    latest: VecDeque<u8>,
    /// How many bytes came before those.
    dropped: u64,
}

enum Source {
    Screen(Box<Screen>),
    Log(PlainText),
}

impl Feed {
    pub fn screen() -> Self {
        Self { source: Source::Screen(Box::default()), latest: VecDeque::new(), dropped: 0 }
    }

    pub fn log() -> Self {
        Self { source: Source::Log(PlainText::default()), latest: VecDeque::new(), dropped: 0 }
    }

    /// Takes output, and gives the answers to the queries in it.
    pub fn write(&mut self, bytes: &[u8], is_viewed: bool) -> Vec<u8> {
        let (mut shown, mut answers) = (Vec::new(), Vec::new());
        let limit = match &mut self.source {
            Source::Screen(screen) => {
                screen.write(bytes, &mut shown, &mut answers);
                if is_viewed { MAX_BACKLOG } else { 0 }
            }
            Source::Log(text) => {
                text.write(bytes, &mut shown);
                MAX_LOG
            }
        };
        let excess = (self.latest.len() + shown.len()).saturating_sub(limit);
        let old = excess.min(self.latest.len());
        self.latest.drain(..old);
        self.latest.extend(&shown[excess - old..]);
        self.latest.shrink_to(limit);
        self.dropped += excess as u64;
        answers
    }

    /// Gives the screen the nearest size that it can have, and says which.
    pub fn resize(&mut self, size: Size) -> Size {
        match &mut self.source {
            Source::Screen(screen) => screen.resize(size),
            Source::Log(_) => size,
        }
    }

    /// What brings a viewer up to date from its position, which is `None` at first.
    pub fn read(&self, position: &mut Option<u64>) -> Vec<u8> {
        let from = position.replace(self.dropped + self.latest.len() as u64);
        let start = match (from.and_then(|from| from.checked_sub(self.dropped)), &self.source) {
            (Some(start), _) => start as usize,
            (None, Source::Screen(screen)) => return screen.redraw(),
            (None, Source::Log(_)) if self.dropped == 0 => 0,
            (None, Source::Log(_)) => {
                self.latest.iter().position(|&byte| byte == b'\r').unwrap_or(0)
            }
        };
        self.latest.range(start..).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_viewer_that_falls_behind_gets_a_redraw() {
        let (mut feed, mut position) = (Feed::screen(), None);
        feed.read(&mut position);
        feed.write(b"one", true);
        assert_eq!(feed.read(&mut position), b"one");

        feed.write(&b"\rflood".repeat(MAX_BACKLOG / 5), true);
        feed.write(b"\r\nlast", true);
        assert!(feed.latest.len() <= MAX_BACKLOG);
        let mut viewer = vt100::Parser::default();
        viewer.process(&feed.read(&mut position));
        assert_eq!(viewer.screen().contents(), "flood\nlast");
    }

    #[test]
    fn a_log_keeps_its_last_lines() {
        let mut feed = Feed::log();
        (0..50_000).for_each(|line| _ = feed.write(format!("line {line}\n").as_bytes(), false));
        let log = String::from_utf8(feed.read(&mut None)).unwrap();
        assert!(log.len() <= MAX_LOG);
        assert!(log.starts_with("\r\nline ") && log.ends_with("line 49999\r\n"));
    }
}
