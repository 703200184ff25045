//! Tests of the test kit itself.

mod agents;
mod generator;
mod git;
mod network;
mod processes;
