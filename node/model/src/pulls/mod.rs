//! The rules for pull requests: how they are named, linked, found, refreshed and acted on.

mod address;
mod created;
mod links;
mod sweep;
#[cfg(test)]
mod tests;

pub use address::{Flavour, Reference, Repository};
pub use created::{opens_pull, printed_pulls};
pub use links::{Link, Reading, link};
pub use sweep::{
    Answer, FIRST_SWEEP, Found, Memory, Question, RECENT, SWEEP_EVERY, Subject, Sweep, Workplace,
    adopted_by,
};
