//! Naming what went wrong, from what a model's API or an agent said.

use pan_model::Harness;
use pan_model::api::{Cause, Trouble};

use crate::Error;

const SIGNS: [(Cause, &[&str]); 4] = [
    (
        Cause::ContextFull,
        &[
            "prompt is too long",
            "context window",
            "context length",
            "context_length",
            "contextoverflow",
        ],
    ),
    (
        Cause::RateLimited,
        &["rate limit", "rate_limit", "too many requests", "usage limit", "quota"],
    ),
    (
        Cause::NotSignedIn,
        &["authentication", "unauthorized", "api key", "api-key", "not logged in", "/login"],
    ),
    (Cause::TooOld, &["unknown option", "unexpected argument", "unrecognized subcommand"]),
];

/// Names an error by its HTTP status, if there is one, and its words. `sign_in` is the command that signs the agent in.
pub fn classify(harness: Harness, sign_in: &str, status: Option<u16>, said: &str) -> Trouble {
    let lower = said.to_lowercase();
    let by_words = SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| lower.contains(sign)));
    let cause = match status {
        Some(401) => Cause::NotSignedIn,
        Some(429) => Cause::RateLimited,
        Some(413) => Cause::ContextFull,
        _ => by_words.map_or(Cause::Other, |&(cause, _)| cause),
    };
    let (what, hint) = match cause {
        Cause::NotSignedIn => {
            ("is not signed in", Some(format!("Run `{sign_in}`, then send again.")))
        }
        Cause::RateLimited => {
            ("is rate limited", Some("Wait or pick another model, then send again.".into()))
        }
        Cause::ContextFull => ("has filled its context", Some("Send /compact, then go on.".into())),
        Cause::TooOld => ("is too old for pan", Some("Upgrade it, then send again.".into())),
        _ => ("failed", None),
    };
    let said = said.trim();
    let said = &said[..said.floor_char_boundary(1000)];
    let message = if said.is_empty() {
        format!("{harness} {what}.")
    } else {
        format!("{harness} {what}: {said}")
    };
    Trouble { cause, message, hint }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        let message = error.sentence();
        let found = "If it is installed, run `pan down` and `pan` from a shell that finds it.";
        match error {
            Error::NotInstalled { install, .. } => Self::new(Cause::NotInstalled, message)
                .hint(format!("Install it with `{install}`. {found}")),
            Error::NoInterpreter { interpreter, .. } => Self::new(Cause::NotInstalled, message)
                .hint(format!("Install `{interpreter}`. {found}")),
            _ => Self::new(Cause::Other, message),
        }
    }
}
