//! End-to-end tests. They are modules of one binary, which links once.

mod browser;
mod interrupted;
mod kit;
