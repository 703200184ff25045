//! The node: wiring, request dispatch and the workflows that span crates.
