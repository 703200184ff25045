//! Having another machine serve a request, so that a client cannot tell the difference.

use pan_index::Row;
use pan_model::api::{Failure, Live, Reply, Request, Setup, Terminal};
use pan_sync::Stream;
use pan_vault::{MachineId, Scope};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::route::{Route, without_claim};
use super::{Call, Outcome, each_row};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::requests::json;
use crate::sharing::Audience;

const MAX_REPLY: usize = 256 << 20;

/// Why another machine gave no reply.
pub(super) enum Unanswered {
    /// It is out of reach, and got nothing.
    Unreachable(Failure),
    /// It does not let this machine control it.
    Barred(Failure),
    /// It was asked, and could not do it.
    Failed(Failure),
    /// It may or may not have done it.
    Cut(Failure),
}

impl From<Unanswered> for Error {
    fn from(unanswered: Unanswered) -> Self {
        use Unanswered::{Barred, Cut, Failed, Unreachable};
        let (Unreachable(failure) | Barred(failure) | Failed(failure) | Cut(failure)) = unanswered;
        failure.into()
    }
}

impl Node {
    /// The reply as JSON, if the request is another machine's to serve: the one that is `named`, or
    /// else the one that has its conversation or terminal.
    pub fn forward(&self, request: &Request, named: Option<&str>) -> Result<Option<String>> {
        let reply = match (Route::of(request), named) {
            (Route::Owner(id), _) => self.ask_owner(id, request, true)?,
            (Route::Freshest(id), _) => self.ask_owner(id, request, false)?,
            (Route::Terminal(id), _) => match self.borrowed_terminal(id) {
                Some((machine, terminal)) => {
                    Some(self.ask_of(machine, Request::CloseTerminal { terminal }, Vec::new())?)
                }
                None => None,
            },
            (_, None) => None,
            (_, Some(name)) if self.find_member(name)? == self.vault.machine() => None,
            (Route::Arrival(target, _), Some(name)) => {
                let (machine, id) = (self.find_controller(name)?, without_claim(target));
                let row = self.find(id)?.row;
                self.refuse_excluded(&row)?;
                let exact = self.exact_name(id, Audience::ThisMachine)?;
                let request = with_id(request, exact + &target[id.len()..])?;
                Some(self.ask_of(machine, request, vec![row.scope])?)
            }
            (_, Some(name)) => {
                Some(self.ask_of(self.find_controller(name)?, request.clone(), Vec::new())?)
            }
        };
        Ok(reply.map(|reply| json(&reply)))
    }

    /// Has a machine serve a request after fetching some scopes, and takes in what that changed.
    pub(super) fn ask_of(
        &self,
        machine: MachineId,
        request: Request,
        scopes: Vec<Scope>,
    ) -> std::result::Result<Value, Unanswered> {
        let call = Call::Request { request: request.into(), scopes };
        let outcome = self.runtime.block_on(async {
            let mut stream = self.call(machine, &call).await?;
            let bytes = stream.incoming.receive(MAX_REPLY).await;
            let outcome = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
            outcome.ok_or_else(|| self.broke(machine))
        });
        let Outcome { reply, telling, scopes } = outcome?;
        if !scopes.is_empty() {
            self.fetch(machine, &scopes);
        }
        self.await_telling(machine, telling);
        let mut reply = reply.map_err(Unanswered::Failed)?;
        self.localise(machine, &mut reply);
        Ok(reply)
    }

    /// Opens a stream to a machine and, if that lets this one in, sends the call.
    pub(super) async fn call(
        &self,
        machine: MachineId,
        call: &Call,
    ) -> std::result::Result<Stream, Unanswered> {
        let unreachable = || {
            let name = self.vault.roster().name(machine);
            let failure = Failure::new(format!("{name} is not reachable. Nothing was sent."));
            Unanswered::Unreachable(failure.hint(format!("Try again once {name} is online.")))
        };
        let (greeting, mut stream) = self.mesh.open(machine).await.map_err(|_| unreachable())?;
        if let Some(refusal) = serde_json::from_slice(&greeting).map_err(|_| unreachable())? {
            return Err(Unanswered::Barred(refusal));
        }
        stream.outgoing.send(json(call).as_bytes()).await.ok_or_else(unreachable)?;
        Ok(stream)
    }

    pub(super) fn refuse_excluded(&self, row: &Row) -> Result<()> {
        if !self.vault.is_withheld(row.scope)? {
            return Ok(());
        }
        let hint = format!("Share it first: `pan vault include --session {}`.", row.id);
        Err(Failure::new("This conversation is excluded, so it stays here.").hint(hint).into())
    }

