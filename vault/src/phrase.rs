//! The recovery phrase: 24 words from which a member's keys follow, read as forgivingly as is safe.

use std::fmt;

use bip39::{Language, Mnemonic};
use ed25519_dalek::SigningKey;
use zeroize::Zeroizing;

use crate::{Identity, MachineId};

/// The secret of a member that lives on paper.
pub struct Phrase(Mnemonic);

/// Why some text is not a phrase. Positions count from 1.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Mistyped {
    #[error("a recovery phrase has {} words, and this has {found}", Phrase::WORDS)]
    Count { found: usize },
    #[error("{}", list(.0, "is not one of a phrase's words: it is probably", "; "))]
    Unknown(Vec<Slip>),
    #[error("the words do not add up, so one is wrong or out of place{}", suspects(.0))]
    Checksum(Vec<Slip>),
}

/// A word as it was typed, and what was likely meant.
#[derive(Debug, PartialEq)]
pub struct Slip {
    pub position: usize,
    pub typed: String,
    pub likely: &'static str,
}

impl Phrase {
    /// How many words a phrase has.
    pub const WORDS: usize = 24;

    /// A new phrase.
    pub fn generate() -> Self {
        let entropy = Zeroizing::new(rand::random::<[u8; 32]>());
        Self(Mnemonic::from_entropy(&*entropy).expect("256 bits make 24 words"))
    }

    /// The words of some text, without its numbering, punctuation and line breaks.
    pub fn split(text: &str) -> impl Iterator<Item = &str> {
        text.split(|it: char| !it.is_alphanumeric())
            .map(|word| word.trim_start_matches(char::is_numeric))
            .filter(|word| !word.is_empty())
    }

    /// Reads a phrase in any letter case.
    pub fn parse(text: &str) -> Result<Self, Mistyped> {
        let text = Zeroizing::new(text.to_lowercase());
        let words: Vec<&str> = Self::split(&text).collect();
        if words.len() != Self::WORDS {
            return Err(Mistyped::Count { found: words.len() });
        }
        if let Some(phrase) = Self::of(&words) {
            return Ok(phrase);
        }
        let mends = |at: usize, likely| {
            Self::of(&[&words[..at], &[likely], &words[at + 1..]].concat()).is_some()
        };
        let slip = |at: usize, likely| Slip { position: at + 1, typed: words[at].into(), likely };
        let distance = |at: usize, word| strsim::osa_distance(words[at], word);
        let known = || Language::English.word_list().iter().copied();
        let unknown: Vec<_> = (0..Self::WORDS)
            .filter(|&at| Language::English.find_word(words[at]).is_none())
            .filter_map(|at| {
                // Of words that are equally near, the checksum tells which was meant.
                let rank = |&word: &&'static str| match distance(at, word) {
                    near @ ..=2 => (!mends(at, word), near),
                    far => (true, far),
                };
                Some(slip(at, known().min_by_key(rank)?))
            })
            .collect();
        if !unknown.is_empty() {
            return Err(Mistyped::Unknown(unknown));
        }
        let neighbours = (0..Self::WORDS).flat_map(|at| known().map(move |word| (at, word)));
        let mending = neighbours.filter(|&(at, word)| distance(at, word) == 1 && mends(at, word));
        Err(Mistyped::Checksum(mending.map(|(at, word)| slip(at, word)).collect()))
    }

    /// The words, with a space between each two.
    pub fn reveal(&self) -> String {
        self.0.to_string()
    }

    /// The member that it stands for.
    pub fn member(&self) -> MachineId {
        self.identity().machine()
    }

    pub(crate) fn identity(&self) -> Identity {
        let entropy = Zeroizing::new(self.0.to_entropy());
        let derive = |context| Zeroizing::new(blake3::derive_key(context, &entropy));
        let prefix = bech32::Hrp::parse_unchecked("AGE-SECRET-KEY-PQ-");
        let line = bech32::encode_upper::<bech32::Bech32>(prefix, &*derive("pan phrase age key"));
        let unwrapping = line.ok().and_then(|line| Zeroizing::new(line).parse().ok());
        Identity {
            signing: SigningKey::from_bytes(&derive("pan phrase signing key")),
            unwrapping: unwrapping.expect("any 32 bytes are an age identity"),
        }
    }

    fn of(words: &[&str]) -> Option<Self> {
        let text = Zeroizing::new(words.join(" "));
        Mnemonic::parse_in_normalized(Language::English, &text).ok().map(Self)
    }
}

impl fmt::Debug for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Phrase({:?})", self.member())
    }
}

fn list(slips: &[Slip], verdict: &str, between: &str) -> String {
    let describe = |Slip { position, typed, likely }: &Slip| {
        format!("word {position}, {typed:?}, {verdict} {likely:?}")
    };
    slips.iter().map(describe).collect::<Vec<_>>().join(between)
}

fn suspects(slips: &[Slip]) -> String {
    if slips.is_empty() { String::new() } else { format!(": {}", list(slips, "may be", ", or ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The published test vector for 32 bytes of 0x80.
    const WORDS: &str = "letter advice cage absurd amount doctor acoustic avoid letter advice cage absurd \
        amount doctor acoustic avoid letter advice cage absurd amount doctor acoustic bless";

    #[test]
    fn case_numbering_and_line_breaks_do_not_matter() {
        let keys = |text: &str| {
            let identity = Phrase::parse(text).unwrap().identity();
            (identity.machine(), identity.unwrapping.to_public())
        };
        let styles: [fn((usize, &str)) -> String; 3] = [
            |(at, word)| format!("{}. {}\r\n", at + 1, word.to_uppercase()),
            |(at, word)| format!("({at}){word},\t"),
            |(at, word)| format!("{at}{word}\u{a0}\n\n"),
        ];
        for style in styles {
            let text: String = WORDS.split(' ').enumerate().map(style).collect();
            assert_eq!(keys(&text), keys(WORDS));
        }
        assert_ne!(keys(&Phrase::generate().reveal()), keys(WORDS));
    }

    #[test]
    fn a_mistyped_word_is_named_with_the_likely_one() {
        let error = |from, to| Phrase::parse(&WORDS.replacen(from, to, 1)).unwrap_err().to_string();
        assert_eq!(
            error("doctor", "dcotor"),
            r#"word 6, "dcotor", is not one of a phrase's words: it is probably "doctor""#
        );
        assert!(error("cage", "cagr").ends_with(r#"probably "cage""#));
        assert!(error("amount", "am0unt").starts_with(r#"word 5, "am0unt""#));
        assert!(error("cage", "cake").contains(r#"word 3, "cake", may be "cage""#));
        assert_eq!(error("bless", ""), "a recovery phrase has 24 words, and this has 23");
    }
}
