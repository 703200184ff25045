//! End-to-end tests. They are modules of one binary, which links once.

mod bad_input;
mod browser;
mod code;
mod codex_files;
mod conversions;
mod discovery;
mod interrupted;
mod kit;
mod opencode;
mod pi;
mod sharing;
mod story;
mod support;
mod transcripts;
mod upkeep;
