//! Remote control: driving another machine's agents through the same requests as this one's.
//!
//! The machine that would run something decides, by its own list and by [`route`]. A request is sent
//! at most once, and when its reply is given, reads on the caller's machine already show its effect.

mod access;
mod forwarding;
mod moving;
mod proxy;
mod route;
mod screening;
mod serving;
mod terminals;

use std::collections::HashMap;

use pan_model::ConversationId;
use pan_model::api::{Failure, Request, Setup, Terminal};
use pan_vault::Scope;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub use self::proxy::ProxyHost;
pub use self::serving::accept;
use crate::Home;
use crate::error::Result;

/// What a node keeps for controlling and for being controlled.
pub struct Remote {
    access: Mutex<access::Access>,
    terminals: terminals::Shared,
    departures: Mutex<moving::Departures>,
    /// Held through a takeover, so that one which is asked for again finds the first finished.
    arriving: Mutex<()>,
    /// What the owners last said of conversations that are at rest, whose mode no entry holds.
    setups: Mutex<HashMap<ConversationId, Setup>>,
    proxy: ProxyHost,
}

/// What a machine tells the others of its being controlled, as part of its presence.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Control {
    /// The ids of the machines that may.
    allows: Vec<String>,
    terminals: Vec<Terminal>,
}

/// What a caller sends once it has been let in.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    /// The receiver first fetches these scopes from the caller.
    Request {
        request: Box<Request>,
        scopes: Vec<Scope>,
    },
    View(u32),
}

/// The reply to a request, and what the caller must take in before it passes that on.
#[derive(Serialize, Deserialize)]
struct Outcome {
    reply: std::result::Result<serde_json::Value, Failure>,
    /// The number of the presence that shows its effect.
    telling: u64,
    scopes: Vec<Scope>,
}

impl Control {
    /// Whether its machine lets another control it.
    pub fn allows(&self, machine: pan_vault::MachineId) -> bool {
        !self.allows.is_empty() && self.allows.contains(&machine.to_string())
    }
}

impl Remote {
    pub fn load(home: &Home) -> Result<Self> {
        Ok(Self {
            access: access::Access::load(home)?.into(),
            terminals: Default::default(),
            departures: moving::Departures::load(home)?.into(),
            arriving: Mutex::default(),
            setups: Mutex::default(),
            proxy: proxy::load(home)?,
        })
    }

    /// The setup that a conversation's owner last gave.
    pub fn setup(&self, id: ConversationId) -> Option<Setup> {
        self.setups.lock().get(&id).cloned()
    }

    pub fn note_setup(&self, id: ConversationId, setup: Setup) {
        self.setups.lock().insert(id, setup);
    }
}

/// Calls `visit` on each row of a conversation in a reply, with its id.
fn each_row(
    value: &mut serde_json::Value,
    visit: &mut impl FnMut(ConversationId, &mut serde_json::Map<String, serde_json::Value>),
) {
    use serde_json::Value;
    match value {
        Value::Array(all) => all.iter_mut().for_each(|value| each_row(value, visit)),
        Value::Object(fields) => {
            let id = fields.get("id").and_then(|id| id.as_str()?.parse().ok());
            match id.filter(|_| fields.contains_key("controllable")) {
                Some(id) => visit(id, fields),
                None => fields.values_mut().for_each(|value| each_row(value, visit)),
            }
        }
        _ => {}
    }
}
