//! Printing. Results go to stdout and all else to stderr, and no transcript can drive the terminal.

use std::fmt::Display;
use std::io::Write;

use console::{Alignment, Term, measure_text_width, pad_str, style};
use jiff::Timestamp;
use pan_model::api::Failure;
use serde::Serialize;

/// Prints a line of the result. A reader that has had enough, as `head` does, ends the command.
pub fn line(text: impl Display) {
    if let Err(error) = std::io::stdout().write_all(format!("{text}\n").as_bytes()) {
        let is_enough = error.kind() == std::io::ErrorKind::BrokenPipe;
        if !is_enough {
            failure(&Failure::new(format!("Cannot write the output: {error}.")));
        }
        std::process::exit(i32::from(!is_enough));
    }
}

/// Prints a result as JSON, or else as `human` does.
pub fn result<T: Serialize>(as_json: bool, value: &T, human: impl FnOnce(&T)) {
    if as_json { json(value) } else { human(value) }
}

/// Prints one JSON value on one line.
pub fn json(value: &impl Serialize) {
    // JSON escapes only the first 32 controls, and terminals obey some of the others too.
    let text = to_json(value);
    if !text.contains(char::is_control) {
        return line(text);
    }
    line(
        text.chars()
            .map(|c| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
            .collect::<String>(),
    );
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the API's types are plain data with text keys")
}

/// Tells the user something that is no part of the result.
pub fn remark(text: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", safe(text.as_ref()));
}

pub fn failure(failure: &Failure) {
    let mut stderr = std::io::stderr();
    let _ = writeln!(
        stderr,
        "{} {}",
        style("Error:").red().bold().for_stderr(),
        safe(&failure.message)
    );
    if let Some(hint) = &failure.hint {
        let _ = writeln!(stderr, "{} {}", style("Hint:").cyan().for_stderr(), safe(hint));
    }
}

/// Text without terminal escapes, controls or overrides of direction; tabs and line feeds stay.
pub fn safe(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.contains(is_unsafe) {
        console::strip_ansi_codes(text).replace(is_unsafe, "")
    } else {
        text.into()
    }
}

/// [`safe`] text on one line.
pub fn cell(text: &str) -> String {
    safe(text).replace(['\n', '\t'], " ")
}

/// Prints a value after its label.
pub fn field(name: &str, value: String) {
    line(format!("{} {value}", style(format!("{name:<13}")).dim()));
}

/// Prints rows in columns under a heading. On a terminal, the last column is cut to fit.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<_> = [heading.map(String::from)]
        .into_iter()
        .chain(rows)
        .map(|row| row.map(|text| cell(&text)))
        .collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    for (number, row) in rows.iter().enumerate() {
        let cells: Vec<_> = row
            .iter()
            .zip(widths)
            .map(|(text, width)| pad_str(text, width, Alignment::Left, None))
            .collect();
        let text = fit(cells.join("  ").trim_end());
        if number == 0 { line(style(text).dim()) } else { line(text) }
    }
}

/// Cuts a line to the terminal's width, if stdout is one.
pub fn fit(text: &str) -> String {
    let width =
        Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| usize::from(columns));
    if measure_text_width(text) > width { clip(text, width) } else { text.into() }
}

/// Cuts text to a width.
pub fn clip(text: &str, width: usize) -> String {
    console::truncate_str(text, width, "…").into()
}

/// How long ago a time was, roughly.
pub fn ago(at: Timestamp) -> String {
    match Timestamp::now().as_second() - at.as_second() {
        ..5 => "just now".into(),
        seconds @ ..60 => format!("{seconds} s ago"),
        seconds @ ..3600 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds @ ..5_184_000 => format!("{} days ago", seconds / 86_400),
        _ => at.to_zoned_datetime(jiff::tz::TimeZone::system()).date().to_string(),
    }
}

/// A number with its noun.
pub fn count(number: u32, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_drive_the_terminal() {
        assert_eq!(safe("a\x1b[31mb\x07\r\u{9b}\u{202e}\tc\n"), "ab\tc\n");
        assert!(!safe("\x1b]52;c;aGk=\x07\x1bP+q\x1b\\").contains(char::is_control));
    }
}
