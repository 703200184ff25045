//! How a line places itself in the tree that an agent keeps within one transcript.

use pan_model::Harness;

use crate::json::Json;
use crate::{claude, pi};

/// A digest of the id by which later lines name a line.
pub type Node = u64;

/// Where a line says that the conversation goes on from.
#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    /// After that line, or from the start.
    After(Option<Node>),
    /// The same, but links that pass no prompt are the agent's way of ordering one turn.
    TurnAfter(Option<Node>),
    /// Before that prompt, unless [`Link::Redo`] comes before anything new.
    Undo(Node),
    /// Where it was before such an undo.
    Redo,
    /// Before those of the last prompts that are among these.
    Without(Vec<Node>),
    /// Before this many of the last prompts.
    TurnsBack(usize),
}

/// A reply's line without the calls that follow its text, for an agent that writes both in one.
pub fn without_calls(harness: Harness, line: &[u8]) -> Option<Vec<u8>> {
    let Calls { block, stop, stopped } = match harness {
        Harness::ClaudeCode => claude::CALLS,
        Harness::Pi => pi::CALLS,
        Harness::Codex | Harness::OpenCode => return None,
    };
    let line = str::from_utf8(line).ok()?;
    let [message] = Json::parse_fields(line, ["message"])?;
    let [content, reason] = message.fields(["content", stop]);
    let said = content.list().into_iter().filter(|it| it.get("type").word() != block);
    let said = format!("[{}]", said.map(Json::raw).collect::<Vec<_>>().join(","));
    let mut edits = vec![(content.range_in(line)?, said)];
    edits.extend(reason.range_in(line).map(|range| (range, format!("\"{stopped}\""))));
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut line = line.to_owned();
    edits.into_iter().for_each(|(range, text)| line.replace_range(range, &text));
    Some(line.into())
}

/// An agent's words for the calls in a message.
pub(crate) struct Calls {
    /// The type of a block that is a call.
    pub block: &'static str,
    /// The field that says why the model stopped.
    pub stop: &'static str,
    /// Its value at the end of a turn.
    pub stopped: &'static str,
}

/// The node that an id stands for, if it is one.
pub(crate) fn node(id: Json<'_>) -> Option<Node> {
    let hash = (!id.word().is_empty()).then(|| blake3::hash(id.word().as_bytes()))?;
    hash.as_bytes().first_chunk().copied().map(Node::from_le_bytes)
}
