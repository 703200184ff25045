//! Invitation codes, and what is left of each one's time and attempts.
//!
//! A code is a public tag, by which the joiner finds the inviter, and a secret drawn apart from it.

use std::collections::VecDeque;
use std::fmt;
use std::time::{Duration, SystemTime};

use pan_vault::Role;

use crate::wire::Reason;

pub const EXAMPLE: &str = "7KM-4XQ-9FT";
pub const LIFETIME: Duration = Duration::from_secs(600);
const ATTEMPTS: u8 = 3;
/// How many earlier codes are kept, to tell whoever tries one what became of it.
const KEPT: usize = 8;
/// Crockford's, which has no letter that looks like another or like a digit.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

#[derive(Clone, Copy, PartialEq)]
pub struct Code([char; 9]);

/// This machine's invitations. Only the newest can be open.
#[derive(Default)]
pub struct Invitations(VecDeque<Issued>);

struct Issued {
    code: Code,
    role: Role,
    /// The wall clock, because the monotonic one stands still while the machine sleeps.
    at: SystemTime,
    attempts: u8,
    ended: Option<Reason>,
}

impl Code {
    /// Reads a code whatever its case, spaces and dashes.
    pub fn parse(text: &str) -> Option<Self> {
        let is_filler = |it: &char| it.is_whitespace() || ['-', '‐', '‑', '–', '—'].contains(it);
        let symbols =
            text.chars().filter(|it| !is_filler(it)).map(|it| match it.to_ascii_uppercase() {
                'O' => Some('0'),
                'I' | 'L' => Some('1'),
                it => ALPHABET.contains(&it.try_into().ok()?).then_some(it),
            });
        symbols.collect::<Option<Vec<_>>>()?.try_into().ok().map(Self)
    }

    /// The part that may be announced.
    pub fn tag(&self) -> String {
        self.0[..3].iter().collect()
    }

    fn random() -> Self {
        Self(rand::random::<[u8; 9]>().map(|byte| ALPHABET[usize::from(byte % 32)].into()))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.chunks(3).map(String::from_iter).collect::<Vec<_>>().join("-"))
    }
}

impl Invitations {
    /// Makes a code for a machine in that role, and ends the one before it.
    pub fn issue(&mut self, role: Role, now: SystemTime) -> Code {
        let code = loop {
            let code = Code::random();
            if self.0.iter().all(|issued| issued.code.tag() != code.tag()) {
                break code;
            }
        };
        if let Some(last) = self.0.front_mut() {
            last.ended.get_or_insert(Reason::ExpiredCode);
        }
        self.0.push_front(Issued { code, role, at: now, attempts: ATTEMPTS, ended: None });
        self.0.truncate(KEPT);
        code
    }

    pub fn issued(&self, code: Code) -> bool {
        self.0.iter().any(|issued| issued.code == code)
    }

    /// The tags to announce. They outlast their codes, so that a late joiner is told why it failed.
    pub fn tags(&self, now: SystemTime) -> Vec<String> {
        let recent = self.0.iter().filter(|issued| issued.age(now) < 2 * LIFETIME);
        recent.map(|issued| issued.code.tag()).collect()
    }

    /// Spends an attempt, before anything that depends on the code is sent. Returns the code to
    /// hold the joiner to, the role that it is for, and the attempts left.
    pub fn attempt(&mut self, tag: &str, now: SystemTime) -> Result<(Code, Role, u8), Reason> {
        let named = self.0.iter().position(|issued| issued.code.tag() == tag);
        let issued = self.0.get_mut(named.unwrap_or(0)).ok_or(Reason::NoInvitation)?;
        let ended = (issued.ended)
            .or((issued.attempts == 0).then_some(Reason::CancelledCode))
            .or((issued.age(now) >= LIFETIME).then_some(Reason::ExpiredCode));
        if let Some(reason) = ended {
            return Err(if named.is_some() { reason } else { Reason::NoInvitation });
        }
        issued.attempts -= 1;
        Ok((issued.code, issued.role, issued.attempts))
    }

    /// Uses up a code that a joiner has proved to know.
    pub fn redeem(&mut self, code: Code) -> Result<(), Reason> {
        let issued = self.0.iter_mut().find(|issued| issued.code == code);
        let ended = &mut issued.ok_or(Reason::ExpiredCode)?.ended;
        ended.map_or(Ok(()), Err)?;
        *ended = Some(Reason::UsedCode);
        Ok(())
    }
}

impl Issued {
    /// A clock that was set back makes a code older, not longer-lived.
    fn age(&self, now: SystemTime) -> Duration {
        now.duration_since(self.at).unwrap_or_else(|earlier| earlier.duration())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: SystemTime = SystemTime::UNIX_EPOCH;

    #[test]
    fn case_spaces_dashes_and_lookalikes_do_not_matter() {
        for text in ["7K0-1XQ-9FT", " 7ko lxq 9ft\n", "7-K-O-I-X-Q–9-F-T"] {
            assert_eq!(Code::parse(text).unwrap().to_string(), "7K0-1XQ-9FT");
        }
        for text in ["", "7K0-1XQ-9F", "7K0-1XQ-9FTT", "7K0-1XQ-9FU", "7K0-1XQ-9Fé"] {
            assert!(Code::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn a_code_expires_after_ten_minutes_and_is_then_soon_not_announced() {
        let mut invitations = Invitations::default();
        let tag = invitations.issue(Role::Full, START).tag();
        assert!(invitations.attempt(&tag, START + LIFETIME - Duration::from_secs(1)).is_ok());
        assert_eq!(invitations.attempt(&tag, START + LIFETIME).err(), Some(Reason::ExpiredCode));
        assert_eq!(invitations.tags(START + LIFETIME), [tag]);
        assert!(invitations.tags(START + 2 * LIFETIME).is_empty());
    }

    #[test]
    fn of_two_joiners_with_the_right_code_only_one_gets_in() {
        let mut invitations = Invitations::default();
        let code = invitations.issue(Role::Full, START);
        assert!((0..2).all(|_| invitations.attempt(&code.tag(), START).is_ok()));
        assert_eq!(invitations.redeem(code), Ok(()));
        assert_eq!(invitations.redeem(code), Err(Reason::UsedCode));
    }
}
