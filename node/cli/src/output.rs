//! Printing. Results go to stdout and all else to stderr, and no transcript can drive the terminal.

use std::fmt::Display;
use std::io::Write;

use console::{Alignment, Term, measure_text_width, pad_str, style};
use jiff::Timestamp;
use pan_model::api::Failure;
use pan_model::drives_terminal;
use serde::Serialize;

/// Prints a line of the result, which may be styled. Any other control in it is [`escaped`].
///
/// Styles can hide text, so what others wrote goes through [`safe`] or [`cell`] first.
pub fn line(text: impl Display) {
    exact_line(&only_styles(&text.to_string()));
}

/// Prints a line byte for byte. A reader that has had enough, as `head` does, ends the command.
pub fn exact_line(text: &str) {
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
    exact_line(&json_line(value));
}

/// JSON itself escapes only the first 32 controls.
fn json_line(value: &impl Serialize) -> String {
    escaped(&to_json(value))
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
    if !text.contains(drives_terminal) {
        return text.into();
    }
    // A sequence that is never closed must not swallow the lines after it.
    let plain = |text: &str| console::strip_ansi_codes(text).replace(drives_terminal, "");
    text.split('\n').map(plain).collect::<Vec<_>>().join("\n")
}

/// Text with nothing left out, and all that a terminal would obey written as in JSON: `\u001b`.
///
/// It is for what the user must judge, since [`safe`] drops whatever stands inside a sequence.
pub fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if drives_terminal(character) {
            shown.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// [`escaped`] text that keeps the sequences that set colour and weight.
fn only_styles(text: &str) -> String {
    let is_parameter = |character: char| character.is_ascii_digit() || character == ';';
    let mut parts = text.split('\x1b');
    let mut shown = escaped(parts.next().unwrap_or_default());
    for part in parts {
        let last = part.strip_prefix('[').map(|rest| rest.trim_start_matches(is_parameter));
        let is_style = last.is_some_and(|last| last.starts_with('m'));
        shown.push_str(if is_style { "\x1b" } else { "\\u001b" });
        shown.push_str(&escaped(part));
    }
    shown
}

/// [`safe`] text on one line.
pub fn cell(text: &str) -> String {
    safe(text).replace(['\n', '\t'], " ")
}

/// [`escaped`] text, set off from the lines around it.
pub fn quoted(text: &str) -> String {
    text.lines().map(|text| format!("  │ {}", escaped(text))).collect::<Vec<_>>().join("\n")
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

    #[test]
    fn an_open_sequence_hides_no_later_line() {
        assert_eq!(safe("one\x1b]0;open\ntwo\x1bPopen\nthree\n"), "one\ntwo\nthree\n");
    }

    #[test]
    fn json_escapes_all_that_a_terminal_obeys_and_reads_back_the_same() {
        let text = "\\\x1b\r\x7f\u{9b}\u{202e}\u{2066}é\n";
        let printed = json_line(&text);
        assert_eq!(printed, r#""\\\u001b\r\u007f\u009b\u202e\u2066é\n""#);
        assert_eq!(serde_json::from_str::<String>(&printed).unwrap(), text);
    }

    #[test]
    fn a_line_keeps_its_styles_and_no_other_control() {
        let styled = style("a\tb\n").black().on_white().on_bright().force_styling(true).to_string();
        assert_eq!(only_styles(&styled), styled);
        assert_eq!(
            only_styles("\x1b[2J\x1b[>4m\x1b]0;t\x07\r\u{9b}\u{202e}\x1b"),
            r"\u001b[2J\u001b[>4m\u001b]0;t\u0007\u000d\u009b\u202e\u001b"
        );
    }
}
