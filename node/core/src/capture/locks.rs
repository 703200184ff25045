//! One writer at a time for each conversation's files.

use std::collections::HashSet;

use pan_vault::Scope;
use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub struct Locks {
    held: Mutex<HashSet<Scope>>,
    released: Condvar,
}

pub struct Held<'a>(&'a Locks, Scope);

impl Locks {
    pub fn lock(&self, scope: Scope) -> Held<'_> {
        let mut held = self.held.lock();
        self.released.wait_while(&mut held, |held| held.contains(&scope));
        held.insert(scope);
        Held(self, scope)
    }

    /// Waits for the saves that are under way, of one conversation or of all.
    pub fn wait(&self, only: Option<Scope>) {
        let held: Vec<_> = self
            .held
            .lock()
            .iter()
            .copied()
            .filter(|&scope| only.is_none_or(|only| only == scope))
            .collect();
        held.into_iter().for_each(|scope| drop(self.lock(scope)));
    }

    pub fn try_lock(&self, scope: Scope) -> Option<Held<'_>> {
        let is_free = self.held.lock().insert(scope);
        is_free.then(|| Held(self, scope))
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.held.lock().remove(&self.1);
        self.0.released.notify_all();
    }
}
