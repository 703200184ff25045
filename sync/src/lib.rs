//! Members, pairing, discovery and the replication of entries.
