//! Snapshots of checkouts, and putting them back.
