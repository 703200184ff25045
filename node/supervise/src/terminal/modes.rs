//! The modes that a program has set, of which the screen itself knows only some.

use std::collections::BTreeMap;

/// The private modes that can be asked about, and whether each starts on.
const KNOWN: [(u16, bool); 12] = [
    (1, false),
    (7, true),
    (25, true),
    (1000, false),
    (1002, false),
    (1003, false),
    (1004, false),
    (1006, false),
    (1007, false),
    (1049, false),
    (2004, false),
    (2026, false),
];
/// Those that the screen's own redraw leaves out: wrapping, focus reports and wheel as arrows.
const RESTORED: [u16; 3] = [7, 1004, 1007];

#[derive(Clone, Default)]
pub struct Modes {
    private: BTreeMap<u16, bool>,
    /// The sequences that last set the scrolling region, and each way of reporting keys.
    region: String,
    other_keys: String,
    key_flags: String,
}

impl Modes {
    pub fn notice(&mut self, sequence: &str) {
        match sequence.as_bytes() {
            b"\x1bc" => *self = Self::default(),
            [_, b'[', b'?', .., last @ (b'h' | b'l')] => {
                let numbers = sequence[3..sequence.len() - 1].split(';');
                let known = numbers.filter_map(known).map(|(mode, _)| (mode, *last == b'h'));
                self.private.extend(known);
            }
            [_, b'[', b'>', b'4', .., b'm'] => sequence.clone_into(&mut self.other_keys),
            [_, b'[', b'>' | b'=', .., b'u'] => sequence.clone_into(&mut self.key_flags),
            [_, b'[', b'<', .., b'u'] => self.key_flags.clear(),
            [_, b'[', rows @ .., b'r'] if rows.iter().all(|byte| (b'0'..=b';').contains(byte)) => {
                sequence.clone_into(&mut self.region);
            }
            _ => {}
        }
    }

    /// A change of size makes the whole screen scroll again.
    pub fn resized(&mut self) {
        self.region.clear();
    }

    /// 1 for a mode that is on, 2 for one that is off, and 0 for one that is not known.
    pub fn report(&self, mode: &str) -> u8 {
        let Some((mode, at_first)) = mode.strip_prefix('?').and_then(known) else { return 0 };
        if *self.private.get(&mode).unwrap_or(&at_first) { 1 } else { 2 }
    }

    /// What sets them in a new viewer. It may move the cursor.
    pub fn restore(&self) -> String {
        let set = self.private.iter().filter(|(mode, _)| RESTORED.contains(mode));
        let set =
            set.map(|(mode, &is_on)| format!("\x1b[?{mode}{}", if is_on { 'h' } else { 'l' }));
        set.chain([&self.region, &self.other_keys, &self.key_flags].map(String::clone)).collect()
    }
}

fn known(number: &str) -> Option<(u16, bool)> {
    KNOWN.into_iter().find(|(mode, _)| number.parse() == Ok(*mode))
}
