//! Forgetting a scope. A forget names the work that it had seen, and any other work cancels it.

use rusqlite::params;

use crate::cover::Cover;
use crate::vault::Store;
use crate::{Change, Kind, Result, Scope, Vault};

impl Vault {
    /// Asks every machine to forget a scope, as far as this one has seen it.
    pub fn forget(&self, scope: Scope) -> Result<()> {
        let seen = {
            let store = self.store.lock();
            Cover::union([store.work(scope)?].into_iter().chain(store.forgets(scope)?))
        };
        self.write_clear(Kind::FORGET, scope, &seen).map(drop)
    }

    /// Whether some forget has seen all the work in a scope.
    pub fn is_forgotten(&self, scope: Scope) -> Result<bool> {
        self.store.lock().is_forgotten_with(scope, &Cover::default())
    }

    /// Whether a scope has been erased here, with no new work since.
    pub fn is_erased(&self, scope: Scope) -> Result<bool> {
        self.store.lock().is_erased(scope)
    }

    /// The scopes that are forgotten, and whose erasing is still to be done or was cut short.
    pub fn forgotten(&self) -> Result<Vec<Scope>> {
        let store = self.store.lock();
        let sql = "SELECT DISTINCT scope FROM entries WHERE kind = ? AND live
                   AND (scope NOT IN (SELECT scope FROM scopes WHERE erased)
                        OR EXISTS (SELECT 1 FROM entries e WHERE e.scope = entries.scope AND e.kind = ? AND e.live))";
        let mut forgotten = Vec::new();
        for scope in store.column(sql, [Kind::FORGET.0, Kind::DATA.0])? {
            forgotten.extend(store.is_forgotten_with(scope, &Cover::default())?.then_some(scope));
        }
        Ok(forgotten)
    }

    /// Deletes a forgotten scope's data, and refuses it until new work cancels the forget. Says whether it did.
    pub fn erase(&self, scope: Scope) -> Result<bool> {
        let store = self.store.lock();
        if !store.is_forgotten_with(scope, &Cover::default())? {
            return Ok(false);
        }
        store.run(
            "INSERT INTO scopes (scope, erased) VALUES (?, 1) ON CONFLICT DO UPDATE SET erased = 1",
            [scope],
        )?;
        store.run("DELETE FROM notes WHERE scope = ? AND tag IS NOT NULL", [scope])?;
        let sql = "SELECT seq FROM entries WHERE scope = ? AND kind = ? AND live";
        self.delete(&store, &store.column(sql, params![scope, Kind::DATA.0])?)?;
        drop(store);
        self.tell(&Change::Revised);
        Ok(true)
    }
}

impl Store {
    pub fn is_erased(&self, scope: Scope) -> Result<bool> {
        self.exists("SELECT 1 FROM scopes WHERE scope = ? AND erased", [scope])
    }

    /// Whether the scope would be forgotten with `more` work in it.
    pub fn is_forgotten_with(&self, scope: Scope, more: &Cover) -> Result<bool> {
        let forgets = self.forgets(scope)?;
        if forgets.is_empty() {
            return Ok(false);
        }
        let work = self.work(scope)?;
        Ok(forgets.iter().any(|seen| seen.contains(&work) && seen.contains(more)))
    }

    fn work(&self, scope: Scope) -> Result<Cover> {
        let covers =
            self.covers("scope = ? AND kind = ? AND live", params![scope, Kind::DATA.0])?;
        Ok(Cover::union(covers.into_iter().map(|(_, cover)| cover)))
    }

    fn forgets(&self, scope: Scope) -> Result<Vec<Cover>> {
        let forgets =
            self.summaries("scope = ? AND kind = ? AND live", params![scope, Kind::FORGET.0])?;
        Ok(forgets.iter().filter_map(|forget| self.entry(forget.id).ok()?.clear()).collect())
    }
}