    /// Unless it `insists`, only an owner that is known to allow it is asked.
    fn ask_owner(&self, id: &str, request: &Request, insists: bool) -> Result<Option<Value>> {
        let row = self.find(id)?.row;
        let owner = row.owner.machine;
        if owner == self.vault.machine() || !(insists || self.controls(owner)) {
            return Ok(None);
        }
        let is_live = matches!(request, Request::Live { .. });
        if is_live && self.presence.is_shown(&row) {
            return Ok(None);
        }
        let exact = self.exact_name(id, Audience::ThisMachine)?;
        let reply = match self.ask_of(owner, with_id(request, exact)?, Vec::new()) {
            Ok(reply) => reply,
            Err(Unanswered::Unreachable(_) | Unanswered::Barred(_)) if !insists => return Ok(None),
            Err(_) if is_live => return Ok(None),
            Err(Unanswered::Unreachable(why) | Unanswered::Barred(why)) => {
                return Err(self.read_only(&row, why).into());
            }
            Err(other) => return Err(other.into()),
        };
        match request {
            // Revisions are counted here, so this machine gives the reply.
            Request::Live { .. } => {
                self.remote.note_setup(row.id, value_of::<Live>(reply)?.shown.setup);
                return Ok(Some(serde_json::json!(Reply::Live(self.live(&row)?))));
            }
            Request::Set { .. } => {
                self.remote.note_setup(row.id, value_of::<Setup>(reply.clone())?);
                self.announce_live(&row)?;
            }
            // Its link leads to the dashboard here.
            Request::StartHandoff { .. } => {
                return Ok(Some(serde_json::json!(Reply::StartHandoff(self.successor(&row)?))));
            }
            // What these change is in entries, and not in presence.
            Request::Save { .. }
            | Request::Shell { .. }
            | Request::Revert { .. }
            | Request::Run { .. }
            | Request::Defer { .. }
            | Request::ChangeResume { .. } => _ = self.fetch(owner, &[row.scope]),
            _ => {}
        }
        Ok(Some(reply))
    }

    fn read_only(&self, row: &Row, Failure { message, hint, .. }: Failure) -> Failure {
        let (owner, id) = (self.vault.roster().name(row.owner.machine), row.id);
        let hint = hint.unwrap_or_default();
        Failure::new(format!("This is a read-only copy from {owner}. {message}"))
            .hint(format!("{hint} Or continue it here: `pan vault resume {id} --no-launch`."))
    }

    /// Puts the rows and the terminal in another machine's reply as this one knows them.
    fn localise(&self, machine: MachineId, reply: &mut Value) {
        each_row(reply, &mut |id, fields| {
            let row = self.index.read(|view| view.conversation(id)).ok().flatten();
            let described = row.and_then(|row| self.describe(row).ok());
            let owner = fields.get("machine").and_then(Value::as_str);
            // Its entries may still be on their way.
            let known = described.filter(|row| Some(&*row.machine) == owner);
            let unknown = || serde_json::json!({ "local": false, "controllable": true });
            if let Value::Object(own) = known.map_or_else(unknown, |row| serde_json::json!(row)) {
                fields.extend(own);
            }
        });
        if let Some(value) = reply.get_mut("value")
            && let Ok(terminal) = serde_json::from_value::<Terminal>(value.clone())
        {
            *value = serde_json::json!(self.borrow_terminal(machine, terminal));
        }
    }

    fn broke(&self, machine: MachineId) -> Unanswered {
        let name = self.vault.roster().name(machine);
        let message = format!("The connection to {name} broke before it answered.");
        let hint =
            format!("It may have been done, and is not sent again. Look once {name} is back.");
        Unanswered::Cut(Failure::new(message).hint(hint))
    }
}

/// What another machine's reply holds.
pub(super) fn value_of<T: DeserializeOwned>(mut reply: Value) -> Result<T> {
    let value = reply.get_mut("value").map(Value::take).unwrap_or_default();
    Ok(serde_json::from_value(value).map_err(|error| {
        Failure::new(format!("The other machine's reply cannot be read: {error}."))
            .hint("Run the same version of pan on both machines.")
    })?)
}

/// A title or a prefix could match something else on another machine.
fn with_id(request: &Request, id: String) -> Result<Request> {
    let mut fields = serde_json::json!(request);
    fields["id"] = id.into();
    Ok(serde_json::from_value(fields).map_err(|error| Failure::new(error.to_string()))?)
}
