//! Keys, entries, objects and their storage.
