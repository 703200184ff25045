//! Turning what an agent writes to its standard error into text that cannot control a terminal.

use pan_model::drives_terminal;

use super::scanner::{Piece, Scanner};

#[derive(Default)]
pub struct PlainText(Scanner);

impl PlainText {
    pub fn write(&mut self, bytes: &[u8], shown: &mut Vec<u8>) {
        self.0.scan(bytes, |piece| {
            let Piece::Text(text) = piece else { return };
            for character in String::from_utf8_lossy(text).chars() {
                if character == '\n' {
                    shown.extend(b"\r\n");
                } else if !drives_terminal(character) {
                    shown.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
                }
            }
        });
        // A stray escape must not swallow the lines after it.
        if bytes.ends_with(b"\n") {
            self.0 = Scanner::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_is_shown() {
        let (mut text, mut shown) = (PlainText::default(), Vec::new());
        for byte in "\x1b[31mréd\x1b]52;c;eA==\x07\u{9b}\x08\r\n\x1b]0;open\nnext\n".bytes() {
            text.write(&[byte], &mut shown);
        }
        assert_eq!(String::from_utf8(shown).unwrap(), "réd\r\nnext\r\n");
    }

    #[test]
    fn the_direction_of_writing_cannot_be_overridden() {
        let mut shown = Vec::new();
        PlainText::default().write("a\u{202e}b\u{2066}\tc".as_bytes(), &mut shown);
        assert_eq!(shown, b"ab\tc");
    }
}
