//! Lists, timelines and search, computed from the vault.
