//! Catalogs, and what they say. Only a change loads automerge; a read takes the stored facts.

use pan_model::api::Preferences;
use pan_model::{Catalog, Facts};
use pan_vault::Scope;
use rusqlite::params;

use crate::rows::Json;
use crate::{Result, View};

impl View<'_> {
    /// A scope's catalog with its history, as an edit needs it.
    pub fn catalog(&self, scope: Scope) -> Result<Catalog> {
        Ok(Catalog::load(self.column("SELECT bytes FROM changes WHERE scope = ?", [scope])?)?)
    }

    /// What a scope's catalog says.
    pub fn facts(&self, scope: Scope) -> Result<Facts> {
        let facts = self.value("SELECT facts FROM catalogs WHERE scope = ?", [scope])?;
        Ok(facts.map(|Json(facts)| facts).unwrap_or_default())
    }

    /// The settings that every machine shares.
    pub fn preferences(&self) -> Result<Preferences> {
        let mut preferences = Preferences::default();
        let sql = "SELECT facts FROM catalogs WHERE preferences ORDER BY scope";
        for Json(facts) in self.column::<Json<Facts>>(sql, [])? {
            facts.add_preferences(&mut preferences);
        }
        Ok(preferences)
    }

    /// Stores what a scope's catalog now says, and tells whether the shared settings are touched.
    pub(crate) fn refresh_facts(&self, scope: Scope) -> Result<bool> {
        let facts = match self.attempt(|| self.catalog(scope))? {
            Ok(catalog) => catalog.facts(),
            Err(error) => {
                tracing::warn!(?scope, %error, "cannot read a catalog");
                return Ok(false);
            }
        };
        let had_preferences = self.facts(scope)?.has_preferences();
        let values = params![scope, facts.has_preferences(), Json(&facts)];
        self.run("INSERT OR REPLACE INTO catalogs VALUES (?, ?, ?)", values)?;
        Ok(had_preferences || facts.has_preferences())
    }
}
