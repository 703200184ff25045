//! What begins turns while the user is away, as rules with no I/O.

mod controller;
mod schedule;
mod words;

pub use self::controller::{Began, Controller};
pub use self::schedule::Schedule;
