//! What a program has drawn, from which any viewer can be brought up to date.

use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pan_model::api::Size;
use vt100::Parser;
use vt100::capture::{BasicFormattedCaptureRange, BasicFormattedCaptureState};

use super::modes::Modes;
use super::queries;
use super::scanner::{Piece, Scanner};

/// The size of a terminal that nobody has viewed yet.
pub const FIRST_SIZE: Size = Size { cols: 100, rows: 30 };
const MAX_SIZE: Size = Size { cols: 1000, rows: 300 };
const SCROLLBACK: usize = 2000;

/// Undoes every mode that a program may have set in a terminal, and leaves its cursor in place.
pub const RESET_MODES: &str = "\x1b[?2026l\x1b[<99u\x1b7\x1b[?1049l\x1b[<99u\x1b[>4m\x1b7\x1b[r\x1b8\
    \x1b[m\x1b(B\x1b>\x1b[4l\x1b[0 q\x1b[?7;25h\x1b[?1;9;1000;1002;1003;1004;1005;1006;2004;2031l";

pub struct Screen {
    scanner: Scanner,
    parser: Parser,
    modes: Modes,
    /// The screen takes it only when the program next writes. Shrinking cuts the picture, and a
    /// program that finds its old size again draws nothing.
    size: Size,
}

impl Default for Screen {
    fn default() -> Self {
        let (rows, cols) = fit(FIRST_SIZE);
        let parser = Parser::new(rows, cols, SCROLLBACK);
        Self { scanner: Scanner::default(), parser, modes: Modes::default(), size: FIRST_SIZE }
    }
}

impl Screen {
    /// Takes output, of which queries go to `answers` and the rest to `shown`.
    pub fn write(&mut self, bytes: &[u8], shown: &mut Vec<u8>, answers: &mut Vec<u8>) {
        let Self { scanner, parser, modes, size } = self;
        apply(*size, parser, modes);
        scanner.scan(bytes, |piece| {
            let (Piece::Text(bytes) | Piece::Sequence(bytes)) = piece;
            if let (Piece::Sequence(_), Ok(sequence)) = (piece, str::from_utf8(bytes)) {
                if let Some(answer) = queries::answer(sequence, parser.screen(), modes) {
                    return answers.extend(answer.as_bytes());
                }
                modes.notice(sequence);
            }
            shown.extend(bytes);
            survive(parser, |parser| parser.process(bytes));
        });
    }

    /// Takes the nearest size that it can have, and says which.
    pub fn resize(&mut self, size: Size) -> Size {
        let (rows, cols) = fit(size);
        self.size = Size { cols: cols.get(), rows: rows.get() };
        self.size
    }

    /// What makes a terminal of the same size, in any state, look and act as this one does.
    pub fn redraw(&self) -> Vec<u8> {
        let (mut copy, mut modes) = (Parser::default(), self.modes.clone());
        copy.screen_mut().clone_from(self.parser.screen());
        apply(self.size, &mut copy, &mut modes);
        let mut drawn = format!("{RESET_MODES}\x1b[H\x1b[J");
        survive(&mut copy, |parser| {
            // This mode switches between the two screens and changes neither.
            let is_alternate = parser.screen().alternate_screen();
            parser.process(b"\x1b[?47l");
            let (mut lines, mut state) = (String::new(), BasicFormattedCaptureState::new());
            let all = BasicFormattedCaptureRange::Full(&mut state);
            let _ = parser.screen().write_contents_formatted_basic(&mut lines, all);
            drawn += &lines.replace('\n', "\r\n");
            drawn += &parser.screen().contents_formatted();
            if is_alternate {
                parser.process(b"\x1b[?47h");
                drawn += "\x1b[?1049h";
                drawn += &parser.screen().contents_formatted();
            }
            let screen = parser.screen();
            drawn.extend([modes.restore(), "\x1b[m".into(), screen.cursor_state_formatted()]);
            drawn.extend([screen.attributes_formatted(), screen.input_mode_formatted()]);
        });
        drawn.into()
    }
}

