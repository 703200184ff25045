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
    /// `odd` is the first word that no phrase has, as when two have run together.
    #[error("a recovery phrase has {} words, and this has {found}{}", Phrase::WORDS, look_at(.odd))]
    Count { found: usize, odd: Option<String> },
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

    /// The words of some text, without its heading, numbering, punctuation and line breaks. If
    /// each has its own number they come in that order, as when a card's two columns are read across.
    pub fn split(text: &str) -> Vec<&str> {
        let (mut words, mut number) = (Vec::new(), None);
        for piece in text.split(|it: char| !it.is_alphanumeric()) {
            let word = piece.trim_start_matches(char::is_numeric);
            number = piece[..piece.len() - word.len()].parse::<usize>().ok().or(number);
            if !word.is_empty() {
                words.push((number.take(), word));
            }
        }
        let mut numbered = Vec::from_iter(words.iter().filter_map(|&(at, word)| Some((at?, word))));
        numbered.sort_unstable();
        if numbered.iter().map(|&(at, _)| at).eq(1..=Self::WORDS) {
            return numbered.into_iter().map(|(_, word)| word).collect();
        }
        // One word before the first number is no heading: the numbers may follow their words.
        let heading = words.iter().position(|&(at, _)| at == Some(1)).filter(|&words| words > 1);
        words.into_iter().skip(heading.unwrap_or(0)).map(|(_, word)| word).collect()
    }

    /// Reads a phrase in any letter case. A word's first four letters will do for it.
    pub fn parse(text: &str) -> Result<Self, Mistyped> {
        let text = Zeroizing::new(Self::split(text).join(" ")).to_ascii_lowercase();
        let text = Zeroizing::new(text);
        // No two words share their first four letters.
        let whole = |typed| {
            let word = Language::English.words_by_prefix_iter(typed).next();
            word.filter(|_| str::len(typed) >= 4).unwrap_or(typed)
        };
        let words = Vec::from_iter(text.split_whitespace().map(whole));
        if words.len() != Self::WORDS {
            let odd = words.iter().find(|word| Language::English.find_word(word).is_none());
            return Err(Mistyped::Count { found: words.len(), odd: odd.map(|&it| it.into()) });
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

fn look_at(odd: &Option<String>) -> String {
    odd.as_ref().map(|word| format!(": look at {word:?}")).unwrap_or_default()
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
        type Style = fn((usize, &str)) -> String;
        let styles: [Style; 7] = [
            |(at, word)| format!("{}. {}\r\n", at + 1, word.to_uppercase()),
            |(at, word)| format!("({at}){word},\t"),
            |(at, word)| format!("{word} {}\n", at + 1),
            |(at, word)| format!("Word {:02}: {word}\n", at + 1),
            |(at, word)| {
                if at % 4 == 0 { format!("\n{}) {word}", at / 4 + 1) } else { format!("-{word}") }
            },
            |(_, word)| format!("{word:.4} "),
            |(at, word)| format!("{at}{word}\u{a0}\n\n"),
        ];
        for style in styles {
            let text: String = WORDS.split(' ').enumerate().map(style).collect();
            assert_eq!(keys(&text), keys(WORDS));
        }
        let words = Vec::from_iter(WORDS.split(' '));
        let row =
            |at: usize| format!("{}. {}  {}. {}\n", at + 1, words[at], at + 13, words[at + 12]);
        let card = format!("My pan phrase\n{}Keep it safe!", String::from_iter((0..12).map(row)));
        assert_eq!(keys(&card), keys(WORDS));
        assert_eq!(Phrase::split("My pan phrase\n1. letter 2. advice"), ["letter", "advice"]);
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
        assert!(error("cage ", "cage").ends_with(r#"has 23: look at "cageabsurd""#));
    }
}
