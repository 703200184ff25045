//! Putting machines out, and what a check of this machine finds.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A machine that is out.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Former {
    pub id: String,
    pub name: String,
    pub why: Departure,
    /// How many of its entries are here without effect.
    pub set_aside: u32,
}

/// Why a machine is out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Departure {
    Removed,
    /// It and another removed each other, and the user has yet to say which is out.
    Disputed,
    Left,
}

/// What removing a machine did.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Removal {
    pub name: String,
    /// The members that were not reached, and trust it until they hear.
    pub untold: Vec<String>,
}

/// The outcome of one check.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Finding {
    /// What was checked, such as an agent, `Disk` or a peer.
    pub subject: String,
    pub health: Health,
    /// A sentence.
    pub message: String,
    pub fix: Option<String>,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Good,
    /// Something is missing or unusual, and may be meant so.
    Warning,
    /// pan cannot do its work.
    Problem,
}

impl Finding {
    /// All is well.
    pub fn good(subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self { subject: subject.into(), health: Health::Good, message: message.into(), fix: None }
    }

    /// Makes it a warning, with what to do.
    pub fn warning(self, fix: impl Into<String>) -> Self {
        Self { health: Health::Warning, fix: Some(fix.into()), ..self }
    }

    /// Makes it a problem, with what to do.
    pub fn problem(self, fix: impl Into<String>) -> Self {
        Self { health: Health::Problem, fix: Some(fix.into()), ..self }
    }
}
