//! The directives in a prompt that decide the model's reply.
//!
//! A directive runs to the end of its line, and the first one wins.

use std::time::Duration;

use axum::http::StatusCode;
use serde_json::Value;

use super::tools::Tools;

/// A reply, in terms that both APIs can express.
#[derive(Debug, PartialEq)]
pub enum Reply {
    Text {
        reasoning: Vec<String>,
        pieces: Vec<String>,
        pace: Pace,
    },
    Tool {
        name: String,
        input: Value,
    },
    /// A text, and then calls that run side by side.
    Calls {
        text: String,
        calls: Vec<(String, Value)>,
    },
    Failure {
        status: StatusCode,
    },
    ContextFull,
    BadDirective,
}

/// How the pieces of a reply follow each other.
#[derive(Clone, Debug, PartialEq)]
pub enum Pace {
    AtOnce,
    /// Each comes after a [`TICK`].
    Ticking,
    /// All but the first wait until this name is released.
    Held(String),
}

pub const TICK: Duration = Duration::from_millis(100);

const VERBS: [&str; 11] = [
    "RUN:",
    "CALLS:",
    "TOOL:",
    "SLOW:",
    "FAIL:",
    "HOLD:",
    "THINK:",
    "EDIT:",
    "ASK:",
    "PLAN:",
    "DELEGATE:",
];

/// The reply to `prompt`, or to a tool's result if there is none. Only a turn has tools.
pub fn reply(prompt: Option<&str>, tools: Option<Tools<'_>>) -> Reply {
    let Some(prompt) = prompt else {
        return tools.and_then(|tools| tools.next_step()).unwrap_or_else(|| text("done"));
    };
    // A summary quotes earlier prompts, whose directives have had their reply.
    let typed = prompt.split("<handed-over>").next().unwrap_or(prompt);
    let found = VERBS.map(|verb| Some((typed.find(verb)?, verb)));
    let directive = found.into_iter().flatten().min().map(|(start, verb)| {
        (verb, prompt[start + verb.len()..].lines().next().unwrap_or_default().trim())
    });
    let reply = match (directive, tools) {
        (Some(("SLOW:", seconds)), _) => slow(seconds),
        (Some(("FAIL:", status)), _) => fail(status),
        (Some(("HOLD:", name)), Some(_)) => Some(held(name)),
        (Some(("THINK:", thought)), Some(_)) => Some(think(thought)),
        (Some(("TOOL:", call)), Some(_)) => tool(call),
        (Some(("RUN:", command)), Some(tools)) => Some(tools.shell(command)),
        (Some(("CALLS:", parts)), Some(tools)) => {
            parts.split_once(" | ").map(|(text, commands)| {
                let calls =
                    commands.split(" | ").filter_map(|command| match tools.shell(command) {
                        Reply::Tool { name, input } => Some((name, input)),
                        _ => None,
                    });
                Reply::Calls { text: text.into(), calls: calls.collect() }
            })
        }
        (Some(("EDIT:", edit)), Some(tools)) => {
            edit.split_once(' ').map(|(path, line)| tools.write(path, line))
        }
        (Some(("ASK:", steps)), Some(tools)) => Some(tools.ask(steps)),
        (Some(("PLAN:", plan)), Some(tools)) => tools.plan(plan),
        (Some(("DELEGATE:", task)), Some(tools)) => tools.delegate(task),
        _ => Some(text(&format!("echo: {prompt}"))),
    };
    reply.unwrap_or(Reply::BadDirective)
}

/// The reply that a test has chosen for an author, who is offered no tools but may be told to call one.
pub fn authored(said: &str) -> Reply {
    let reply = match said.split_once(": ") {
        Some(("FAIL", status)) => fail(status),
        Some(("HOLD", name)) => Some(held(name)),
        Some(("TOOL", call)) => tool(call),
        _ => Some(text(said)),
    };
    reply.unwrap_or(Reply::BadDirective)
}

/// A reply that stops after its first line until `name` is released.
pub fn held(name: &str) -> Reply {
    let pieces = vec![format!("holding {name}\n"), format!("released {name}")];
    Reply::Text { reasoning: Vec::new(), pieces, pace: Pace::Held(name.to_owned()) }
}

pub fn text(text: &str) -> Reply {
    Reply::Text { reasoning: Vec::new(), pieces: words(text), pace: Pace::AtOnce }
}

/// A long text goes in longer pieces, or its echo would be mostly framing.
fn words(text: &str) -> Vec<String> {
    let words: Vec<_> = text.split_inclusive(' ').collect();
    words.chunks(words.len() / 100 + 1).map(<[_]>::concat).collect()
}

fn think(thought: &str) -> Reply {
    Reply::Text { reasoning: words(thought), pieces: words("done thinking"), pace: Pace::Ticking }
}

fn tool(call: &str) -> Option<Reply> {
    let (name, input) = call.split_once(' ').unwrap_or((call, "{}"));
    Some(Reply::Tool { name: name.to_owned(), input: serde_json::from_str(input).ok()? })
}

fn slow(argument: &str) -> Option<Reply> {
    let time = Duration::try_from_secs_f64(argument.split(' ').next()?.parse().ok()?).ok()?;
    let ticks = (time.as_millis() / TICK.as_millis()).max(1);
    let pieces = (1..=ticks).map(|n| format!("tick {n}\n")).collect();
    Some(Reply::Text { reasoning: Vec::new(), pieces, pace: Pace::Ticking })
}

fn fail(argument: &str) -> Option<Reply> {
    match argument.split(' ').next()? {
        "context" => Some(Reply::ContextFull),
        status => Some(Reply::Failure { status: status.parse().ok()? }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn in_a_turn(prompt: &str) -> Reply {
        reply(Some(prompt), Tools::of(&json!({ "tools": [{ "name": "Bash" }] })))
    }

    #[test]
    fn the_first_directive_wins_and_ends_with_its_line() {
        let input = json!({ "command": "echo FAIL: 500" });
        let reply = in_a_turn("please RUN: echo FAIL: 500\nSLOW: 3");
        assert_eq!(reply, Reply::Tool { name: "Bash".into(), input });
    }

    #[test]
    fn a_request_outside_a_turn_gets_an_echo_instead_of_a_call() {
        assert_eq!(reply(Some("RUN: ls"), None), text("echo: RUN: ls"));
    }

    #[test]
    fn a_malformed_directive_is_a_bad_request() {
        for prompt in ["TOOL: Read {", "SLOW: -1", "FAIL: soon", "EDIT: nothing"] {
            assert_eq!(in_a_turn(prompt), Reply::BadDirective);
        }
    }
}
