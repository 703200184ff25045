//! Splitting text into what is searched: words, the parts of identifiers and paths, and CJK pairs.

use pan_model::{Content, Kind};

/// How much of a tool's input or output is searchable, in bytes.
const TOOL_TEXT: usize = 2 << 10;
/// How much of a message is searchable, in bytes.
const MESSAGE_TEXT: usize = 1 << 20;
/// Longer runs are hashes and encoded data, of which the start is enough.
const MAX_WORD: usize = 64;

/// The texts of an item that are searchable.
pub fn searchable(item: &Content) -> impl Iterator<Item = &str> {
    let limit =
        if matches!(item.kind, Kind::Tool | Kind::Result) { TOOL_TEXT } else { MESSAGE_TEXT };
    [Some(&item.text), item.detail.as_ref()]
        .into_iter()
        .flatten()
        .map(move |text| &text[..text.floor_char_boundary(limit)])
}

/// An item's tokens, with a space after each.
pub fn of_item(item: &Content) -> String {
    let mut tokens = Tokens::default();
    searchable(item).for_each(|text| tokens.add(text));
    tokens.parts + &tokens.extra
}

/// An FTS5 query for the items that hold every word; `None` if the words have nothing to search for.
///
/// A word is a phrase of its parts, so `user_id` finds `userId`. With `prefix`, the last may be unfinished.
pub fn query(words: &str, prefix: bool) -> Option<String> {
    let mut terms = Vec::new();
    let mut words = words.split_whitespace().peekable();
    while let Some(word) = words.next() {
        let mut tokens = Tokens::default();
        tokens.add(word);
        let parts = tokens.parts.trim_end();
        let mut last = parts.rsplit(' ').next().unwrap_or_default().chars();
        // One CJK character is found as the start of a pair, or alone at the end of its run.
        let lone = last.next().is_some_and(is_cjk) && last.next().is_none();
        let star =
            if lone || prefix && words.peek().is_none() && parts.len() > 1 { "*" } else { "" };
        // Tokens hold no quotes, so nothing that the user typed is read as query syntax.
        if parts.contains(' ') && word.chars().all(|c| c.is_alphanumeric() && !is_cjk(c)) {
            terms.push(format!("(\"{parts}\"{star} OR \"{}\"{star})", tokens.extra.trim_end()));
        } else if !parts.is_empty() {
            terms.push(format!("\"{parts}\"{star}"));
        }
    }
    (!terms.is_empty()).then(|| terms.join(" AND "))
}

/// The start of a text on one line, with an ellipsis if there is more.
pub fn headline(text: &str, max_chars: usize) -> String {
    let spaced = text
        .split_whitespace()
        .enumerate()
        .flat_map(|(at, word)| (at > 0).then_some(' ').into_iter().chain(word.chars()));
    let mut chars = spaced.filter(|c| !c.is_control());
    let mut line: String = chars.by_ref().take(max_chars).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}

/// The stretch of an item around the first of `words` in it.
pub fn snippet(item: &Content, words: &str) -> String {
    const BEFORE: usize = 50;
    const CHARS: usize = 180;
    let mut tokens = Tokens::default();
    tokens.add(words);
    // Lowering only ASCII keeps offsets valid in the original.
    let lowered: Vec<_> = searchable(item).map(|text| (text, text.to_ascii_lowercase())).collect();
    let typed = words.to_ascii_lowercase();
    let needles = [typed.trim()]
        .into_iter()
        .chain(typed.split_whitespace())
        .chain(tokens.parts.split_whitespace());
    let found = needles.into_iter().find_map(|needle| {
        lowered.iter().find_map(|(text, lower)| Some((*text, lower.find(needle)?)))
    });
    let (text, at) = found.unwrap_or((&item.text, 0));
    let mut start = text.floor_char_boundary(at.saturating_sub(BEFORE));
    if start == 0 {
        return headline(text, CHARS);
    }
    start += text[start..at].find(char::is_whitespace).unwrap_or(0);
    format!("…{}", headline(&text[start..], CHARS))
}

#[derive(Default)]
struct Tokens {
    /// In the order of the text, so that phrases match.
    parts: String,
    /// Other ways in: an identifier without its humps, the last character of a CJK run.
    extra: String,
}

impl Tokens {
    fn add(&mut self, text: &str) {
        self.parts.reserve(text.len());
        for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
            if run.is_ascii() {
                self.add_word(run);
                continue;
            }
            let chars: Vec<_> = run.chars().collect();
            for script in chars.chunk_by(|&a, &b| is_cjk(a) == is_cjk(b)) {
                match script {
                    [first, .., last] if is_cjk(*first) => {
                        self.parts
                            .extend(script.windows(2).flat_map(|pair| [pair[0], pair[1], ' ']));
                        self.extra.extend([*last, ' ']);
                    }
                    _ => self.add_word(&String::from_iter(script)),
                }
            }
        }
    }

    fn add_word(&mut self, word: &str) {
        let word = &word[..word.floor_char_boundary(MAX_WORD)];
        if !word.bytes().any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii()) {
            self.parts.push_str(word);
            self.parts.push(' ');
            return;
        }
        let (mut previous, mut humps) = (None::<char>, false);
        let mut chars = word.chars().peekable();
        while let Some(c) = chars.next() {
            // A part begins at the `N` of `userName` and at the `S` of `HTTPServer`.
            let ends_capitals = chars.peek().is_some_and(|next| next.is_lowercase());
            if c.is_uppercase()
                && previous.is_some_and(|previous| !previous.is_uppercase() || ends_capitals)
            {
                self.parts.push(' ');
                humps = true;
            }
            self.parts.extend(c.to_lowercase());
            previous = Some(c);
        }
        self.parts.push(' ');
        if humps {
            self.extra.extend(word.chars().flat_map(char::to_lowercase).chain([' ']));
        }
    }
}

fn is_cjk(c: char) -> bool {
    matches!(c, '\u{3005}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(text: &str) -> String {
        of_item(&Content::new(Kind::User, text))
    }

    #[test]
    fn identifiers_paths_and_cjk_are_split() {
        assert_eq!(
            tokens("parseHTTPBody src/user_id.rs"),
            "parse http body src user id rs parsehttpbody "
        );
        assert_eq!(tokens("Über 東京都x"), "über 東京 京都 x 都 ");
    }

    #[test]
    fn typed_text_is_never_query_syntax() {
        assert_eq!(query("a\" OR (b* NEAR:", false).unwrap(), r#""a" AND "or" AND "b" AND "near""#);
        assert_eq!(query("userId", true).unwrap(), r#"("user id"* OR "userid"*)"#);
        assert_eq!(query(" \"* ", true), None);
    }

    #[test]
    fn a_snippet_shows_the_match_in_a_long_text() {
        let text = format!("{}\nthe Needle\x1b here", "é word ".repeat(100));
        let snippet = snippet(&Content::new(Kind::User, text), "needle");
        assert!(snippet.starts_with('…') && snippet.ends_with("word the Needle here"), "{snippet}");
    }
}
