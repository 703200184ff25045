//! Names for agents, conversations and records.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Position;

/// Text that is not the kind of name it was given as.
#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct BadId {
    pub(crate) text: String,
    pub(crate) expected: &'static str,
}

/// Serialises a type as the text of its `Display` and `FromStr`.
macro_rules! as_text {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(from)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use as_text;

/// A coding agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Harness {
    ClaudeCode,
    Codex,
    Pi,
    #[serde(rename = "opencode")]
    OpenCode,
}

impl Harness {
    /// Every agent that pan knows.
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::Pi, Self::OpenCode];

    /// The name in flags and JSON.
    pub fn flag(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::OpenCode => "opencode",
        }
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Pi => "Pi",
            Self::OpenCode => "OpenCode",
        })
    }
}

impl FromStr for Harness {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        Self::ALL
            .into_iter()
            .find(|harness| harness.flag() == text)
            .ok_or_else(|| BadId { text: text.into(), expected: "an agent that pan knows" })
    }
}

/// The vault scope of the conversation that began as this session, the same on every machine.
pub fn conversation_scope(harness: Harness, first_session_id: &str) -> [u8; 16] {
    let name = format!("{}/{first_session_id}", harness.flag());
    prefix(blake3::derive_key("pan conversation scope", name.as_bytes()))
}

/// A conversation's name on every machine.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, TS)]
#[ts(type = "string")]
pub struct ConversationId(u64);

impl ConversationId {
    /// The id of the conversation that a scope began with.
    pub fn root(scope: [u8; 16]) -> Self {
        Self(u64::from_be_bytes(prefix(scope)))
    }

    /// The id of the fork whose first record of its own ends at `first`.
    pub fn fork(scope: [u8; 16], first: Position) -> Self {
        let name = [scope, first.hash].concat();
        Self(u64::from_be_bytes(prefix(blake3::derive_key("pan fork id", &name))))
    }
}

impl fmt::Display for ConversationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for ConversationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for ConversationId {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        digits(text, 16).filter(|_| text.len() == 16).map(Self).ok_or_else(|| BadId {
            text: text.into(),
            expected: "a conversation id, which has 16 hexadecimal digits",
        })
    }
}

as_text!(ConversationId);

/// A random name for a session or a snapshot, by which other records refer to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub i64);

/// A number in digits alone, without the sign that `from_str_radix` allows.
pub(crate) fn digits(text: &str, radix: u32) -> Option<u64> {
    u64::from_str_radix(text, radix).ok().filter(|_| !text.starts_with('+'))
}

pub(crate) fn prefix<const LONG: usize, const SHORT: usize>(bytes: [u8; LONG]) -> [u8; SHORT] {
    std::array::from_fn(|at| bytes[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conversation_id_is_sixteen_digits_and_a_refusal_says_so() {
        let id = "0123456789abcdef";
        assert_eq!(id.parse::<ConversationId>().unwrap().to_string(), id);
        for text in ["", "0123", "+123456789abcdef", "0123456789abcdef0", "éééééééé"] {
            let refusal = text.parse::<ConversationId>().unwrap_err().to_string();
            assert!(refusal.contains("16 hexadecimal digits"), "{refusal}");
        }
    }
}
