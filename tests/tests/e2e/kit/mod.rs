//! Tests of the test kit itself.

mod agents;
mod git;
mod network;
mod processes;
