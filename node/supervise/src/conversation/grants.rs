//! What the user has allowed for the session. No agent is told, so none can let more through.
//!
//! A destructive call is covered only if it is the very one that was allowed.

use std::collections::BTreeSet;

use pan_agents::drive::Likeness;
use pan_model::api::Ask;

#[derive(Default)]
pub struct Grants {
    calls: BTreeSet<String>,
    kinds: BTreeSet<String>,
}

impl Grants {
    pub fn add(&mut self, Likeness { call, kinds }: Likeness) {
        self.calls.extend(call);
        self.kinds.extend(kinds);
    }

    pub fn cover(&self, ask: &Ask, Likeness { call, kinds }: &Likeness) -> bool {
        let Ask::Approval { destructive, .. } = ask else { return false };
        let is_like = !kinds.is_empty() && kinds.iter().all(|kind| self.kinds.contains(kind));
        call.as_ref().is_some_and(|call| self.calls.contains(call))
            || is_like && destructive.is_none()
    }
}
