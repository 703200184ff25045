//! What every transcript is written with: a clock, text to draw on, and the records so far.

use std::ops::Range;

use jiff::Timestamp;

use super::random::{Random, Spread};
use super::text::TEXT;

/// The state of one transcript while it is being written.
#[derive(Clone)]
pub struct Draft {
    pub random: Random,
    pub session_id: String,
    /// The conversation's folder, escaped for a JSON string.
    pub cwd: String,
    /// Unix time in milliseconds.
    pub clock: i64,
    /// The records that are not in the file yet.
    pub out: String,
    /// Where recent excerpts of code began.
    visited: Vec<usize>,
}

/// Adds one formatted record to a draft.
macro_rules! record {
    ($draft:expr, $($format:tt)+) => {{
        use std::fmt::Write;
        writeln!($draft.out, $($format)+).expect("a string takes any text");
    }};
}
pub(super) use record;

const LONGEST_TICK: usize = 3000;
const REMEMBERED_PLACES: usize = 40;

impl Draft {
    pub fn new(random: Random, session_id: String, cwd: String, clock: i64) -> Self {
        Self { random, session_id, cwd, clock, out: String::new(), visited: Vec::new() }
    }

    pub fn now(&self) -> Timestamp {
        Timestamp::from_millisecond(self.clock).expect("the clock stays within a few years")
    }

    /// Lets up to three seconds pass and returns the time as the agents write it.
    pub fn tick(&mut self) -> String {
        self.clock += 1 + self.random.below(LONGEST_TICK) as i64;
        format!("{:.3}", self.now())
    }

    /// Sets the clock so that the next record is of the present.
    pub fn catch_up(&mut self) {
        self.clock = Timestamp::now().as_millisecond() - LONGEST_TICK as i64;
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.random.chance(probability)
    }

    pub fn prose(&mut self, spread: &Spread) -> &'static str {
        let bytes = self.random.size(spread);
        self.words(bytes)
    }

    pub fn words(&mut self, bytes: usize) -> &'static str {
        TEXT.prose(&mut self.random, bytes)
    }

    pub fn noise(&mut self, bytes: usize) -> &'static str {
        TEXT.noise(&mut self.random, bytes)
    }

    /// Lines of code, from a recent place with the chance `revisit`.
    ///
    /// Agents return to the same files, which is why a whole transcript compresses so well.
    pub fn excerpt(&mut self, spread: &Spread, revisit: f64) -> Range<usize> {
        let first = if !self.visited.is_empty() && self.chance(revisit) {
            *self.random.pick(&self.visited)
        } else {
            let fresh = TEXT.any_line(&mut self.random);
            self.visited.insert(0, fresh);
            self.visited.truncate(REMEMBERED_PLACES);
            fresh
        };
        TEXT.excerpt(first, self.random.size(spread))
    }

    /// The path of the file that an excerpt is from.
    pub fn file_of(&self, lines: &Range<usize>) -> String {
        format!("{}/src/module_{}.rs", self.cwd, lines.start / 1000)
    }
}
