//! End-to-end tests. They are modules of one binary, which links once.

mod bad_input;
mod browser;
mod code;
mod codex_files;
mod conformance;
mod conversions;
mod discovery;
mod faults;
mod interrupted;
mod kit;
mod opencode;
mod organising;
mod pi;
mod pulls;
mod reviewing;
mod sandbox;
mod sharing;
mod story;
mod support;
mod terminals;
mod transcripts;
mod upkeep;
mod worktrees;
