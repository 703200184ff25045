//! The directives in a prompt that decide the model's reply.
//!
//! A directive runs to the end of its line, and the first one wins.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::Value;

/// A reply, in terms that both APIs can express.
#[derive(Debug, PartialEq)]
pub enum Reply {
    Text { pieces: Vec<String>, pause: Duration },
    Shell { command: String },
    Tool { name: String, input: Value },
    Failure { status: StatusCode, message: String },
}

const TICK: Duration = Duration::from_millis(100);

/// The reply to `prompt`, or to a tool's result if there is none. Only a turn calls tools.
pub fn reply(prompt: Option<&str>, is_turn: bool) -> Reply {
    let Some(prompt) = prompt else { return text("done") };
    let found = ["RUN:", "TOOL:", "SLOW:", "FAIL:"].map(|verb| Some((prompt.find(verb)?, verb)));
    let directive = found.into_iter().flatten().min().map(|(start, verb)| {
        (verb, prompt[start + verb.len()..].lines().next().unwrap_or_default().trim())
    });
    let reply = match directive {
        Some(("RUN:", command)) if is_turn => Some(Reply::Shell { command: command.to_owned() }),
        Some(("TOOL:", call)) if is_turn => tool(call),
        Some(("SLOW:", seconds)) => slow(seconds),
        Some(("FAIL:", status)) => fail(status),
        _ => Some(text(&format!("echo: {prompt}"))),
    };
    reply.unwrap_or_else(|| Reply::Failure {
        status: StatusCode::BAD_REQUEST,
        message: format!("bad directive in {prompt:?}"),
    })
}

fn text(text: &str) -> Reply {
    let pieces = text.split_inclusive(' ').map(str::to_owned).collect();
    Reply::Text { pieces, pause: Duration::ZERO }
}

fn tool(call: &str) -> Option<Reply> {
    let (name, input) = call.split_once(' ').unwrap_or((call, "{}"));
    Some(Reply::Tool { name: name.to_owned(), input: serde_json::from_str(input).ok()? })
}

fn slow(argument: &str) -> Option<Reply> {
    let time = Duration::try_from_secs_f64(argument.split(' ').next()?.parse().ok()?).ok()?;
    let ticks = (time.as_millis() / TICK.as_millis()).max(1);
    Some(Reply::Text { pieces: (1..=ticks).map(|n| format!("tick {n}\n")).collect(), pause: TICK })
}

fn fail(argument: &str) -> Option<Reply> {
    let status: StatusCode = argument.split(' ').next()?.parse().ok()?;
    Some(Reply::Failure { status, message: format!("scripted failure {}", status.as_u16()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_directive_wins_and_ends_with_its_line() {
        let reply = reply(Some("please RUN: echo FAIL: 500\nSLOW: 3"), true);
        assert_eq!(reply, Reply::Shell { command: "echo FAIL: 500".into() });
    }

    #[test]
    fn a_request_outside_a_turn_gets_an_echo_instead_of_a_call() {
        assert_eq!(reply(Some("RUN: ls"), false), text("echo: RUN: ls"));
    }

    #[test]
    fn a_malformed_directive_is_a_bad_request() {
        for prompt in ["TOOL: Read {", "SLOW: -1", "FAIL: soon"] {
            let reply = reply(Some(prompt), true);
            assert!(matches!(reply, Reply::Failure { status: StatusCode::BAD_REQUEST, .. }));
        }
    }
}
