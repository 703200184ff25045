//! The bodies that were opened or written last. Opening one takes a key exchange, and a new entry is
//! indexed, shown and repacked in turn.

use std::collections::VecDeque;

use crate::{Body, EntryId};

const MAX_BODIES: usize = 128;
const MAX_BYTES: usize = 512 << 10;

/// The newest first.
#[derive(Default)]
pub(crate) struct Opened(VecDeque<(EntryId, Body)>);

impl Opened {
    pub fn get(&self, id: EntryId) -> Option<Body> {
        self.0.iter().find(|(known, _)| *known == id).map(|(_, body)| body.clone())
    }

    /// Keeps a body, whatever its size, and as many earlier ones as there is room for.
    pub fn put(&mut self, id: EntryId, body: Body) {
        let mut bytes = body.size();
        let fits = |(_, earlier): &&(_, Body)| {
            bytes += earlier.size();
            bytes <= MAX_BYTES
        };
        let kept = self.0.iter().take(MAX_BODIES - 1).take_while(fits).count();
        self.0.truncate(kept);
        self.0.push_front((id, body));
    }
}
