//! What a command in a sandbox gets of a handoff: never more than it has.
//!
//! The door cannot tell who is calling, so nothing here rests on the caller's word. The successor stays
//! in the source's folder, may edit there only if the caller has shown that it can, and waits for the
//! user unless its agent has a sandbox too.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use pan_model::api::{Failure, Mode};

/// How the name of a file that proves write access begins.
pub const PROOF_PREFIX: &str = ".pan-handoff-";

const MAX_BEGUN: usize = 10;
const PERIOD: Duration = Duration::from_secs(24 * 60 * 60);

/// When sandboxes last began conversations. A successor can hand off too, so they share one allowance.
#[derive(Default)]
pub struct Allowance(VecDeque<Instant>);

impl Allowance {
    /// Counts one more conversation, or refuses it.
    pub fn spend(&mut self, now: Instant) -> Result<(), Failure> {
        self.0.retain(|&then| now.duration_since(then) < PERIOD);
        if self.0.len() >= MAX_BEGUN {
            let message = format!(
                "Sandboxed commands have begun {MAX_BEGUN} conversations in a day, which is their limit."
            );
            return Err(Failure::new(message).hint(ASK_THE_USER));
        }
        self.0.push_back(now);
        Ok(())
    }
}

pub const ASK_THE_USER: &str = "Ask the user to run it, or to use Continue in the dashboard.";

/// The mode of a successor whose source has `mode`.
pub fn confined(mode: Mode, may_edit: bool) -> Mode {
    match mode {
        Mode::Edits | Mode::Full if may_edit => Mode::Edits,
        Mode::Plan => Mode::Plan,
        _ => Mode::Ask,
    }
}

/// Whether the caller made this file in a folder. It is removed, so that it proves nothing twice.
pub fn take_proof(folder: &Path, name: &str) -> bool {
    let tag = name.strip_prefix(PROOF_PREFIX);
    tag.is_some_and(|tag| tag.chars().all(|c| c.is_ascii_alphanumeric()))
        && std::fs::remove_file(folder.join(name)).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a7_sandboxes_begin_a_bounded_number_of_conversations() {
        let (mut allowance, now) = (Allowance::default(), Instant::now());
        (0..MAX_BEGUN).for_each(|_| allowance.spend(now).unwrap());
        assert!(allowance.spend(now + PERIOD / 2).is_err());
        allowance.spend(now + PERIOD).unwrap();
    }

    #[test]
    fn a7_a_mode_is_never_laxer_than_the_source_or_the_caller() {
        let modes = [Mode::Ask, Mode::Plan, Mode::Edits, Mode::Full];
        let given = |may_edit| modes.map(|mode| confined(mode, may_edit));
        assert_eq!(given(true), [Mode::Ask, Mode::Plan, Mode::Edits, Mode::Edits]);
        assert_eq!(given(false), [Mode::Ask, Mode::Plan, Mode::Ask, Mode::Ask]);
    }

    #[test]
    fn a7_only_a_new_file_of_the_right_name_is_proof() {
        let folder = tempfile::tempdir().unwrap();
        let take = |name: &str| take_proof(folder.path(), name);
        std::fs::create_dir(folder.path().join(".pan-handoff-d")).unwrap();
        for name in ["README", ".pan-handoff-a1"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        assert!(!take("README") && !take(".pan-handoff-d/../README") && !take(".pan-handoff-d"));
        assert!(take(".pan-handoff-a1") && !take(".pan-handoff-a1"));
        assert!(folder.path().join("README").exists());
    }
}
