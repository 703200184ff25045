//! Cutting output into text and whole escape sequences, however reads have split it.
//!
//! Nothing is given out in part, not even a character, so a viewer can join between any two pieces.

/// A longer sequence is dropped. It leaves room for a copy to the clipboard.
const MAX_SEQUENCE: usize = 256 << 10;
const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
/// CAN and SUB, which abandon a sequence.
const CANCELS: [u8; 2] = [0x18, 0x1a];

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// Characters, and controls of one byte.
    Text(&'a [u8]),
    /// From its ESC to its last byte.
    Sequence(&'a [u8]),
}

#[derive(Default)]
pub struct Scanner {
    state: State,
    held: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Text,
    Escape,
    Intermediate,
    Control,
    String,
    StringEscape,
}

impl Scanner {
    pub fn scan(&mut self, bytes: &[u8], mut take: impl FnMut(Piece<'_>)) {
        bytes.iter().for_each(|&byte| self.step(byte, &mut take));
        if self.state == State::Text {
            let last = self.held.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
            let is_cut = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
            let whole = self.held.len() - if is_cut { last.len() } else { 0 };
            take(Piece::Text(&self.held[..whole]));
            self.held = self.held.split_off(whole);
        }
    }

    fn step(&mut self, byte: u8, take: &mut impl FnMut(Piece<'_>)) {
        let state = match (self.state, byte) {
            (State::Text, ESC) => {
                take(Piece::Text(&self.held));
                return self.begin();
            }
            (State::Text, _) => return self.held.push(byte),
            (State::String, ESC) => State::StringEscape,
            (_, ESC) => return self.begin(),
            (_, byte) if CANCELS.contains(&byte) => {
                self.state = State::Text;
                return self.held.clear();
            }
            (State::String, BEL) | (State::StringEscape, b'\\') => State::Text,
            (State::String, _) => State::String,
            (State::StringEscape, _) => {
                self.begin();
                return self.step(byte, take);
            }
            (_, ..0x20) => return take(Piece::Text(&[byte])),
            (State::Escape, b'[') | (State::Control, ..0x40 | 0x7f..) => State::Control,
            (State::Escape, b']' | b'P' | b'X' | b'^' | b'_') => State::String,
            (State::Escape | State::Intermediate, ..0x30) => State::Intermediate,
            (State::Escape | State::Intermediate, 0x7f..) => return,
            _ => State::Text,
        };
        self.state = state;
        if self.held.len() < MAX_SEQUENCE {
            self.held.push(byte);
        }
        if state == State::Text {
            if self.held.len() < MAX_SEQUENCE {
                take(Piece::Sequence(&self.held));
            }
            self.held.clear();
        }
    }

    fn begin(&mut self) {
        self.state = State::Escape;
        self.held.clear();
        self.held.push(ESC);
    }
}
