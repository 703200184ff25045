//! Naming OpenCode's errors.

use pan_model::Harness;
use pan_model::api::{Cause, Trouble};

use crate::drive::{Ending, classify};
use crate::json::Json;

/// How a turn with this error, or with none, has ended.
pub fn ending(error: Json<'_>) -> Ending {
    let [name, data] = error.fields(["name", "data"]);
    let [message, status] = data.fields(["message", "statusCode"]);
    let status = match name.word() {
        "" => return Ending::Done,
        "MessageAbortedError" => return Ending::Interrupted,
        "ProviderAuthError" => Some(401),
        "ContextOverflowError" => Some(413),
        _ => status.number(),
    };
    let said = message.or(name).text();
    Ending::Failed(named(status, said.split("\n    at ").next().unwrap_or_default()))
}

/// Names an error by its HTTP status and its words.
pub fn named(status: Option<u16>, said: &str) -> Trouble {
    classify(Harness::OpenCode, "opencode auth login", status, said)
}

/// The trouble of a server that cannot be talked to.
pub fn lost(why: impl std::fmt::Display) -> Trouble {
    Trouble::new(Cause::Crashed, format!("OpenCode's server stopped answering: {why}."))
        .hint("The next message starts it again.")
}
