//! What programs ask of their terminal.
//!
//! The node answers as a plain, dark xterm would, and no viewer sees the question. So each gets one
//! answer or, where the feature is missing, none, whoever is looking.

use super::modes::Modes;

const FOREGROUND: &str = "rgb:e5e5/e5e5/e5e5";
const BACKGROUND: &str = "rgb:0000/0000/0000";

/// The answer, which may be empty, if the sequence is a query.
pub fn answer(sequence: &str, screen: &vt100::Screen, modes: &Modes) -> Option<String> {
    let (kind, body) = sequence.split_at_checked(2)?;
    match kind {
        "\x1b[" => control(body, screen, modes),
        "\x1b]" => command(body),
        "\x1bP" if body.starts_with("$q") => Some("\x1bP0$r\x1b\\".into()),
        // Capabilities, pictures and what is meant for a multiplexer, none of which a redraw could repeat.
        "\x1bP" | "\x1b_" => Some(String::new()),
        "\x1bZ" => control("c", screen, modes),
        _ => None,
    }
}

fn control(body: &str, screen: &vt100::Screen, modes: &Modes) -> Option<String> {
    let ((rows, cols), (row, col)) = (screen.size(), screen.cursor_position());
    let cursor = || format!("{};{}R", row + 1, col.min(cols.get() - 1) + 1);
    let answer = match body {
        "c" | "0c" => "?62;22c".into(),
        ">c" | ">0c" => ">1;10;0c".into(),
        ">q" | ">0q" => return Some("\x1bP>|pan\x1b\\".into()),
        "5n" => "0n".into(),
        "6n" => cursor(),
        "?6n" => format!("?{}", cursor()),
        "?996n" => "?997;1n".into(),
        "18t" => format!("8;{rows};{cols}t"),
        _ => match (body.strip_suffix("$p"), body.as_bytes()) {
            (Some(mode), _) => format!("{mode};{}$y", modes.report(mode)),
            (_, [b'=', .., b'c'] | [b'?', .., b'n' | b'u' | b'm' | b'S']) => {
                return Some(String::new());
            }
            // Windows are the viewers' own: they are not measured, moved or resized, and only titles are stacked.
            (_, [.., b't']) if !body.starts_with("22") && !body.starts_with("23") => {
                return Some(String::new());
            }
            _ => return None,
        },
    };
    Some(format!("\x1b[{answer}"))
}

fn command(body: &str) -> Option<String> {
    let (body, end) = match body.strip_suffix('\x07') {
        Some(body) => (body, "\x07"),
        None => (body.strip_suffix("\x1b\\")?, "\x1b\\"),
    };
    let (number, rest) = body.split_once(';')?;
    let colour = match (number, rest) {
        ("10" | "12", "?") => FOREGROUND,
        ("11", "?") => BACKGROUND,
        ("0" | "1" | "2" | "7" | "8" | "9", _) => return None,
        // Such as the palette, the clipboard and notifications.
        _ if rest.contains('?') || number == "1337" => return Some(String::new()),
        _ => return None,
    };
    Some(format!("\x1b]{number};{colour}{end}"))
}