fn fit(size: Size) -> (NonZeroU16, NonZeroU16) {
    let fit = |count: u16, most| NonZeroU16::MIN.saturating_add(count.clamp(2, most) - 1);
    (fit(size.rows, MAX_SIZE.rows), fit(size.cols, MAX_SIZE.cols))
}

fn apply(size: Size, parser: &mut Parser, modes: &mut Modes) {
    let (rows, cols) = fit(size);
    if parser.screen().size() != (rows, cols) {
        survive(parser, |parser| parser.set_size(rows, cols));
        modes.resized();
    }
}

/// Output that the emulator cannot cope with costs the picture, and not the program.
fn survive(parser: &mut Parser, act: impl FnOnce(&mut Parser)) {
    if catch_unwind(AssertUnwindSafe(|| act(parser))).is_err() {
        let (rows, cols) = parser.screen().size();
        *parser = Parser::new(rows, cols, SCROLLBACK);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is shown and answered when output comes a byte at a time.
    fn trickle(screen: &mut Screen, output: &str) -> (String, String) {
        let (mut shown, mut answers) = (Vec::new(), Vec::new());
        for byte in output.bytes() {
            screen.write(&[byte], &mut shown, &mut answers);
            assert!(str::from_utf8(&shown).is_ok());
        }
        (String::from_utf8(shown).unwrap(), String::from_utf8(answers).unwrap())
    }

    #[test]
    fn queries_are_answered_and_never_shown() {
        let output = "é\x1b[6n\x1b[?2004h\x1b[?2004$p\x1b[?u\x1b]11;?\x1b\\\x1b]52;c;?\x07\x1b[c\x1b]0;a?\x07";
        let (shown, answers) = trickle(&mut Screen::default(), output);
        assert_eq!(shown, "é\x1b[?2004h\x1b]0;a?\x07");
        assert_eq!(answers, "\x1b[1;2R\x1b[?2004;1$y\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[?62;22c");
    }

    #[test]
    fn a_redraw_brings_both_screens_the_scrollback_and_the_modes() {
        let (mut screen, mut viewer) = (Screen::default(), Screen::default());
        let lines: String =
            (0..100).map(|line| format!("\x1b[3{}mline {line}\r\n", line % 8)).collect();
        trickle(&mut screen, &lines);
        trickle(
            &mut screen,
            "$ \x1b[?1049h\x1b[?1;1002;1004;1006;2004h\x1b[2;5r\x1b[4;7H\x1b[1m編集\x1b[?25l",
        );
        trickle(&mut viewer, "stale\x1b[?1003h");
        viewer.write(&screen.redraw(), &mut Vec::new(), &mut Vec::new());
        assert_eq!(viewer.modes.report("?1004"), 1);

        for next in ["", "\r\n\n\nscrolled", "\x1b[?1049l\x1b[mback"] {
            let [ours, theirs] = [&mut screen, &mut viewer].map(|each| {
                trickle(each, next);
                let screen = each.parser.screen();
                (screen.state_formatted(), screen.alternate_screen(), screen.scrollback_len())
            });
            assert_eq!(ours, theirs);
        }
        viewer.parser.screen_mut().set_scrollback(SCROLLBACK);
        assert!(viewer.parser.screen().contents().starts_with("line 0\nline 1\n"));
    }

    #[test]
    fn a_size_that_is_taken_back_costs_nothing() {
        let mut screen = Screen::default();
        trickle(&mut screen, "\x1b[30;90Hfooter\x1b[H");
        let whole = screen.redraw();
        screen.resize(Size { cols: 40, rows: 10 });
        assert_ne!(screen.redraw(), whole);
        screen.resize(FIRST_SIZE);
        assert_eq!(screen.redraw(), whole);
    }

    #[test]
    fn any_size_and_an_endless_sequence_are_survived() {
        let mut screen = Screen::default();
        assert_eq!(screen.resize(Size { cols: u16::MAX, rows: 0 }), Size { cols: 1000, rows: 2 });
        let (output, mut shown) = (format!("\x1b]0;{}\x07after", "x".repeat(1 << 20)), Vec::new());
        screen.write(output.as_bytes(), &mut shown, &mut Vec::new());
        assert_eq!(shown, b"after");
    }
}
