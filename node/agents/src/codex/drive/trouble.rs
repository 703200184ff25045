//! Naming what Codex says went wrong.

use pan_model::api::{Cause, Trouble};
use serde_json::Value;

use super::HARNESS;
use crate::drive::{classify, support};
use crate::json::Json;

/// Codex ignores a field that it does not know, so an older one might run with other permissions than it was given.
const OLDEST: [u32; 3] = [0, 177, 0];

/// Names an error by its HTTP status and its words.
pub fn named(status: Option<u16>, said: &str) -> Trouble {
    classify(HARNESS, "codex login", status, said)
}

/// Refuses a Codex that is too old, going by the first version in `text`.
pub fn check_version(text: &str) -> Result<(), Trouble> {
    let version =
        text.split([' ', '/']).find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    // A build from source calls itself 0.0.0.
    let version = version.filter(|&version| version != "0.0.0");
    support::check_version(HARNESS, version.unwrap_or_default(), OLDEST)
}

/// Why a call was refused.
pub fn of_call(error: &Value) -> Trouble {
    let said = error["message"].as_str().unwrap_or_default();
    if error["data"]["type"] == "modelProviderNotConfigured" {
        let message = format!("This conversation uses a provider that Codex lacks here: {said}");
        Trouble::new(Cause::Other, message)
            .hint("Add it to `model_providers` in Codex's config.toml, then send again.")
    } else if said.contains("already has an active writer") {
        Trouble::new(Cause::Other, "Another Codex process has this conversation open.").hint(
            "Close it there, then send again. Codex's background server keeps it for a minute after its terminal closes.",
        )
    } else {
        named(None, said)
    }
}

/// Why a turn failed.
pub fn of_turn(error: Json<'_>) -> Trouble {
    let [message, info] = error.fields(["message", "codexErrorInfo"]);
    let said = message.text();
    if said.contains("Missing environment variable") {
        return named(Some(401), &said)
            .hint("Set it in your shell's profile, then run `pan down` and `pan`.");
    }
    let status = match info.word() {
        "unauthorized" => Some(401),
        "contextWindowExceeded" => Some(413),
        kind if kind.ends_with("LimitExceeded") => Some(429),
        _ => info.entries().first().and_then(|(_, cause)| cause.get("httpStatusCode").number()),
    };
    named(status, &said)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_older_release_is_refused() {
        for old in ["codex-cli 0.98.0", "pan/0.176.9 (Debian 12.0.0; x86_64)"] {
            assert_eq!(check_version(old).unwrap_err().cause, Cause::TooOld);
        }
        for fine in ["pan/0.177.0-alpha.1 (Arch 0.1)", "codex-cli 1.0.0", "pan/0.0.0", ""] {
            assert_eq!(check_version(fine), Ok(()));
        }
    }

    #[test]
    fn an_accounts_errors_are_named_whatever_their_words() {
        for (info, cause) in [
            ("unauthorized", Cause::NotSignedIn),
            ("usageLimitExceeded", Cause::RateLimited),
            ("contextWindowExceeded", Cause::ContextFull),
            ("other", Cause::Other),
        ] {
            let error = format!(r#"{{"message":"No.","codexErrorInfo":"{info}"}}"#);
            assert_eq!(of_turn(Json::parse(&error).unwrap()).cause, cause);
        }
    }
}
