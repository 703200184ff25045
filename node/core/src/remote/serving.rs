//! Answering a machine that controls this one.

use std::sync::{Arc, Weak};

use pan_model::api::{Failure, MAX_REQUEST, Reply, Request, Terminal};
use pan_sync::Stream;
use pan_vault::{MachineId, Scope};

use super::route::Route;
use super::{Call, Outcome, each_row};
use crate::error::Result;
use crate::node::Node;
use crate::requests::json;
use crate::upkeep::Chore;

/// Room for the largest request and the scopes that come with it.
const MAX_CALL: usize = MAX_REQUEST + (64 << 10);

/// Takes the streams that other machines open.
pub fn accept(node: Weak<Node>) -> pan_sync::Accept {
    Box::new(move |machine, stream| {
        if let Some(node) = node.upgrade() {
            tokio::spawn(serve(node, machine, stream));
        }
    })
}

async fn serve(node: Arc<Node>, machine: MachineId, mut stream: Stream) -> Option<()> {
    let admitted = node.admit(machine);
    stream.outgoing.send(json(&admitted.as_ref().err()).as_bytes()).await?;
    admitted.ok()?;
    let call = stream.incoming.receive(MAX_CALL).await?;
    let parse = move || serde_json::from_slice(&call);
    let outcome = match tokio::task::spawn_blocking(parse).await.ok()? {
        Ok(Call::View(terminal)) => return node.lend_view(machine, terminal, stream).await,
        // It runs to its end even if the connection does not.
        Ok(Call::Request { request, scopes }) => {
            let work = move || json(&node.outcome(machine, *request, &scopes));
            tokio::task::spawn_blocking(work).await.ok()?
        }
        Err(_) => {
            let unknown = Failure::new("That machine's pan does not know this request.")
                .hint("Run the same version of pan on both machines.");
            json(&Outcome { reply: Err(unknown), telling: 0, scopes: Vec::new() })
        }
    };
    stream.outgoing.send(outcome.as_bytes()).await
}

impl Node {
    fn outcome(&self, machine: MachineId, request: Request, needed: &[Scope]) -> Outcome {
        let mut scopes = Vec::new();
        let reply = self.carry_out(machine, request, needed).map(|reply| {
            if let Reply::Save(saved) = &reply {
                scopes.extend(saved.code.iter().copied().map(Scope));
            }
            let mut reply = serde_json::json!(reply);
            each_row(&mut reply, &mut |id, _| {
                let row = self.index.read(|view| view.conversation(id));
                scopes.extend(row.ok().flatten().map(|row| row.scope));
            });
            reply
        });
        self.schedule(Chore::Shrink);
        let reply = reply.inspect_err(|error| self.indexer.notice(error)).map_err(Failure::from);
        Outcome { reply, telling: self.tell_peers().unwrap_or(0), scopes }
    }

    fn carry_out(&self, machine: MachineId, request: Request, needed: &[Scope]) -> Result<Reply> {
        self.admit(machine)?;
        if matches!(Route::of(&request), Route::Arrival(..)) && !self.fetch(machine, needed) {
            let message = "The connection broke before the conversation had arrived whole.";
            return Err(Failure::new(message).hint("Nothing was changed. Try again.").into());
        }
        let before: Vec<Terminal> = self.terminals.list();
        let reply = self.serve_screened(request)?;
        if let Reply::AgentTerminal(terminal) | Reply::ShellTerminal(terminal) = &reply
            && !before.contains(terminal)
        {
            self.note_opener(machine, terminal.id);
        }
        Ok(reply)
    }

    /// Takes in what a machine has in some scopes, and says whether all of it came.
    pub(super) fn fetch(&self, machine: MachineId, scopes: &[Scope]) -> bool {
        let is_whole = self.runtime.block_on(self.mesh.fetch(machine, scopes));
        scopes.iter().for_each(|&scope| self.indexer.settle_scope(scope));
        is_whole
    }
}
