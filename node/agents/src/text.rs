//! Turning what agents write into text for a person.

use crate::json::Json;

const LINE_CHARS: usize = 200;
const NAME_BYTES: usize = 512;
/// Deeper values are left as JSON, which bounds both the stack and the passes over the text.
const OUTLINE_DEPTH: usize = 4;

/// Whether a record's value can be the name of a model, a branch or the like: short, on one line,
/// and not to be taken for a flag.
pub fn is_name(text: &str) -> bool {
    (1..NAME_BYTES).contains(&text.len())
        && !text.starts_with('-')
        && !text.contains(char::is_control)
}

/// The first line that says something, with an ellipsis if there is more.
pub fn one_line(text: &str) -> String {
    let text = text.trim();
    let line = text.lines().next().unwrap_or_default().trim_end();
    let line = line.char_indices().nth(LINE_CHARS).map_or(line, |(end, _)| &line[..end]);
    if line.len() < text.len() { format!("{line} …") } else { line.to_owned() }
}

/// An item's text without the blank around it. Its first line keeps its indentation.
pub fn trimmed(text: &str) -> &str {
    text.trim_start_matches('\n').trim_end()
}

/// What the first `<tag>` holds, up to its last closing tag.
pub fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>")).map_or(rest, |(inside, _)| inside))
}

/// The text without any of these elements at its start or end. One in the middle is the writer's
/// own.
pub fn without_elements<'a>(mut text: &'a str, elements: &[(&str, &str)]) -> &'a str {
    while let Some(rest) = elements
        .iter()
        .find_map(|(open, close)| Some(text.trim_start().strip_prefix(open)?.split_once(close)?.1))
    {
        text = rest;
    }
    while let Some(rest) = elements
        .iter()
        .find_map(|(open, close)| Some(text.trim_end().strip_suffix(close)?.rsplit_once(open)?.0))
    {
        text = rest;
    }
    text
}

/// The text without a terminal's colour and cursor sequences.
pub fn without_escapes(text: &str) -> String {
    if memchr::memchr(0x1b, text.as_bytes()).is_none() {
        return text.to_owned();
    }
    let mut parts = text.split("\x1b[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c| matches!(c, ' '..='?'));
        plain.push_str(rest.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(rest));
    }
    plain
}

/// Adds a paragraph to `text`, unless it is empty.
pub fn append(text: &mut String, more: &str) {
    if !text.is_empty() && !more.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.push_str(more);
}

/// Any value as `key: value` lines, nested by indentation.
pub fn outline(value: Json<'_>) -> String {
    let mut text = String::new();
    write_outline(&mut text, value, 0);
    text.trim_start().to_owned()
}

fn write_outline(text: &mut String, value: Json<'_>, depth: usize) {
    let mut nest = |label: &str, value| {
        text.extend(["\n", &"  ".repeat(depth), label]);
        write_outline(text, value, depth + 1);
    };
    if value.is_object() && depth < OUTLINE_DEPTH {
        for (key, value) in value.entries().into_iter().filter(|(_, value)| value.exists()) {
            nest(&format!("{}:", key.text()), value);
        }
    } else if value.is_list() && depth < OUTLINE_DEPTH {
        value.list().into_iter().for_each(|element| nest("-", element));
    } else if value.is_string() {
        text.extend([" ", &value.text()]);
    } else if value.exists() {
        text.extend([" ", value.raw()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn t2_a_long_line_is_cut_between_characters() {
        assert_eq!(one_line(&"😀".repeat(300)), format!("{} …", "😀".repeat(200)));
        assert_eq!(one_line("\n a\r\nb"), "a …");
    }

    #[test]
    fn only_elements_at_the_ends_are_stripped() {
        let text = "<r>1</r>\n<r>2</r>say <r>3</r> now<r>4</r>\n";
        assert_eq!(without_elements(text, &[("<r>", "</r>")]), "say <r>3</r> now");
    }

    #[test]
    fn colours_are_stripped() {
        assert_eq!(without_escapes("\x1b[1;31mred\x1b[0m é\x1b["), "red é");
    }

    #[test]
    fn an_outline_nests_by_indentation() {
        let value = Json::parse(r#"{"a":"x","b":[1,true],"c":{"d":"y"},"e":null}"#).unwrap();
        assert_eq!(outline(value), "a: x\nb:\n  - 1\n  - true\nc:\n  d: y");
    }
}
