//! The dashboard and the locked door in front of it.
