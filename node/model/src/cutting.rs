//! Cutting text to a size, between characters.

use crate::Content;

/// Cuts a text to at most `bytes`, and says whether it was longer.
pub fn cut_text(text: &mut String, bytes: usize) -> bool {
    let was_longer = text.len() > bytes;
    text.truncate(text.floor_char_boundary(bytes));
    was_longer
}

impl Content {
    /// Cuts the text and the detail to at most `bytes` each, and says whether either was longer.
    pub fn cut_to(&mut self, bytes: usize) -> bool {
        let is_detail_cut = self.detail.as_mut().is_some_and(|detail| cut_text(detail, bytes));
        cut_text(&mut self.text, bytes) || is_detail_cut
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    #[test]
    fn text_and_detail_are_each_cut_between_characters() {
        let mut content =
            Content { detail: Some("aéé".into()), ..Content::new(Kind::Tool, "abc") };
        assert!(!content.cut_to(5));
        assert!(content.cut_to(4));
        assert_eq!((content.text.as_str(), content.detail.as_deref()), ("abc", Some("aé")));
        assert!(content.cut_to(2));
        assert_eq!((content.text.as_str(), content.detail.as_deref()), ("ab", Some("a")));
    }
}
