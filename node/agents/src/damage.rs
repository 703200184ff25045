//! Finding the whole records in a line that is not one record, in time linear in its length.

use serde_json::value::RawValue;

/// What a timeline says in place of damage.
pub const DAMAGED: &str = "A damaged record cannot be shown. Its bytes are kept.";

/// A stretch of a damaged line.
#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Record(&'a str),
    Damage,
}

/// The line's whole records in order, with one [`Piece::Damage`] where the first bytes that are no
/// record lie.
pub fn pieces(line: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut damage = None;
    for (index, mut rest) in line.split('\0').enumerate() {
        if index > 0 {
            damage.get_or_insert(pieces.len());
        }
        while let Some((record, after)) = first_record(rest) {
            pieces.push(Piece::Record(record));
            rest = after;
        }
        if !rest.trim_ascii().is_empty() {
            damage.get_or_insert(pieces.len());
            pieces.extend(last_record(rest).map(Piece::Record));
        }
    }
    if let Some(index) = damage {
        pieces.insert(index, Piece::Damage);
    }
    pieces
}

fn first_record(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_ascii_start();
    if !text.starts_with('{') {
        return None;
    }
    let record: &RawValue = serde_json::Deserializer::from_str(text).into_iter().next()?.ok()?;
    text.split_at_checked(record.get().len())
}

/// Reads backwards, as nothing says whether the torn record before it ends inside a string.
fn last_record(text: &str) -> Option<&str> {
    let text = text.trim_ascii_end();
    let bytes = text.strip_suffix('}')?.as_bytes();
    let (mut depth, mut in_string) = (1usize, false);
    for (index, byte) in bytes.iter().enumerate().rev() {
        match byte {
            b'"' => {
                let backslashes = bytes[..index].iter().rev().take_while(|byte| **byte == b'\\');
                in_string ^= backslashes.count() % 2 == 0;
            }
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth > 1 => depth -= 1,
            b'{' if !in_string => return first_record(&text[index..]).map(|(record, _)| record),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: &str = r#"{"a":{"b":"} \" \\"},"c":"{"}"#;

    #[test]
    fn t3_a_record_is_found_wherever_the_one_before_was_torn() {
        for cut in 1..WHOLE.len() {
            let line = format!("{}{WHOLE}", &WHOLE[..cut]);
            assert_eq!(pieces(&line), [Piece::Damage, Piece::Record(WHOLE)], "{line}");
        }
    }

    #[test]
    fn t1_records_on_both_sides_of_nuls_are_found() {
        let line = format!("{WHOLE}\0\0\0{WHOLE}\0");
        assert_eq!(pieces(&line), [Piece::Record(WHOLE), Piece::Damage, Piece::Record(WHOLE)]);
    }

    #[test]
    fn a_missing_line_feed_is_no_damage() {
        assert_eq!(pieces(&WHOLE.repeat(2)), [Piece::Record(WHOLE), Piece::Record(WHOLE)]);
    }
}
