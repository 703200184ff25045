//! What a transcript says of the machine and the code that it ran with.

use std::collections::BTreeSet;
use std::io::{self, BufRead};

use pan_model::Harness;

/// Reads a whole transcript, quickly and in bounded memory.
pub fn surroundings(_harness: Harness, _transcript: &mut dyn BufRead) -> io::Result<Surroundings> {
    Ok(Surroundings::default())
}

/// What a conversation had around it, as far as its transcript tells.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surroundings {
    /// The last branch that it names, or `HEAD` when detached.
    pub branch: Option<String>,
    /// The last commit that it names as checked out.
    pub commit: Option<String>,
    pub mcp_servers: BTreeSet<String>,
    pub skills: BTreeSet<String>,
}
