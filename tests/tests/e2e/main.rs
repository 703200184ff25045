//! End-to-end tests. They are modules of one binary, which links once.

mod browser;
mod codex_files;
mod conversions;
mod interrupted;
mod discovery;
mod kit;
mod opencode;
mod pi;
mod bad_input;
mod code;
mod sharing;
mod story;
mod support;
mod transcripts;
mod upkeep;
