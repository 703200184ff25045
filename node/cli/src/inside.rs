//! The conversation that this command runs inside: what `self` stands for, and who will read the output.

use pan_agents::Inside;
use pan_agents::drive::{CONVERSATION_VARIABLE, SUPERVISED};
use pan_core::Reader;
use pan_model::ConversationId;
use pan_model::api::{Conversation, Failure, FailureKind, Request};

use crate::Result;
use crate::client::Client;

const SELF: &str = "self";
const BY_ID: &str = "Name the conversation by its id, which `pan conv list` shows.";

/// An agent's own word outranks pan's, since `/new` moves its terminal to another session.
pub fn current(client: &mut Client) -> Result<Conversation> {
    let unknown = |message: String, hint| {
        Err(Failure { kind: FailureKind::NotFound, ..Failure::new(message).hint(hint) })
    };
    match pan_agents::inside(&std::env::vars_os().collect()) {
        Inside::Session(harness, id) => {
            client.call(Request::Inside { sessions: vec![(harness, id)] })
        }
        Inside::Unnamed(harness) => unknown(
            format!("This command runs inside {harness}, which does not say in which session."),
            "Run `pan hooks install`, then start the agent again.",
        ),
        Inside::Unclear(agents) => {
            let agents: Vec<_> = agents.iter().map(ToString::to_string).collect();
            let agents = agents.join(" and ");
            unknown(
                format!("This command runs inside {agents}, and nothing shows which is nearer."),
                BY_ID,
            )
        }
        Inside::Nothing => match started_for() {
            Some(id) => client.call(Request::Conversation { id: id.to_string() }),
            None => unknown("This command does not run inside a conversation.".into(), BY_ID),
        },
    }
}

/// Puts the conversation's id in the place of `self`, also in `self@VERSION`.
pub fn resolve(client: &mut Client, id: &mut String) -> Result {
    if id.split('@').next() == Some(SELF) {
        id.replace_range(..SELF.len(), &current(client)?.id.to_string());
    }
    Ok(())
}

/// The agent that will read what this command prints, if there is one.
pub fn reader() -> Option<Reader> {
    match pan_agents::inside(&std::env::vars_os().collect()) {
        Inside::Session(harness, id) => Some(Reader::Session(harness, id)),
        Inside::Unnamed(_) | Inside::Unclear(_) => Some(Reader::Unknown),
        Inside::Nothing => std::env::var_os(SUPERVISED)
            .map(|_| started_for().map_or(Reader::Unknown, Reader::Conversation)),
    }
}

fn started_for() -> Option<ConversationId> {
    std::env::var(CONVERSATION_VARIABLE).ok()?.parse().ok()
}
